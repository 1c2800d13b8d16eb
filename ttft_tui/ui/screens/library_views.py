"""What opens over the Library's list: a comparison, trends, or a watch's history.

Each is slow to work out and loads polars, so it says what it waits for meanwhile.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ttft_tui.browsing.gist import Depth
from ttft_tui.browsing.item import Item
from ttft_tui.browsing.previous import previous_run
from ttft_tui.core.errors import TtftError
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line
from ttft_tui.ui.screens.library_reading import Reading
from ttft_tui.ui.widgets.histories import HistoryView
from ttft_tui.ui.widgets.sheet import Sheet

if TYPE_CHECKING:
    from ttft_tui.browsing.trend import Trend
    from ttft_tui.ui.screens.library_texts import Readable
    from ttft_tui.watch.past import PastWatch

T = TypeVar("T")


class ReportSheet(Sheet):
    def present(self, title: str, readable: "Readable") -> None:
        app = host(self)
        self.show(title, lambda width, height: readable.render(width, height, app.palette, app.no_color))


class TrendSheet(Sheet):
    _plotted: "tuple[list[Trend], Path] | None" = None

    def say(self, title: str, message: str, role: str = "muted") -> None:
        self._plotted = None
        super().say(title, message, role)

    def plot(self, title: str, trends: "list[Trend]", chosen: Path) -> None:
        if trends:
            self._plotted = trends, chosen
            self.show(title, None)
        else:
            self.say(title, "This run has no figures to follow: none of its requests counts, or it has too many.")

    def body(self, width: int, height: int) -> list[Line]:
        if self._plotted is None:
            return super().body(width, height)
        from ttft_tui.ui.widgets.trends import trend_lines

        trends, chosen = self._plotted
        return trend_lines(trends, chosen, width, height, self.ink)


class View(Sheet):
    """`paths` are the recordings that it is about, and `offers` the Library's actions that work in it."""

    offers: tuple[str, ...] = ()

    def __init__(self, item: Item, reading: Reading) -> None:
        super().__init__()
        self.paths = [item.path]
        self._item = item
        self._reading = reading
        self._begun = False

    def on_mount(self) -> None:
        app = host(self)
        self.hints = {app.key_for("back"): "back"}
        self.keys_for_more = f"{app.key_for('up')} {app.key_for('down')}"
        self.advance()

    def advance(self) -> None:
        """Called whenever more of the library has been read."""
        if self._begun or not self.is_attached:
            return
        self._item = next((item for item in self._reading.items if item.path == self._item.path), self._item)
        if self._reading.can_read:
            self.try_to_begin()
        else:
            self.say(self._item.title, "Reading…")

    def try_to_begin(self) -> None:
        raise NotImplementedError

    def _waits_for(self, depth: Depth, title: str) -> bool:
        progress = self._reading.progress(depth)
        if progress:
            self.say(title, progress)
        return bool(progress)

    def _work_out(self, title: str, job: Callable[[], T], done: Callable[[T], None]) -> None:
        def take(outcome: T) -> None:
            if self.is_attached:
                done(outcome)

        def failed(error: TtftError) -> None:
            if self.is_attached:
                self.say(title, str(error), "bad")

        self._begun = True
        self.say(title, "Reading…")
        host(self).aside(job, take, failed)


class CompareView(View, ReportSheet):
    """With no `other`, the run before is looked for."""

    offers = ("replay", "blind")

    def __init__(self, item: Item, reading: Reading, other: Item | None = None) -> None:
        super().__init__(item, reading)
        self._other = other

    def try_to_begin(self) -> None:
        item = self._item
        title = f"What changed in {item.title}"
        if self._other is None and self._waits_for(Depth.OUTLINED, title):
            return
        other = self._other or previous_run(item, self._reading.items)
        if other is None:
            app = host(self)
            back, mark, compare = map(app.key_for, ("back", "mark", "compare"))
            self._begun = True
            mend = f"Press {back}, mark any two with {mark}, and press {compare}."
            self.say(title, f"No earlier run has the same target and case as this one. {mend}")
            return
        before, after = sorted([other, item], key=lambda one: one.started_at)
        self.paths = [before.path, after.path]
        title = f"From {before.title} to {after.title}"

        def job() -> "Readable":
            from ttft_tui.ui.screens.library_texts import changes

            return changes(str(before.path), str(after.path))

        self._work_out(title, job, lambda readable: self.present(title, readable))


class TrendView(View, TrendSheet):
    """The targets that have one of the `sought` words come first."""

    offers = ("replay", "compare", "rerun")

    def __init__(self, item: Item, reading: Reading, sought: list[str]) -> None:
        super().__init__(item, reading)
        self._sought = sought

    def _is_sought(self, trend: "Trend") -> bool:
        return any(word in trend.name.casefold() for word in self._sought)

    def try_to_begin(self) -> None:
        item = self._item
        items = self._reading.items
        title = f"Runs with the models and settings of {item.title}"
        if self._waits_for(Depth.MEASURED, title):
            return

        def job() -> "list[Trend]":
            from ttft_tui.browsing.trend import trends

            return sorted(trends(item, items), key=self._is_sought, reverse=True)

        self._work_out(title, job, lambda found: self.plot(title, found, item.path))


class WatchView(View):
    offers = ("replay", "trend", "zoom")
    _past: "PastWatch | None" = None

    def __init__(self, item: Item, reading: Reading) -> None:
        super().__init__(item, reading)
        self._view = HistoryView()

    def try_to_begin(self) -> None:
        item = self._item

        def job() -> "PastWatch":
            from ttft_tui.recording.library import open_parts
            from ttft_tui.watch import past

            return past.read(open_parts(item.path))

        def done(watch: "PastWatch") -> None:
            self._past = watch
            self.hints = {host(self).key_for("replay"): "replay its probes", **self.hints}
            says_so = not watch.simulated or "simulated" in item.name
            self.show(item.name if says_so else f"{item.name} (simulated)", None)

        self._work_out(item.name, job, done)

    def body(self, width: int, height: int) -> list[Line]:
        if self._past is None:
            return super().body(width, height)
        return self._view.of_the_past(self._past, width, height, self.ink)

    def move(self, step: int, pages: bool = False) -> None:
        self._view.page += step
        self.on_resize()

    def zoom(self) -> None:
        self._view.latest = not self._view.latest
        self.on_resize()
