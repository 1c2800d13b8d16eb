"""Every stream as a small cell, by what it is doing. Where they do not all fit, a cell stands for several."""

from collections import Counter

from rich.segment import Segment

from ttft_tui.core.fitting import divide_up
from ttft_tui.figures.crowd import Crowd
from ttft_tui.figures.words import ANSWER_IN_LIST, REASONING
from ttft_tui.ui.lines import Line, runs, size
from ttft_tui.ui.palette import Palette

# Each state's glyph, words and colour. That of an answer is the pane's own.
STATES = {
    "answer": (ANSWER_IN_LIST, "streaming", ""),
    "reasoning": (REASONING, "thinking", "reasoning"),
    "waiting": ("□", "waiting", "waiting"),
    "late": ("▣", "late", "bad"),
    "idle": ("·", "idle", "lines"),
}
# The cells that a stream may take, with the space after it, from the largest.
CELL_WIDTHS = (2, 1)


def states_of(crowd: Crowd, now_ns: int) -> list[str]:
    """By slot."""
    slots = max(crowd.streams, default=-1) + 1
    if crowd.load and crowd.load.concurrency and not crowd.load.rate:
        slots = max(slots, crowd.load.concurrency)
    limit_ns = crowd.budget.limit_ns
    states = ["idle"] * slots
    for slot, (began_ns, phase) in crowd.streams.items():
        is_late = phase == "waiting" and limit_ns is not None and now_ns - began_ns > limit_ns
        states[slot] = "late" if is_late else phase
    return states


def rows_needed(streams: int, width: int) -> int:
    return max(1, divide_up(streams, width // CELL_WIDTHS[0]))


def legend(states: list[str], width: int, color: int, ink: Palette) -> Line:
    """How many there are of each. Without room for the words, the glyphs must do."""
    counts = Counter(states)
    line: Line = []
    for has_words in (True, False):
        line = []
        for state, (glyph, words, role) in STATES.items():
            if counts[state] or (has_words and state in ("answer", "waiting")):
                label = f" {counts[state]:,} {words}  " if has_words else f" {counts[state]:,}  "
                line += [Segment(glyph, ink(role or color)), Segment(label, ink("muted"))]
        if size(line) <= width + 2:
            break
    return [*line[:-1], Segment(line[-1].text.rstrip(), line[-1].style)] if line else []


def cells(states: list[str], width: int, height: int, color: int, ink: Palette) -> list[Line]:
    cell_width = next((cells for cells in CELL_WIDTHS if len(states) <= width // cells * height), 1)
    across = width // cell_width
    shown = states[:: divide_up(len(states), across * height) or 1]
    drawn = {state: (glyph.ljust(cell_width), ink(role or color)) for state, (glyph, _, role) in STATES.items()}
    return [runs(drawn[state] for state in shown[start : start + across]) for start in range(0, len(shown), across)]
