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
from ttft_tui.ui.screens.page import Page
from ttft_tui.ui.widgets.listing import Field, Listing


def _preview(chosen: list[str]) -> Report:
    """Of two recordings that share a target, it says what changed from the older to the newer."""
    report = Report.of(Dataset(parts := library.open_all(chosen)))
    if len(report.data.names) == 2:
        sides = [Dataset([part for part in parts if part.name == name]) for name in report.data.names]
        with contextlib.suppress(UsageError):
            report.findings = compare(*sorted(sides, key=lambda data: data.parts[0].info.started_at)).findings
    return report


class LibraryPage(Page):
    def compose(self) -> ComposeResult:
        self.listing: Listing[Item] = Listing()
        self._preview = Static(id="preview")
        self._marked: list[Path] = []
        self._previewed: list[str] = []
        self._report: Report | None = None
        yield from (self.listing, self._preview)

    def opened(self) -> None:
        host(self).aside(library.items, self._fill)

    def _fill(self, items: list[Item]) -> None:
        self._marked = [path for path in self._marked if any(item.path == path for item in items)]
        self._previewed = []
        self.listing.empty = (
            f"No recordings yet.\nEvery race is recorded here: press {host(self).key_for('race')} and start one."
        )
        self.listing.styles.max_height = len(items) + 2 if items else None
        self._preview.display = bool(items)
        longest = min(36, max([8, *(len(item.name) for item in items)]))

        def targets(item: Item) -> str:
            return one_line(item.problem or ", ".join(item.targets))

        fields: list[Field[Item]] = [
            Field("", 1, lambda item: ("●" if item.path in self._marked else "", "accent")),
            Field("name", longest, lambda item: (one_line(item.name), "text"), lambda item: item.name),
            Field("when", 16, lambda item: (show_time(item.started_at), "muted"), lambda item: item.started_at, 2),
            Field("requests", 9, lambda item: (f"{item.requests:,}", "muted"), lambda item: item.requests, 3, True),
            Field("targets", 16, lambda item: (targets(item), "bad" if item.problem else "text"), grows=True),
            Field(
                "notes",
                10,
                lambda item: (one_line(", ".join(item.notes)), "warn" if "simulated" in item.notes else "muted"),
                rank=1,
                grows=self.size.width >= 110,
            ),
        ]
        self.listing.fill(fields, items, lambda item: item.path)

    @property
    def chosen(self) -> list[str]:
        """The marked recordings, or else the one under the cursor."""
        current = self.listing.current
        return [str(path) for path in self._marked or ([current.path] if current else [])]

    def dataset(self) -> Dataset | None:
        return Dataset(library.open_all(self.chosen)) if self.chosen else None

    def on_listing_moved(self) -> None:
        if (chosen := self.chosen) == self._previewed or not chosen:
            return
        self._previewed = chosen

        def done(report: Report | TtftError) -> None:
            if chosen == self._previewed:
                self._report = report if isinstance(report, Report) else None
                self._preview.update(
                    Text(one_line(str(report)), host(self).palette.color("bad")) if not self._report else ""
                )
                self._draw()

        host(self).aside(lambda: _preview(chosen), done, done)

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        app = host(self)
        if self._report and self.size.width:
            room = self.size.height - min(len(self.listing.rows) + 2, self.size.height // 2) - 1
            parts = self._report.render(
                self.size.width - 4, room, app.palette.tones, app.palette.colors.series, app.no_color, must_fit=True
            )
            self._preview.update(Group(*parts))

    def on_listing_chosen(self) -> None:
        self.do_replay()

    def do_move(self, step: int, pages: bool) -> None:
        self.listing.move(step, pages)

    def do_mark(self) -> None:
        if item := self.listing.current:
            self._marked.remove(item.path) if item.path in self._marked else self._marked.append(item.path)
            self.listing.move(1)

    def do_replay(self) -> None:
        app, chosen = host(self), self.chosen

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
        work.players[:] = [
            p for p in work.players if not any(part.path.is_relative_to(item.path) for part in p.parts())
        ]
        work.runs[:] = [run for run in work.runs if run.path != item.path]
        self.opened()

    def do_rename(self) -> None:
        if item := self.listing.current:
            library.check_changeable(item)
            self.app.push_screen(
                Ask("Rename the recording", item.name, lambda name: library.rename(item, name)),
                lambda done: self._forget(item) if done else None,
            )

    def do_delete(self) -> None:
        if item := self.listing.current:
            library.check_changeable(item)
            question = f"Delete {item.name}? This cannot be undone."
            self.app.push_screen(
                Confirm(question, "Delete", lambda: library.delete(item)),
                lambda done: self._forget(item) if done else None,
            )
