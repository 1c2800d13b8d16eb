"""The Library page: browse, open side by side, rename and delete recordings."""

import contextlib
from pathlib import Path

from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from ttft_tui.analysis.comparison import compare
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.errors import TtftError, UsageError
from ttft_tui.core.text import one_line
from ttft_tui.figures.words import show_time
from ttft_tui.output.reporting import Report
from ttft_tui.recording import library
from ttft_tui.recording.library import Item
from ttft_tui.replay.blind import BlindTest
from ttft_tui.replay.player import Player
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.blind_screen import open_blind_test
from ttft_tui.ui.screens.dialogs import Ask, Confirm
from ttft_tui.ui.screens.page import Handlers, Page
from ttft_tui.ui.widgets.listing import Cell, Field, Listing

NARROWEST_NAME = 8
WIDEST_NAME = 36
# From this width, the notes share the spare room with the targets.
WIDE_PAGE = 110
# What the listing takes besides its rows, and what the preview takes besides its text.
HEADER_LINES = 2
PREVIEW_EDGE_LINES = 1
PREVIEW_EDGE_CELLS = 4


def _preview(chosen: list[str]) -> Report:
    """Of two recordings that share a target, it says what changed from the older to the newer."""
    parts = library.open_all(chosen)
    report = Report.of(Dataset(parts))
    if len(report.data.names) == 2:
        sides = [Dataset([part for part in parts if part.name == name]) for name in report.data.names]
        older, newer = sorted(sides, key=lambda data: data.parts[0].info.started_at)
        with contextlib.suppress(UsageError):  # they have nothing in common
            report.findings = compare(older, newer).findings
    return report


def _name(item: Item) -> Cell:
    return one_line(item.name), "text"


def _when(item: Item) -> Cell:
    return show_time(item.started_at), "muted"


def _requests(item: Item) -> Cell:
    return f"{item.requests:,}", "muted"


def _targets(item: Item) -> Cell:
    if item.problem:
        return one_line(item.problem), "bad"
    return one_line(", ".join(item.targets)), "text"


def _notes(item: Item) -> Cell:
    return one_line(", ".join(item.notes)), "warn" if item.simulated else "muted"


def _plays(player: Player, item: Item) -> bool:
    return any(part.path.is_relative_to(item.path) for part in player.parts())


class LibraryPage(Page):
    def compose(self) -> ComposeResult:
        self.listing: Listing[Item] = Listing()
        self._preview = Static(id="preview")
        self._marked: list[Path] = []
        self._previewed: list[str] = []
        self._report: Report | None = None
        yield self.listing
        yield self._preview

    def opened(self) -> None:
        host(self).aside(library.items, self._fill)

    def _fill(self, items: list[Item]) -> None:
        listed = {item.path for item in items}
        self._marked = [path for path in self._marked if path in listed]
        self._previewed = []
        race_key = host(self).key_for("race")
        self.listing.empty = f"No recordings yet.\nEvery race is recorded here: press {race_key} and start one."
        self.listing.styles.max_height = len(items) + HEADER_LINES if items else None
        self._preview.display = bool(items)
        self.listing.fill(self._fields(items), items, lambda item: item.path)

    def _fields(self, items: list[Item]) -> list[Field[Item]]:
        longest_name = max((len(item.name) for item in items), default=0)
        name_width = min(max(longest_name, NARROWEST_NAME), WIDEST_NAME)
        return [
            Field("", width=1, cell=self._mark),
            Field("name", width=name_width, cell=_name, order=lambda item: item.name),
            Field("when", width=16, cell=_when, order=lambda item: item.started_at, rank=2),
            Field("requests", width=9, cell=_requests, order=lambda item: item.requests, rank=3, right=True),
            Field("targets", width=16, cell=_targets, grows=True),
            Field("notes", width=10, cell=_notes, rank=1, grows=self.size.width >= WIDE_PAGE),
        ]

    def _mark(self, item: Item) -> Cell:
        return "●" if item.path in self._marked else "", "accent"

    @property
    def chosen(self) -> list[str]:
        """The marked recordings, or else the one under the cursor."""
        if self._marked:
            return [str(path) for path in self._marked]
        current = self.listing.current
        return [str(current.path)] if current else []

    def dataset(self) -> Dataset | None:
        return Dataset(library.open_all(self.chosen)) if self.chosen else None

    def on_listing_moved(self) -> None:
        chosen = self.chosen
        if not chosen or chosen == self._previewed:
            return
        self._previewed = chosen

        def done(outcome: Report | TtftError) -> None:
            if chosen == self._previewed:  # else the cursor has moved on
                self._show_preview(outcome)

        host(self).aside(lambda: _preview(chosen), done, done)

    def _show_preview(self, outcome: Report | TtftError) -> None:
        if isinstance(outcome, Report):
            self._report = outcome
            self._preview.update("")
            self._draw()
        else:
            self._report = None
            self._preview.update(Text(one_line(str(outcome)), host(self).palette.color("bad")))

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        if self._report is None or not self.size.width:
            return
        app = host(self)
        listing_height = min(len(self.listing.rows) + HEADER_LINES, self.size.height // 2)
        width = self.size.width - PREVIEW_EDGE_CELLS
        height = self.size.height - listing_height - PREVIEW_EDGE_LINES
        palette = app.palette
        parts = self._report.render(width, height, palette.tones, palette.colors.series, app.no_color, must_fit=True)
        self._preview.update(Group(*parts))

    def on_listing_chosen(self) -> None:
        self.do_replay()

    def handlers(self) -> Handlers:
        return {
            "replay": self.do_replay,
            "mark": self.do_mark,
            "blind": self.do_blind,
            "rename": self.do_rename,
            "delete": self.do_delete,
        }

    def do_move(self, step: int, pages: bool) -> None:
        self.listing.move(step, pages)

    def do_mark(self) -> None:
        item = self.listing.current
        if item is None:
            return
        if item.path in self._marked:
            self._marked.remove(item.path)
        else:
            self._marked.append(item.path)
        self.listing.move(1)

    def do_replay(self) -> None:
        app = host(self)
        chosen = self.chosen

        def play(player: Player) -> None:
            app.work.players[:] = [player]
            app.show_page("race")

        if chosen:
            app.aside(lambda: Player.of(library.open_all(chosen)), play)

    def do_blind(self) -> None:
        if self.chosen:
            open_blind_test(host(self), BlindTest(library.open_all(self.chosen)))

    def _forget(self, item: Item) -> None:
        """A replay reads its file as it goes, so one whose file has moved is closed."""
        work = host(self).work
        work.players[:] = [player for player in work.players if not _plays(player, item)]
        work.runs[:] = [run for run in work.runs if run.path != item.path]
        self.opened()

    def _change(self, item: Item, dialog: Ask | Confirm) -> None:
        def closed(changed: object) -> None:
            if changed:
                self._forget(item)

        library.check_changeable(item)
        self.app.push_screen(dialog, closed)

    def do_rename(self) -> None:
        if item := self.listing.current:
            self._change(item, Ask("Rename the recording", item.name, lambda name: library.rename(item, name)))

    def do_delete(self) -> None:
        if item := self.listing.current:
            question = f"Delete {item.name}? This cannot be undone."
            self._change(item, Confirm(question, "Delete", lambda: library.delete(item)))
