"""What the main screen's pages have in common."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from textual.containers import Vertical

from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import TtftError
from ttft_tui.core.units import SECOND
from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import Action
from ttft_tui.ui.source import Source

if TYPE_CHECKING:
    from ttft_tui.analysis.dataset import Dataset

Handlers = dict[str, Callable[[], object]]
"""What to call for each action, by its id in `bindings.ACTIONS`."""

# Between reads of a growing recording, a page rests this long, or this many times as long as the last read took.
SHORTEST_REST_NS = SECOND
REST_PER_READ = 3


class Page(Vertical):
    def on_mount(self) -> None:
        self._work = host(self).work

    @property
    def scopes(self) -> tuple[str, ...]:
        """Which actions are offered on the page, besides those for everywhere."""
        return (self.id,) if self.id else ()

    @property
    def withheld(self) -> tuple[str, ...]:
        """The actions of those scopes that do nothing just now."""
        return ()

    @property
    def is_typing(self) -> bool:
        """Whether the chat's box has the keys."""
        return False

    def hint_for(self, action: Action) -> str:
        """Its word in the footer just now, if any."""
        return action.hint

    def handlers(self) -> Handlers:
        """The page's own actions. They go ahead of the main screen's."""
        return {}

    def tick(self) -> None:
        """Called for each frame while the page is in sight."""

    def opened(self) -> None:
        """Called when the page comes into sight, and when the theme changes."""

    def point_at(self, request: int) -> None:
        """Chooses this request, once the page has it."""

    def do_move(self, step: int, pages: bool) -> None:
        """Up or down, by a line or a page."""

    def dataset(self) -> "Dataset | None":
        """What the page is about. It reads files, so call it off the event loop."""
        from ttft_tui.analysis.dataset import Dataset  # loads polars

        source = self._work.source
        if source is None:
            return None
        parts = source.parts()
        return Dataset(parts, budget=source.board.budget) if parts else None


class _Version(NamedTuple):
    """All that a page's data depends on. A run that has come to rest may be judged differently from one under way."""

    source: Source | None
    budget: Budget | None = None
    finished_requests: int = 0
    is_at_rest: bool = False

    @classmethod
    def of(cls, source: Source | None) -> "_Version":
        if source is None:
            return cls(None)
        board = source.board
        return cls(source, board.budget, source.finished_requests, board.idle or board.halted is not None)

    def only_grew_from(self, earlier: "_Version | None") -> bool:
        return earlier is not None and self.source is earlier.source and self.budget == earlier.budget


class DataPage(Page):
    """A page about the open recording. It reads it off the event loop, and again as it grows or its budget changes."""

    _version_read: _Version | None = None
    _reading = False
    _rest_until_ns = 0

    def prepare(self, data: "Dataset") -> None:
        """The slow part of showing the data. It runs on another thread."""

    def show(self, data: "Dataset | None") -> None:
        raise NotImplementedError

    def opened(self) -> None:
        self._version_read = None
        self._rest_until_ns = 0

    def tick(self) -> None:
        app = host(self)
        version = _Version.of(app.work.source)
        # What the user has just asked for is never put off.
        resting = app.clock.now_ns() < self._rest_until_ns and version.only_grew_from(self._version_read)
        if version != self._version_read and not self._reading and not resting:
            self._version_read = version
            self._read_aside()

    def _read_aside(self) -> None:
        app = host(self)
        began_ns = app.clock.now_ns()
        self._reading = True

        def read() -> "Dataset | None":
            data = self.dataset()
            if data:
                self.prepare(data)
            return data

        def done(data: "Dataset | None") -> None:
            now_ns = app.clock.now_ns()
            self._reading = False
            self._rest_until_ns = now_ns + max(SHORTEST_REST_NS, REST_PER_READ * (now_ns - began_ns))
            self.show(data)
            app.wake()  # the data may have changed again meanwhile

        def failed(error: TtftError) -> None:
            app.tell(error, "error")
            done(None)

        app.aside(read, done, failed)
