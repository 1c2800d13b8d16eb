"""Reading the library a little at a time, off the event loop, so that its page fills in."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from ttft_tui.browsing import shelf
from ttft_tui.browsing.gist import Depth
from ttft_tui.browsing.item import Item
from ttft_tui.browsing.search import in_order
from ttft_tui.core.errors import TtftError
from ttft_tui.core.units import SECOND
from ttft_tui.ui.base import Host

# How long the page goes without news.
BATCH_S = 0.15
# What was read is kept even if the app is closed half way.
SAVE_EVERY_NS = 3 * SECOND
# What the page's threads go on to import.
READERS = ("ttft_tui.browsing.reading", "ttft_tui.browsing.trend", "ttft_tui.ui.screens.library_texts")


class Reading:
    """First every file is outlined, which is all that a search needs. Then each is measured, newest first.

    `urgent` gives the items that go ahead of all others, or None while nobody is looking.
    """

    def __init__(self, app: Host, changed: Callable[[], None], urgent: Callable[[], list[Item] | None]) -> None:
        self.items: list[Item] = []
        self.listed = False
        self.can_read = False
        self.problem: TtftError | None = None
        self._app = app
        self._changed = changed
        self._urgent = urgent
        self._shelf = shelf.Shelf()
        self._working = False
        self._wants_scan = False
        self._saved_ns = 0

    def count(self, depth: Depth) -> int:
        """How many items are read this far."""
        return sum(item.depth >= depth for item in self.items)

    def has_reached(self, depth: Depth) -> bool:
        return self.listed and all(item.depth >= depth for item in self.items)

    def progress(self, depth: Depth) -> str:
        """What to say while waiting for all to be read this far. It is empty once they are."""
        if self.has_reached(depth):
            return ""
        return f"Looking for other runs: {self.count(depth):,} of {len(self.items):,} are read. Each is read only once."

    def start(self) -> None:
        """Looks at the files again."""
        self._wants_scan = True
        if not self._working:
            self._go_on()

    def _go_on(self) -> None:
        """One job at a time, so that none brings news that is older than another's."""
        urgent = self._urgent()
        self._working = True
        if self._wants_scan:
            self._wants_scan = False
            self._app.aside(lambda: in_order(self._shelf.scan()), self._take_scan, self._fail)
        elif not self.can_read:
            self._app.aside(lambda: import_module("polars"), lambda _: self._load_readers())
        elif urgent is not None and not self.has_reached(Depth.MEASURED):
            self._read_some(urgent)
        else:
            self._app.aside(self._finish, lambda _: self._rest())

    def _take_scan(self, items: list[Item]) -> None:
        self.items = items
        self.listed = True
        self.problem = None
        self._changed()
        # The first rows are painted before polars loads, which holds up every thread.
        self._app.call_after_refresh(self._go_on)

    def _load_readers(self) -> None:
        """On the event loop, as two threads that import one package of ours can each get half of it."""
        for name in READERS:
            import_module(name)
        self.can_read = True
        self._changed()
        self._go_on()

    def _fail(self, error: TtftError) -> None:
        self.items = []
        self.problem = error
        self._rest()
        self._changed()

    def _wanted(self, urgent: list[Item], items: list[Item]) -> Iterator[tuple[Item, Depth]]:
        steps = [(urgent, Depth.OUTLINED), (items, Depth.OUTLINED), (urgent, Depth.MEASURED), (items, Depth.MEASURED)]
        for some, depth in steps:
            yield from ((item, depth) for item in some if item.depth < depth)

    def _read_some(self, urgent: list[Item]) -> None:
        now_ns = self._app.clock.now_ns()
        saves = now_ns - self._saved_ns >= SAVE_EVERY_NS
        if saves:
            self._saved_ns = now_ns
        wanted = self._wanted(urgent, self.items)

        def read() -> list[Item]:
            done = self._shelf.read_for(BATCH_S, wanted)
            if saves:
                self._shelf.save()
            return done

        self._app.aside(read, self._take_read)

    def _take_read(self, done: list[Item]) -> None:
        by_path: dict[Path, Item] = {item.path: item for item in done}
        self.items = in_order(by_path.get(item.path, item) for item in self.items)
        self._changed()
        self._go_on()

    def _finish(self) -> None:
        self._shelf.save()
        shelf.tidy(self.items)

    def _rest(self) -> None:
        self._working = False
        if self._wants_scan:
            self._go_on()
