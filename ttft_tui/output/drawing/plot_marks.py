"""A chart of lines or dots as marks. It measures no text, so the page needs no font for it."""

from ttft_tui.output.charts import Chart
from ttft_tui.output.drawing.marks import Area, Box, Dot, Mark, Stroke, Words, dashes_across, dashes_down

# In ems of the labels: the room beside the plot, and the least distance between two ticks.
LEFT = 4.6
RIGHT = 2.4
TOP = 1.0
BOTTOM = 1.8
BETWEEN_X_TICKS = 5.5
BETWEEN_Y_TICKS = 2.4
GAP = 0.5
HALF_A_DIGIT = 0.35
LINE_WIDTH = 0.15
DOT_RADIUS = 0.22
FEWEST_TICKS = 2


class _Plot:
    def __init__(self, chart: Chart, whole: Area, size: int) -> None:
        self.chart = chart
        self.size = size
        self.area = Area(
            left=whole.left + LEFT * size,
            top=whole.top + TOP * size,
            width=whole.width - (LEFT + RIGHT) * size,
            height=whole.height - (TOP + BOTTOM) * size,
        )

    def _x(self, share: float) -> float:
        return self.area.left + share * self.area.width

    def _y(self, share: float) -> float:
        return self.area.bottom - share * self.area.height

    def _most_ticks(self, length: float, between: float) -> int:
        return max(FEWEST_TICKS, int(length / (between * self.size)) + 1)

    def axes(self) -> list[Mark]:
        area = self.area
        size = self.size
        marks: list[Mark] = []
        for share, label in self.chart.y.marks(self._most_ticks(area.height, BETWEEN_Y_TICKS)):
            y = self._y(share)
            marks.append(Box(area.left, y, area.width, 1, "surface"))
            marks.append(Words(area.left - GAP * size, y + HALF_A_DIGIT * size, label, size, "muted", anchor="end"))
        for share, label in self.chart.x.marks(self._most_ticks(area.width, BETWEEN_X_TICKS)):
            marks.append(Words(self._x(share), area.bottom + (1 + GAP) * size, label, size, "muted", anchor="middle"))
        return marks

    def budget(self) -> list[Mark]:
        chart = self.chart
        if chart.x.budget:
            return dashes_down(self.area, self._x(chart.x.scale.share(chart.x.budget)))
        if chart.y.budget:
            return dashes_across(self.area, self._y(chart.y.scale.share(chart.y.budget)))
        return []

    def series(self) -> list[Mark]:
        chart = self.chart
        marks: list[Mark] = []
        for place, line in enumerate(chart.series.values()):
            points = [(self._x(chart.x.scale.share(x)), self._y(chart.y.scale.share(y))) for x, y in line]
            if chart.joined and len(points) > 1:
                marks.append(Stroke(points, place, LINE_WIDTH * self.size))
            if chart.dotted:
                marks += [Dot(x, y, DOT_RADIUS * self.size, place) for x, y in points]
        return marks


def plot_marks(chart: Chart, area: Area, size: int) -> list[Mark]:
    """`size` is that of the labels."""
    plot = _Plot(chart, area, size)
    return [*plot.axes(), *plot.budget(), *plot.series()]
