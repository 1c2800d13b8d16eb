"""Text in one size and weight, as marks."""

from typing import NamedTuple

from ttft_tui.output.drawing import typeface, wrapping
from ttft_tui.output.drawing.marks import Anchor, Box, Ink, Mark, Words

LEADING = 1.3
CHIP_PADDING = 0.7


class Lettering(NamedTuple):
    size: int
    ink: Ink = "text"
    bold: bool = False

    @property
    def line_height(self) -> float:
        return self.size * LEADING

    def width(self, text: str) -> float:
        return typeface.width_of(text, self.size, self.bold)

    def at(self, x: float, top: float, text: str, anchor: Anchor = "start") -> Words:
        """`top` is that of its line."""
        return Words(x, top + self.size, text, self.size, self.ink, self.bold, anchor)

    def inked(self, ink: Ink) -> "Lettering":
        return self._replace(ink=ink)

    def wrap(self, text: str, width: float) -> list[str]:
        return wrapping.wrap(text, width, self.width)

    def cut(self, text: str, width: float) -> str:
        return wrapping.cut_at_end(text, width, self.width)

    def name(self, text: str, width: float) -> str:
        return wrapping.cut_in_middle(text, width, self.width)

    def paragraph(self, x: float, top: float, lines: list[str]) -> list[Mark]:
        return [self.at(x, top + row * self.line_height, line) for row, line in enumerate(lines)]

    def chip_width(self, text: str) -> float:
        return self.width(text) + 2 * CHIP_PADDING * self.size if text else 0

    def chip(self, right: float, top: float, text: str) -> list[Mark]:
        """The text on a ground of this ink."""
        if not text:
            return []
        width = self.chip_width(text)
        ground = Box(right - width, top, width, self.line_height, self.ink, radius=self.line_height / 2)
        return [ground, self.inked("background").at(right - width / 2, top, text, "middle")]
