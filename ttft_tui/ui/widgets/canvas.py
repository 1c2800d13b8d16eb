"""A widget that draws its own lines, and repaints only those that changed."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, fit
from ttft_tui.ui.palette import Palette


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._drawn: list[Line] = []

    @property
    def ink(self) -> Palette:
        return host(self).palette

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        if not (width and height and self.display):
            return
        before, self._drawn = self._drawn, self.draw(width, height)[:height]
        if len(before) != len(self._drawn):
            self.refresh()
        elif changed := [y for y, line in enumerate(self._drawn) if line != before[y]]:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def on_resize(self) -> None:
        self._drawn = []
        self.redraw()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        return Strip(fit(self._drawn[y] if y < len(self._drawn) else [], width, self.ink()), width)
