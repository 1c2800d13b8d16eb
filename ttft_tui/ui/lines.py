"""Lines of styled text, measured in terminal cells. Text in a segment is never read as markup."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style

Line = list[Segment]
BARS = " ▁▂▃▄▅▆▇█"
STEPS_PER_ROW = len(BARS) - 1

# A word with the spaces before it, or the spaces that end a line.
_WORD = re.compile(r" *[^ ]+| +")
_TAB = "    "
_WIDEST_CHARACTER = 2
_BETWEEN_LABELS = 2
# A box this wide can spare a cell of border between each corner and its label.
ROOMY_BOX = 36


class _Border(NamedTuple):
    top_corners: tuple[str, str]
    bottom_corners: tuple[str, str]
    across: str
    down: str


_LIGHT = _Border(top_corners=("╭", "╮"), bottom_corners=("╰", "╯"), across="─", down="│")
_HEAVY = _Border(top_corners=("┏", "┓"), bottom_corners=("┗", "┛"), across="━", down="┃")


def size(line: Iterable[Segment]) -> int:
    return sum([cell_len(segment.text) for segment in line])


def clip(text: str, width: int) -> str:
    """At most `width` cells, cut with an ellipsis."""
    if cell_len(text) <= width:
        return text
    if width <= 0:
        return ""
    return set_cell_size(text, width - 1) + "…"


def fit(line: Line, width: int, blank: Style) -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    spare = width - size(line)
    if spare == 0:
        return line
    if spare > 0:
        return [*line, Segment(" " * spare, blank)]
    if width <= 0:
        return []
    cut = Segment.adjust_line_length(line, width - 1)
    return [*cut, Segment("…", cut[-1].style if cut else blank)]


def spread(left: Line, right: Line, width: int, blank: Style, fill: str = " ") -> Line:
    """One part at each end. The left one is cut if both do not fit."""
    room = width - size(right)
    if room < 0:
        return fit(left, width, blank)
    gap = room - size(left)
    if gap < 0:
        return [*fit(left, room, blank), *right]
    return [*left, Segment(fill * gap, blank), *right]


def first_fitting(choices: Sequence[str], width: int) -> str:
    """It is empty if none fits."""
    for choice in choices:
        if cell_len(choice) <= width:
            return choice
    return ""


def runs(cells: Iterable[tuple[str, Style]]) -> Line:
    """Single cells joined into as few segments as they allow."""
    line = []
    text = ""
    style_so_far = None
    for glyph, style in cells:
        # The palette makes each style once, and comparing two by value is slow.
        if style is not style_so_far:
            if text:
                line.append(Segment(text, style_so_far))
            text = ""
            style_so_far = style
        text += glyph
    if text:
        line.append(Segment(text, style_so_far))
    return line


def wrap(text: str, width: int) -> list[str]:
    """Breaks at spaces, and inside a word that is too long, as Chinese is. Only spaces are lost."""
    width = max(_WIDEST_CHARACTER, width)
    lines = []
    for paragraph in text.replace("\t", _TAB).split("\n"):
        line = ""
        used = 0
        for word in _WORD.findall(paragraph):
            length = cell_len(word)
            if used + length <= width or not word.strip(" "):  # spaces may hang over the edge
                line += word
                used += length
            else:
                *finished, line = _overflow(line, used, word, width)
                lines += finished
                used = cell_len(line)
        lines.append(line)
    return lines


def _overflow(line: str, used: int, word: str, width: int) -> list[str]:
    """The lines that `line`, which has `used` cells, becomes with a word that does not fit on it."""
    bare = word.lstrip(" ")
    if cell_len(bare) <= width:
        return [line, bare] if line else [bare]
    if used + _WIDEST_CHARACTER <= width:
        return chop_cells(line + word, width)
    return [line, *chop_cells(bare, width)]


def clip_rows(rows: list[str], most: int, width: int) -> list[str]:
    """At most this many rows of wrapped text. The last takes what it can of those that are left out."""
    if len(rows) <= most:
        return rows
    rest = " ".join(rows[most - 1 :])
    return [*rows[: most - 1], clip(rest, width)]


def wrapped(text: str, width: int, style: Style) -> list[Line]:
    return [[Segment(line.rstrip(" "), style)] for line in wrap(text, width)]


def ruler(marks: Sequence[tuple[float, str]], width: int) -> str:
    """Labels under their places on an axis, leaving out those that would collide with an earlier one."""
    cells = [" "] * width
    taken: set[int] = set()
    for share, label in marks:
        if len(label) > width:
            continue
        centred = round(share * width - len(label) / 2)
        start = min(max(0, centred), width - len(label))
        end = start + len(label)
        if taken.isdisjoint(range(start - _BETWEEN_LABELS, end + _BETWEEN_LABELS)):
            cells[start:end] = label
            taken.update(range(start, end))
    return "".join(cells)


def boxed(
    body: list[Line], width: int, edge: Style, top: tuple[Line, Line], bottom: tuple[Line, Line], heavy: bool = False
) -> list[Line]:
    """A border with labels set into its four corners. The body's lines are fitted to it."""
    border = _HEAVY if heavy else _LIGHT
    left_side = Segment(f"{border.down} ", edge)
    right_side = Segment(f" {border.down}", edge)
    inner = width - size([left_side, right_side])
    return [
        _rule(border.top_corners, border.across, top, width, edge),
        *([left_side, *fit(line, inner, edge), right_side] for line in body),
        _rule(border.bottom_corners, border.across, bottom, width, edge),
    ]


def _rule(corners: tuple[str, str], across: str, labels: tuple[Line, Line], width: int, edge: Style) -> Line:
    """A box's top or bottom. The right label shows whole or not at all, and the left one is cut to what remains."""
    left_corner, right_corner = corners
    left_label, right_label = labels
    lead = across if width >= ROOMY_BOX else ""
    start = Segment(left_corner + lead, edge)
    end = Segment(lead + right_corner, edge)
    inner = width - size([start, end])
    gap = Segment(" ", edge)
    gaps = size([gap, gap])

    right: Line = []
    if right_label and size(right_label) + gaps <= inner:
        right = [gap, *right_label, gap]
    left: Line = []
    room = inner - size(right) - gaps
    if left_label and room > 1:  # one cell would hold only the ellipsis
        left = [gap, *fit(left_label, min(size(left_label), room), edge), gap]
    return [start, *spread(left, right, inner, edge, across), end]
