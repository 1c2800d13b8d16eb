"""A chart of bars in cells, for the app and the terminal."""

from itertools import groupby
from operator import itemgetter

from rich.cells import cell_len, set_cell_size

from ttft_tui.core.units import show_round_duration
from ttft_tui.output.bar_charts import Bar, Bars, meaning_of_parts
from ttft_tui.output.drawing.wrapping import cut_in_middle

# Some text, and the role of its colour. A number picks a series' colour.
Run = tuple[str, str | int]

# Short of a full block, so that bars on neighbouring rows do not merge.
SOLID = "▆"
FULL = "█"
THIN = "▂"
BEYOND = "▸"
BUDGET = "┊"
HEADING_ROWS = 1
AXIS_ROWS = 2
CELLS_PER_TICK = 10
GAP = 2
MARK_WIDTH = 2
NARROWEST_BAR = 8
# Names may take this share of the width.
MOST_FOR_LABELS = 0.45
THICKEST = 3


def legend(bars: Bars) -> str:
    return "  ".join(meaning_of_parts(bars, SOLID, THIN))


def rows_needed(bars: Bars) -> int:
    """For every bar, and the axis."""
    return HEADING_ROWS + len(bars.rows) + AXIS_ROWS


def _shortened(label: str, width: int) -> str:
    return set_cell_size(cut_in_middle(label, width, cell_len), width)


class _Drawing:
    def __init__(self, bars: Bars, width: int) -> None:
        self.bars = bars
        columns = zip(bars.headings, *(row.figures for row in bars.rows), strict=True)
        self.figure_widths = [GAP + max(map(cell_len, column)) for column in columns]
        self.mark_width = MARK_WIDTH if any(row.mark for row in bars.rows) else 0
        longest_label = max(cell_len(row.label) for row in bars.rows)
        self.label_width = min(longest_label, int(width * MOST_FOR_LABELS))
        taken = self.label_width + GAP + sum(self.figure_widths) + self.mark_width
        self.cells = max(NARROWEST_BAR, width - taken)
        self.budget_at = bars.scale.cell(bars.budget, self.cells) if bars.budget else None
        self.margin: Run = (" " * (self.label_width + GAP), "text")

    def _figures(self, figures: tuple[str, ...]) -> list[str]:
        return [figure.rjust(width) for figure, width in zip(figures, self.figure_widths, strict=True)]

    def heading(self) -> list[Run]:
        above = ""
        if self.bars.budget and self.budget_at is not None:
            words = f"budget {show_round_duration(self.bars.budget)}"
            fits_after = self.budget_at + len(words) + GAP <= self.cells
            above = " " * self.budget_at + BUDGET
            if fits_after:
                above += f" {words}"
            elif len(words) < self.budget_at:
                above = f"{words} {BUDGET}".rjust(self.budget_at + 1)
        return [self.margin, (above.ljust(self.cells) + "".join(self._figures(self.bars.headings)), "muted")]

    def _track(self, bar: Bar | None, solid: str = SOLID, thin: str = THIN) -> list[Run]:
        cells: list[Run] = [(" ", "text")] * self.cells
        if bar:
            scale = self.bars.scale
            solid_end = scale.cell(bar.value, self.cells) + 1
            thin_end = scale.cell(bar.reach, self.cells) + 1
            cells[:thin_end] = [(thin, bar.series)] * thin_end
            cells[:solid_end] = [(solid, bar.series)] * solid_end
            if bar.reach > scale.high and thin.strip():
                cells[-1] = (BEYOND, bar.series)
        if self.budget_at is not None:
            cells[self.budget_at] = (BUDGET, "muted")
        return [("".join(text for text, _ in alike), role) for role, alike in groupby(cells, key=itemgetter(1))]

    def axis(self) -> list[list[Run]]:
        """A rule with its ticks, and their labels."""
        scale = self.bars.scale
        rule = ["─"] * self.cells
        labels = ""
        for tick in scale.ticks(self.cells // CELLS_PER_TICK):
            at = scale.cell(tick, self.cells)
            rule[at] = "┬" if at else "┌"
            label = show_round_duration(tick) if tick else "0"
            labels = labels.ljust(at - len(label) // 2) + label
        return [[self.margin, ("".join(rule), "lines")], [self.margin, (labels, "muted")]]

    def between(self) -> list[Run]:
        return [self.margin, *self._track(None)]

    def bar(self, bar: Bar, thickness: int) -> list[list[Run]]:
        """Its label and figures are on its lowest row."""
        glyphs = [SOLID] + [FULL] * (thickness - 1)
        lines = [[self.margin, *self._track(bar, glyph, thin=" ")] for glyph in glyphs[:-1]]
        label: Run = (_shortened(bar.label, self.label_width) + " " * GAP, bar.series)
        figures: Run = ("".join(self._figures(bar.figures)), "text")
        mark: Run = (bar.mark.rjust(self.mark_width), bar.tone)
        return [*lines, [label, *self._track(bar, glyphs[-1]), figures, mark]]


def draw(bars: Bars, width: int, height: int) -> list[list[Run]]:
    """At most `height` lines. With room to spare the bars get an axis, part and thicken.

    With too little, the last are left out.
    """
    drawing = _Drawing(bars, width)
    room = max(1, height - HEADING_ROWS)
    lines = [drawing.heading()]
    if len(bars.rows) > room:
        shown = bars.rows[: max(1, room - 1)]
        lines += [line for bar in shown for line in drawing.bar(bar, thickness=1)]
        lines.append([(f"and {len(bars.rows) - len(shown):,} more, in the table", "muted")])
        return lines[:height]

    axis = drawing.axis() if room - len(bars.rows) >= AXIS_ROWS else []
    pitch = (room - len(axis) + 1) // len(bars.rows)
    is_spaced = pitch > 1
    thickness = min(THICKEST, pitch - 1) if is_spaced else 1
    for place, bar in enumerate(bars.rows):
        if is_spaced and place:
            lines.append(drawing.between())
        lines += drawing.bar(bar, thickness)
    return lines + axis
