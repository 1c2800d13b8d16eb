"""What the main screen's pages have in common. An action `x` runs a page's `do_x`."""

from typing import TYPE_CHECKING

from textual.containers import Vertical

from ttft_tui.core.errors import TtftError
from ttft_tui.core.units import SECOND, clock_ns
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.base import host

if TYPE_CHECKING:
    from ttft_tui.analysis.dataset import Dataset


class Page(Vertical):
    @property
    def scopes(self) -> tuple[str, ...]:
        return (self.id or "",)

    def tick(self) -> None:
        """Called for each frame while the page is in sight."""

    def opened(self) -> None:
        """Called when the page comes into sight, and when the theme changes."""

    def do_move(self, step: int, pages: bool) -> None:
        """Up or down, by a line or a page."""

    def dataset(self) -> "Dataset | None":
        """What the page is about. It reads files, so call it off the event loop."""
        from ttft_tui.analysis.dataset import Dataset

        source = self._work.source
        return Dataset(parts, budget=source.board.budget) if source and (parts := source.parts()) else None

    def on_mount(self) -> None:
        self._work = host(self).work


class DataPage(Page):
    """A page about the open recording, which it reads off the event loop and again as it grows."""

    _read: object = None
    _reading = False
    _not_before_ns = 0

    def prepare(self, data: "Dataset") -> None:
        """The slow part of showing the data. It runs on another thread."""

    def show(self, data: "Dataset | None") -> None:
        raise NotImplementedError

    def opened(self) -> None:
        self._read, self._not_before_ns = None, 0

    def tick(self) -> None:
        app = host(self)
        source = app.work.source
        version = source, source.finished_requests if isinstance(source, LiveRun) else 0
        if version == self._read or self._reading or clock_ns() < self._not_before_ns:
            return
        self._read, self._reading, began = version, True, clock_ns()

        def read() -> "Dataset | None":
            if data := self.dataset():
                self.prepare(data)
            return data

        def done(data: "Dataset | None") -> None:
            self._reading = False
            self._not_before_ns = clock_ns() + max(SECOND, 3 * (clock_ns() - began))
            self.show(data)

        def failed(error: TtftError) -> None:
            app.tell(error, "error")
            done(None)

        app.aside(read, done, failed)
