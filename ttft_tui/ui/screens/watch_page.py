"""The Watch page."""

from textual.app import ComposeResult

from ttft_tui.core.units import MS
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.page import Handlers, Page
from ttft_tui.ui.widgets.histories import Histories
from ttft_tui.watch.live import WatchRun

# Drawing every history is slow, and probes may finish in quick succession.
BETWEEN_DRAWS_NS = 100 * MS


class WatchPage(Page):
    _version_drawn: object = None
    _rest_until_ns = 0

    def compose(self) -> ComposeResult:
        watch = host(self).work.live
        assert isinstance(watch, WatchRun)
        self._watch = watch
        self._histories = Histories(watch)
        yield self._histories

    def tick(self) -> None:
        watch = self._watch
        version = (watch.finished_requests, watch.monitor.memory.capped, watch.board.halted)
        now_ns = host(self).clock.now_ns()
        if version != self._version_drawn and now_ns >= self._rest_until_ns:
            self._version_drawn = version
            self._rest_until_ns = now_ns + BETWEEN_DRAWS_NS
            self._histories.redraw()

    def handlers(self) -> Handlers:
        return {"pause": self.do_pause, "zoom": self.do_zoom, "back": self.do_back}

    def do_pause(self) -> None:
        self._watch.pause(not self._watch.paused)

    def do_zoom(self) -> None:
        self._histories.view.latest = not self._histories.view.latest
        self._histories.redraw()

    def do_move(self, step: int, pages: bool) -> None:
        self._histories.view.page += step
        self._histories.redraw()

    def do_back(self) -> None:
        """There is nothing behind this page."""
