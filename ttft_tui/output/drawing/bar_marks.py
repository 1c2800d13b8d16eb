"""A chart of bars as marks."""

from ttft_tui.core.units import show_round_duration
from ttft_tui.output.bar_charts import Bar, Bars
from ttft_tui.output.drawing.lettering import Lettering
from ttft_tui.output.drawing.marks import Area, Box, Mark, dashes_down

HEADINGS = Lettering(17, "muted")
HEADING_HEIGHT = 26
# The height of a row: the least that is readable, and the most that helps.
TIGHTEST = 28
LOOSEST = 96
# These are shares of a row's height.
TEXT_SIZE = 0.66
THICKNESS = 0.56
LARGEST_TEXT = 27
THIN = 4
RADIUS = 4
GAP = 22
MOST_FOR_LABELS = 0.33
BEYOND = "▶"


def height_for(rows: int) -> float:
    return HEADING_HEIGHT + rows * TIGHTEST


def most_height_for(rows: int) -> float:
    return HEADING_HEIGHT + rows * LOOSEST


class _Layout:
    def __init__(self, bars: Bars, area: Area) -> None:
        self.bars = bars
        self.area = area
        rows = area.below(HEADING_HEIGHT)
        room = int(rows.height // TIGHTEST)
        self.shown = bars.rows if len(bars.rows) <= room else bars.rows[: room - 1]
        self.pitch = rows.height / min(room, len(bars.rows))
        self.text = Lettering(min(LARGEST_TEXT, round(TEXT_SIZE * self.pitch)))

        longest_label = max(self.text.width(bar.label) for bar in self.shown)
        self.label_width = min(longest_label, MOST_FOR_LABELS * area.width)
        has_marks = any(bar.mark for bar in self.shown)
        right = area.right - self.text.size - GAP if has_marks else area.right
        self.column_ends: list[float] = []
        for column, heading in reversed(list(enumerate(bars.headings))):
            self.column_ends.insert(0, right)
            right -= GAP + max(HEADINGS.width(heading), *(self.text.width(bar.figures[column]) for bar in self.shown))
        left = area.left + self.label_width + GAP
        self.track = Area(left, rows.top, right - left, self.pitch * len(self.shown))

    def _length(self, value: float) -> float:
        return self.bars.scale.share(value) * self.track.width

    def headings(self) -> list[Mark]:
        columns = zip(self.column_ends, self.bars.headings, strict=True)
        return [HEADINGS.at(end, self.area.top, heading, "end") for end, heading in columns]

    def budget(self) -> list[Mark]:
        if not self.bars.budget:
            return []
        x = self.track.left + self._length(self.bars.budget)
        words = f"budget {show_round_duration(self.bars.budget)}"
        middle = min(x, self.track.right - HEADINGS.width(words) / 2)
        return [HEADINGS.at(middle, self.area.top, words, "middle"), *dashes_down(self.track, x)]

    def row(self, place: int, bar: Bar) -> list[Mark]:
        middle = self.track.top + (place + 0.5) * self.pitch
        top = middle - self.text.line_height / 2
        thickness = THICKNESS * self.pitch
        named = self.text.inked(bar.series)
        marks: list[Mark] = [
            named.at(self.area.left, top, named.name(bar.label, self.label_width)),
            Box(self.track.left, middle - THIN / 2, self._length(bar.reach), THIN, bar.series),
            Box(
                self.track.left,
                middle - thickness / 2,
                max(THIN, self._length(bar.value)),
                thickness,
                bar.series,
                RADIUS,
            ),
        ]
        if bar.reach > self.bars.scale.high:
            marks.append(named.at(self.track.right, top, BEYOND, "middle"))
        marks += [self.text.at(end, top, one, "end") for end, one in zip(self.column_ends, bar.figures, strict=True)]
        if bar.mark:
            marks.append(self.text.inked(bar.tone).at(self.area.right, top, bar.mark, "end"))
        return marks


def bar_marks(bars: Bars, area: Area) -> list[Mark]:
    """Rows that do not fit are counted."""
    layout = _Layout(bars, area)
    marks = layout.headings()
    for place, bar in enumerate(layout.shown):
        marks += layout.row(place, bar)
    if left_out := len(bars.rows) - len(layout.shown):
        marks.append(HEADINGS.at(area.left, layout.track.bottom, f"and {left_out:,} more"))
    return marks + layout.budget()
