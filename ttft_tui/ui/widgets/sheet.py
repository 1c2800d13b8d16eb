"""Things to read, under a rule that names them and says what to press."""

from collections.abc import Callable, Iterable

from rich.console import Group, RenderableType
from rich.segment import Segment
from textual import events

from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural
from ttft_tui.ui.lines import Line, size, spread, wrapped
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.canvas import Canvas

Content = Callable[[int, int], Iterable[RenderableType]]
"""What to show in a room of this width and height."""

RULE_ROWS = 1
MARGIN = 2
ROWS_PER_STEP = 2
# Rows that stay in sight when a page is turned, so that the reader keeps their place.
OVERLAP = 2
# Hints give way before a title is cut shorter than this.
LEAST_TITLE = 24


def titled_rule(title: str, hints: dict[str, str], width: int, ink: Palette) -> Line:
    """`hints` has what each key does. Where room is short, the first ones go."""
    edge = ink("lines")
    left = [Segment("─ ", edge), Segment(one_line(title), ink("text", bold=True)), Segment(" ", edge)]
    shown = [
        [Segment(f" {key} ", ink("accent", bold=True)), Segment(f"{words} ", ink("muted"))]
        for key, words in hints.items()
    ]
    while shown and sum(map(size, shown)) + min(size(left), LEAST_TITLE) >= width:
        shown.pop(0)
    right = [segment for hint in shown for segment in hint]
    return spread(left, [*right, Segment("─", edge)], width, edge, fill="─")


class Sheet(Canvas):
    """It shows its `content`, or while it has none, its `message`. It scrolls."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.hints: dict[str, str] = {}
        self.keys_for_more = ""
        self._title = ""
        self._content: Content | None = None
        self._message = ("", "muted")
        self._rendered: list[Line] | None = None
        self._top = 0

    def say(self, title: str, message: str, role: str = "muted") -> None:
        self._message = (one_line(message), role)
        self.show(title, None)

    def show(self, title: str, content: Content | None) -> None:
        self._title = title
        self._content = content
        self._top = 0
        self._rendered = None
        self.redraw()

    def on_resize(self) -> None:
        self._rendered = None
        self.redraw()

    def move(self, step: int, pages: bool = False) -> None:
        rows = max(1, self.size.height - RULE_ROWS - OVERLAP) if pages else ROWS_PER_STEP
        self._top += step * rows
        self.redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-1)

    def body(self, width: int, height: int) -> list[Line]:
        """All the lines, which may be more than there is room for."""
        inner = max(1, width - 2 * MARGIN)
        if self._content is None:
            text, role = self._message
            lines = [[], *wrapped(text, inner, self.ink(role))]
        else:
            console = self.app.console
            options = console.options.update(width=inner, height=None)
            lines = console.render_lines(Group(*self._content(inner, height)), options, style=self.ink(), pad=False)
        return [[Segment(" " * MARGIN, self.ink()), *line] for line in lines]

    def draw(self, width: int, height: int) -> list[Line]:
        room = height - RULE_ROWS
        if self._rendered is None:
            self._rendered = self.body(width, room)
        lines = self._rendered
        self._top = max(0, min(self._top, len(lines) - room))
        below = len(lines) - self._top - room
        hints = self.hints
        if len(lines) > room:
            more = f"for {plural(below, 'more line')}" if below else "at the end"
            hints = {self.keys_for_more: more, **hints}
        return [titled_rule(self._title, hints, width, self.ink), *lines[self._top : self._top + room]]
