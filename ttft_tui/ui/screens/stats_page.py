"""The Stats page: the answer and its chart, a table to sort, and the other findings. Their evidence unfolds."""

from typing import NamedTuple

from textual.app import ComposeResult

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.output.reporting import Report
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line
from ttft_tui.ui.screens.page import DataPage, Handlers
from ttft_tui.ui.widgets.canvas import centred_message
from ttft_tui.ui.widgets.listing import SCROLLBAR_WIDTH
from ttft_tui.ui.widgets.stats import prose, unfolded
from ttft_tui.ui.widgets.stats.figure_table import Figures, FigureTable
from ttft_tui.ui.widgets.stats.folded import Folding
from ttft_tui.ui.widgets.stats.pictures import Pictures
from ttft_tui.ui.widgets.stats.scroll import Scroll
from ttft_tui.ui.widgets.stats.sections import Framing

# From this height, sections have boxes and the answer has a blank line on each side.
ROOMY_HEIGHT = 30


class _Shown(NamedTuple):
    report: Report
    figures: Figures


class StatsPage(DataPage):
    _prepared: _Shown | None = None
    _shown: _Shown | None = None
    _has_read = False
    _is_unfolded = False

    def compose(self) -> ComposeResult:
        self._answer = Scroll()
        self._above = Scroll()
        self.table = FigureTable()
        self._below = Scroll()
        self._evidence = Scroll()
        yield from (self._answer, self._above, self.table, self._below, self._evidence)

    def prepare(self, data: Dataset) -> None:
        has_figures = any(group.counted or group.shortfalls for group in data.groups if group.records)
        self._prepared = _Shown(Report.of(data), Figures.of(data)) if has_figures else None

    def show(self, data: Dataset | None) -> None:
        self._shown = self._prepared if data else None
        self._has_read = True
        self._arrange()

    def opened(self) -> None:
        super().opened()
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def tick(self) -> None:
        super().tick()
        if self._shown is None:  # what it waits for changes with no new data
            self._arrange()

    def _arrange(self) -> None:
        width, height = self.size
        if not (self.is_mounted and width and height):
            return
        app = host(self)
        if self._shown is None:
            self._show_only(centred_message(self._what_it_waits_for(), width, height, app.palette))
            return
        report, figures = self._shown
        is_roomy = height >= ROOMY_HEIGHT
        framing = Framing(app.palette, in_boxes=is_roomy)
        pictures = Pictures(framing, plain=app.no_color)
        answer = prose.answer_lines(report.answer, width, app.palette, apart=is_roomy)
        if is_roomy:
            answer = [[], *answer, []]
        room = max(0, height - len(answer))
        if self._is_unfolded:
            self._show_only(answer)
            self._evidence.show(unfolded.evidence(report, framing, pictures, width - SCROLLBAR_WIDTH, room), room)
            return
        folded = Folding(report, framing, pictures, app.key_for("evidence")).arrange(width, room)
        self._answer.show(answer)
        self._above.show(folded.above)
        self.table.show(figures, width, folded.table_height, in_a_box=is_roomy)
        self._below.show(folded.below)
        self._evidence.display = False

    def _show_only(self, lines: list[Line]) -> None:
        self._answer.show(lines)
        for part in (self._above, self.table, self._below, self._evidence):
            part.display = False

    def _what_it_waits_for(self) -> str:
        app = host(self)
        feed = app.work.feed
        race = app.key_for("race")
        if app.work.source is None:
            return f"Nothing is open. Press {race} to start a race, or {app.key_for('library')} to open a recording."
        if not self._has_read:
            return "Reading the recording…"
        waiting = "Figures appear here once a request has finished."
        if feed is None or feed.over:
            return f"No request was measured. Press {app.key_for('library')} to open another recording."
        if not feed.started:
            return f"{waiting}\nPress {race} and then {app.key_for('pause')} to start."
        if feed.paused:
            return f"{waiting}\nThe run is paused: press {race} and then {app.key_for('pause')} to go on."
        return f"{waiting}\nPress {race} to watch it meanwhile."

    @property
    def withheld(self) -> tuple[str, ...]:
        if self._shown is None:
            return ("evidence", "order", "flip")
        return ("order", "flip") if self._is_unfolded else ()

    def handlers(self) -> Handlers:
        own: Handlers = {
            "evidence": self.do_evidence,
            "order": self.table.listing.sort_by_next,
            "flip": self.table.flip,
        }
        if self._is_unfolded:
            own["back"] = self.do_evidence
        return own

    def do_evidence(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self._evidence.rewind()
        self._arrange()

    def on_scroll_clicked(self) -> None:
        if self._shown and not self._is_unfolded:
            self.do_evidence()
            host(self).wake()

    def do_move(self, step: int, pages: bool) -> None:
        if self._is_unfolded:
            self._evidence.move(step, pages)
        else:
            self.table.listing.move(step, pages)
