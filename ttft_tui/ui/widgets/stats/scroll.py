"""Lines that were drawn elsewhere, shown from some row on."""

from rich.segment import Segment
from textual.message import Message

from ttft_tui.ui.lines import Line, fit
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.listing import PAGE_OVERLAP, SCROLLBAR_WIDTH, WHEEL_ROWS


class Scroll(Canvas):
    """Where it has more lines than rows it scrolls, and its last column is a scroll bar."""

    class Clicked(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[Line] = []
        self._top = 0

    def show(self, lines: list[Line], height: int | None = None) -> None:
        """It takes a row for each line, unless it is given a `height`."""
        self._lines = lines
        self.display = bool(lines)
        self.styles.height = len(lines) if height is None else height
        self.redraw()

    def move(self, step: int, pages: bool = False) -> None:
        if pages:
            step *= max(1, self.size.height - PAGE_OVERLAP)
        self._top += step
        self.redraw()

    def rewind(self) -> None:
        self._top = 0

    def draw(self, width: int, height: int) -> list[Line]:
        hidden = max(0, len(self._lines) - height)
        self._top = max(0, min(self._top, hidden))
        in_sight = self._lines[self._top : self._top + height]
        if not hidden:
            return in_sight
        thumb = self._top * (height - 1) // hidden
        lines = []
        for y, line in enumerate(in_sight):
            bar = Segment("┃", self.ink("muted")) if y == thumb else Segment("│", self.ink("lines"))
            lines.append([*fit(line, width - SCROLLBAR_WIDTH, self.ink()), bar])
        return lines

    def on_click(self) -> None:
        self.post_message(self.Clicked())

    def on_mouse_scroll_down(self) -> None:
        self.move(WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.move(-WHEEL_ROWS)
