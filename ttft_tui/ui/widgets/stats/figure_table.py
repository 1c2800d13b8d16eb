"""The sortable table of figures, in its frame."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import how_often_it_misses
from ttft_tui.analysis.group import Group
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural
from ttft_tui.figures import shortfalls
from ttft_tui.figures.words import METRICS, NEARLY_ALL, VERDICTS
from ttft_tui.output import overview
from ttft_tui.output.overview import Column
from ttft_tui.output.series import series_name, series_places
from ttft_tui.ui.lines import Line, clip, first_fitting
from ttft_tui.ui.widgets.listing import Field, Listing

# A name may take this share of the width, or this many cells if that is more.
MOST_FOR_A_NAME = 0.2
NAME_CELLS = 16
# The corners and spaces around a title in the frame.
AROUND_TITLE = 8
# The count of requests is also in the score, so it may go before other columns do.
COUNT_RANK = 2


class Row(NamedTuple):
    """`place` is its cell's in each column, and `series` its colour's. `reason` explains its verdict."""

    identity: tuple[Any, ...]
    place: int
    series: int
    tone: str
    reason: str


class Figures(NamedTuple):
    """What the table shows. `words` name the budget's figure. Working it out is slow, and can be done on any thread."""

    words: str
    columns: list[Column]
    rows: list[Row]

    @classmethod
    def of(cls, data: Dataset) -> "Figures":
        colors = series_places(data)
        rows = []
        for place, group in enumerate(data.groups):
            tone = VERDICTS[group.verdict].tone if group.verdict else "muted"
            row = Row(
                identity=tuple(group.key.values()),
                place=place,
                series=colors[series_name(data, group)],
                tone=tone,
                reason=_reason(group, data.varying),
            )
            rows.append(row)
        return cls(METRICS[data.budget.metric], overview.plain_columns(data), rows)


def _why(group: Group) -> str:
    met, judged = group.tally.score
    kept = f"{met:,} of {plural(judged, group.unit)} kept the budget"
    match group.verdict:
        case "pass":
            return f"{kept}, which is enough to be sure"
        case "likely_pass":
            return f"{kept}, but it takes more to be sure"
        case "likely_fail" | "fail":
            return f"over budget {how_often_it_misses(group)}"
        case "inconclusive":
            return shortfalls.show(group.shortfalls)
    return f"one {group.unit} earns no verdict" if judged == 1 else ""


def _reason(group: Group, varying: list[str]) -> str:
    why = _why(group)
    return one_line(f"{overview.row_name(group, varying)}: {why}") if why else ""


def _order_by(column: Column) -> Callable[[Row], Any] | None:
    if not column.values:
        return None
    return lambda row: column.values[row.place]


class FigureTable(Container):
    DEFAULT_CSS = """
    FigureTable {
        border-top: solid $lines;
        border-title-color: $text;
        border-subtitle-color: $text-muted;
    }
    FigureTable.boxed { border: round $lines; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.listing: Listing[Row] = Listing()
        self._width = 0

    def compose(self) -> ComposeResult:
        yield self.listing

    def show(self, figures: Figures, width: int, height: int, in_a_box: bool) -> None:
        """The order stays, and the cursor stays on its row."""
        self._width = width
        self.display = height > 0
        self.styles.height = height
        self.set_class(in_a_box, "boxed")
        self.border_title = self._title(figures, in_a_box)
        has_scores = any(row.reason for row in figures.rows)
        fields = [self._field(column, has_scores) for column in figures.columns]
        self.listing.fill(fields, figures.rows, lambda row: row.identity)

    def _title(self, figures: Figures, in_a_box: bool) -> Content:
        title = "Figures"
        meaning = f" · {figures.words}: half are within typical, {NEARLY_ALL} within slow"
        notes = [f"{meaning} · the other waits are typical ones", meaning, f" · of the {figures.words}"]
        note = first_fitting(notes, self._width - len(title) - AROUND_TITLE)
        gap = "" if in_a_box else " "  # Textual sets a title off only between corners
        return Content.assemble(gap, (title, "bold"), (note, "$text-muted"), gap)

    def _field(self, column: Column, has_scores: bool) -> Field[Row]:
        width = max(cell_len(text) for text in [column.title, *column.cells])
        if not column.numeric:
            width = min(width, max(NAME_CELLS, int(self._width * MOST_FOR_A_NAME)))
        is_the_count = bool(column.plain_title) and not column.rank
        rank = COUNT_RANK if has_scores and is_the_count else column.rank

        def paint(row: Row, room: int, at_cursor: bool) -> Line:
            style = self.listing.ink(self._role(column, row), bold=column.role == "lead", raised=at_cursor)
            return [Segment(column.cells[row.place], style)]

        order = _order_by(column)
        return Field(column.title, width, order=order, rank=rank, right=column.numeric, grows=True, paint=paint)

    def _role(self, column: Column, row: Row) -> str | int:
        if column.cells[row.place] == overview.NOTHING or column.role == "aside":
            return "muted"
        if column.role == "verdict":
            return row.tone
        if column.role == "failures":
            return "bad"
        is_the_name = column.role == "lead" and not column.numeric
        return row.series if is_the_name else "text"

    def on_listing_moved(self) -> None:
        row = self.listing.current
        self.border_subtitle = Content(clip(row.reason if row else "", self._width - AROUND_TITLE))

    def flip(self) -> None:
        """A table that has not been sorted is turned round by its first column."""
        listing = self.listing
        if listing.fields:
            listing.sort(listing.sorted_by or listing.fields[0].title, not listing.descending)
