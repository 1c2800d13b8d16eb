"""A widget that draws its own lines, and repaints only those that changed."""

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, fit, size, wrapped
from ttft_tui.ui.palette import Palette

# What `boxed` takes from a body's room: a border and a space at each side, and a border above and below.
BOX_COLUMNS = 4
BOX_ROWS = 2
WIDEST_MESSAGE = 60
AROUND_MESSAGE = 4


def blank_lines(count: int) -> list[Line]:
    return [[] for _ in range(count)]


def centred(lines: list[Line], width: int, height: int, ink: Palette) -> list[Line]:
    placed = blank_lines((height - len(lines)) // 2)
    for line in lines:
        margin = (width - size(line)) // 2
        placed.append([Segment(" " * margin, ink()), *line])
    return placed


def centred_message(text: str, width: int, height: int, ink: Palette) -> list[Line]:
    """What a page says while it has nothing to show."""
    lines = wrapped(text, min(width - AROUND_MESSAGE, WIDEST_MESSAGE), ink("muted"))
    return centred(lines, width, height, ink)


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._drawn: list[Line] = []
        self._strips: dict[int, Strip] = {}

    @property
    def ink(self) -> Palette:
        return host(self).palette

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        if not (width and height and self.display):
            return
        before = self._drawn
        self._drawn = self.draw(width, height)[:height]
        if len(before) != len(self._drawn):
            self._strips.clear()
            self.refresh()
            return
        changed = [y for y, line in enumerate(self._drawn) if line != before[y]]
        for y in changed:
            self._strips.pop(y, None)
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def on_resize(self) -> None:
        self._drawn = []
        self._strips.clear()
        self.redraw()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        strip = self._strips.get(y)
        if strip is None or strip.cell_length != width:
            strip = self._make_strip(y, width)
            self._strips[y] = strip
        return strip

    def _make_strip(self, y: int, width: int) -> Strip:
        line = self._drawn[y] if y < len(self._drawn) else []
        strip = Strip(fit(line, width, self.ink()), width)
        if self.app.no_color:
            _, background = self.background_colors
            for line_filter in self.get_line_filters():
                strip = strip.apply_filter(line_filter, background)
        return strip

    def render_lines(self, crop: Region) -> list[Strip]:
        """A canvas has no border, padding or tint, so it skips the pass that adds them: half a frame's cost."""
        return [self.render_line(y).crop(*crop.column_span) for y in crop.line_range]
