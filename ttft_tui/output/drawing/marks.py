"""What a picture is made of. Lengths are in pixels, from the top left."""

from typing import Literal, NamedTuple

from ttft_tui.config.themes import Colors

# A colour's role in a theme, or the number of a series.
Ink = str | int
Anchor = Literal["start", "middle", "end"]

DASH = 4


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    ink: Ink
    radius: float = 0


class Words(NamedTuple):
    """One line. `y` is its baseline."""

    x: float
    y: float
    text: str
    size: int
    ink: Ink = "text"
    bold: bool = False
    anchor: Anchor = "start"


class Stroke(NamedTuple):
    points: list[tuple[float, float]]
    ink: Ink
    width: float


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    ink: Ink


Mark = Box | Words | Stroke | Dot


class Area(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def below(self, taken: float) -> "Area":
        return self._replace(top=self.top + taken, height=self.height - taken)


class Drawing(NamedTuple):
    width: int
    height: int
    marks: list[Mark]


def color_of(ink: Ink, colors: Colors) -> str:
    if isinstance(ink, int):
        return colors.series[ink % len(colors.series)]
    return str(getattr(colors, ink))


def dashes_across(area: Area, y: float) -> list[Mark]:
    return [Box(x, y, DASH, 1, "muted") for x in range(round(area.left), round(area.right), 2 * DASH)]


def dashes_down(area: Area, x: float) -> list[Mark]:
    return [Box(x, y, 1, DASH, "muted") for y in range(round(area.top), round(area.bottom), 2 * DASH)]
