"""Lines of styled text, measured in terminal cells. Text in a segment is never read as markup."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style

Line = list[Segment]
BARS = " ▁▂▃▄▅▆▇█"
_WORD = re.compile(r" *[^ ]+| +")


def size(line: Iterable[Segment]) -> int:
    return sum([cell_len(segment.text) for segment in line])


def clip(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…" if width > 0 else ""


def fit(line: Line, width: int, blank: Style) -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    spare = width - size(line)
    if spare >= 0:
        return [*line, Segment(" " * spare, blank)] if spare else line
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
    return [*left, Segment(fill * gap, blank), *right] if gap >= 0 else [*fit(left, room, blank), *right]


def first_fitting(choices: Sequence[str], width: int) -> str:
    return next((choice for choice in choices if cell_len(choice) <= width), "")


def runs(cells: Iterable[tuple[str, Style]]) -> Line:
    """Single cells joined into as few segments as they allow."""
    return list(Segment.simplify(Segment(text, style) for text, style in cells))


def wrap(text: str, width: int) -> list[str]:
    """Breaks at spaces, and inside a word that is too long, as Chinese is. Only spaces are lost."""
    width, lines = max(2, width), []
    for paragraph in text.replace("\t", "    ").split("\n"):
        line, used = "", 0
        for word in _WORD.findall(paragraph):
            length = cell_len(word)
            if used + length <= width or not word.strip(" "):
                line, used = line + word, used + length
                continue
            bare = word.lstrip(" ")
            if cell_len(bare) <= width:
                pieces = [line] * bool(line) + [bare]
            else:
                pieces = chop_cells(line + word if used < width - 1 else bare, width)
                pieces = [line] * (used >= width - 1) + pieces
            *whole, line = pieces
            lines += whole
            used = cell_len(line)
        lines.append(line)
    return lines


def wrapped(text: str, width: int, style: Style) -> list[Line]:
    return [[Segment(line.rstrip(" "), style)] for line in wrap(text, width)]


def ruler(marks: Sequence[tuple[float, str]], width: int) -> str:
    """Labels under their places on an axis, leaving out those that would collide with an earlier one."""
    cells = [" "] * width
    for share, label in marks:
        start = min(max(0, round(share * width - len(label) / 2)), width - len(label))
        if start >= 0 and not "".join(cells[max(0, start - 2) : start + len(label) + 2]).strip(" "):
            cells[start : start + len(label)] = label.replace(" ", "\0")
    return "".join(cells).replace("\0", " ")


def boxed(
    body: list[Line], width: int, edge: Style, top: tuple[Line, Line], bottom: tuple[Line, Line], heavy: bool = False
) -> list[Line]:
    """A border with labels set into its four corners. The body's lines are fitted to it."""
    corners, across, down = ("┏┓┗┛", "━", "┃") if heavy else ("╭╮╰╯", "─", "│")
    gap = Segment(" ", edge)
    lead = across * (width >= 36)

    def rule(start: str, end: str, left: Line, right: Line) -> Line:
        inner = width - 2 - 2 * len(lead)
        right = [gap, *right, gap] if right and size(right) + 2 <= inner else []
        room = inner - size(right) - 2
        left = [gap, *fit(left, min(size(left), room), edge), gap] if left and room > 1 else []
        return [Segment(start + lead, edge), *spread(left, right, inner, edge, across), Segment(lead + end, edge)]

    sides = Segment(f"{down} ", edge), Segment(f" {down}", edge)
    rows = [[sides[0], *fit(line, width - 4, edge), sides[1]] for line in body]
    return [rule(corners[0], corners[1], *top), *rows, rule(corners[2], corners[3], *bottom)]
