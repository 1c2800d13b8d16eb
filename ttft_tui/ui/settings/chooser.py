"""A row of choices, of which one is lit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.binding import BindingType
from textual.message import Message

from ttft_tui.core.text import one_line
from ttft_tui.ui.lines import Line, size
from ttft_tui.ui.widgets.canvas import Canvas

AROUND_CHOICE = 2
MORE = "…"


class Chooser(Canvas, can_focus=True):
    """Arrows or a first letter choose. The blank choice is shown as `unset`.

    If it `takes_figures`, what starts with a digit is a choice too.
    """

    BINDINGS: ClassVar[list[BindingType]] = [("left", "step(-1)"), ("right,space", "step(1)")]

    @dataclass
    class Changed(Message):
        chooser: "Chooser"

    def __init__(self, choices: Sequence[str], value: str, unset: str = "", takes_figures: bool = False) -> None:
        super().__init__()
        self.value = value
        self._choices = list(choices)
        self._unset = unset
        self._takes_figures = takes_figures
        self._typed = ""
        self._spots: list[tuple[range, str]] = []

    @property
    def _all(self) -> list[str]:
        return self._choices if self.value in self._choices else [*self._choices, self.value]

    def show(self, value: str) -> None:
        self.value = value
        self.redraw()

    def _choose(self, value: str) -> None:
        self.show(value)
        self.post_message(self.Changed(self))

    def action_step(self, step: int) -> None:
        self._typed = ""
        choices = self._all
        place = choices.index(self.value) + step
        self._choose(choices[place % len(choices)])

    def on_key(self, event: events.Key) -> None:
        if event.key == "backspace":
            self._type(self._typed[:-1])
        elif event.character and (event.character.isalnum() or event.character == "."):
            self._type(self._typed + event.character)

    def _type(self, text: str) -> None:
        if self._takes_figures and text[:1].isdigit():
            self._typed = text
            self._choose(text)
            return
        last_letter = text[-1:]  # it starts afresh, if no choice goes on with it
        for start in (text, last_letter):
            if fitting := [choice for choice in self._choices if (choice or self._unset).startswith(start)]:
                self._typed = start
                self._choose(fitting[0])
                return

    def on_focus(self) -> None:
        self._typed = ""
        self.call_later(self.redraw)

    def on_blur(self) -> None:
        self.call_later(self.redraw)

    def on_click(self, event: events.Click) -> None:
        for columns, choice in self._spots:
            if event.x in columns:
                self._choose(choice)

    def _in_sight(self, width: int) -> list[str]:
        """The first ones go, until the chosen one fits."""
        choices = self._all
        chosen = choices.index(self.value)
        widths = [cell_len(one_line(choice or self._unset)) + AROUND_CHOICE for choice in choices]
        room = width - len(MORE)
        first = 0
        while first < chosen and sum(widths[first : chosen + 1]) >= room:
            first += 1
        return choices[first:]

    def draw(self, width: int, height: int) -> list[Line]:
        ink = self.ink
        lit = ink("accent", bold=True, filled=True) if self.has_focus else ink("text", bold=True, raised=True)
        choices = self._in_sight(width)
        line = [] if len(choices) == len(self._all) else [Segment(MORE, ink("muted"))]
        self._spots = []
        for choice in choices:
            text = f" {one_line(choice or self._unset)} "
            self._spots.append((range(size(line), size(line) + cell_len(text)), choice))
            line.append(Segment(text, lit if choice == self.value else ink("muted")))
        return [line]
