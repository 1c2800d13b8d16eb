"""The Watch page."""

import time

from textual.app import ComposeResult

from ttft_tui.ui.base import host
from ttft_tui.ui.screens.page import Page
from ttft_tui.ui.widgets.histories import Histories
from ttft_tui.watch.live import WatchRun


class WatchPage(Page):
    _drawn: object = None
    _drawn_at = 0.0

    def compose(self) -> ComposeResult:
        watch = host(self).work.live
        assert isinstance(watch, WatchRun)
        self._watch, self._histories = watch, Histories(watch)
        yield self._histories

    def tick(self) -> None:
        watch, view = self._watch, self._histories
        news = watch.finished_requests, watch.monitor.memory.capped, watch.board.halted
        if news != self._drawn and time.monotonic() - self._drawn_at > 0.1:
            self._drawn, self._drawn_at = news, time.monotonic()
            view.redraw()

    def do_pause(self) -> None:
        self._watch.pause(not self._watch.paused)

    def do_zoom(self) -> None:
        self._histories.latest = not self._histories.latest
        self._histories.redraw()

    def do_move(self, step: int, pages: bool) -> None:
        self._histories.page += step
        self._histories.redraw()

    def do_back(self) -> None:
        """There is nothing behind this page."""
