"""Every stream as a small cell, by what it is doing. Where they do not all fit, a cell stands for several."""

from collections import Counter
from typing import NamedTuple

from rich.segment import Segment

from ttft_tui.core.fitting import divide_up
from ttft_tui.figures.crowd import Crowd
from ttft_tui.figures.words import ANSWER_IN_LIST, REASONING
from ttft_tui.ui.lines import Line, runs, size
from ttft_tui.ui.palette import Palette


class _Look(NamedTuple):
    """With no `role`, it has the pane's own colour."""

    glyph: str
    words: str
    role: str | None = None


STATES = {
    "answer": _Look(ANSWER_IN_LIST, "streaming"),
    "reasoning": _Look(REASONING, "thinking", role="reasoning"),
    "waiting": _Look("□", "waiting", role="waiting"),
    "late": _Look("▣", "late", role="bad"),
    "idle": _Look("·", "idle", role="lines"),
}
# A legend in words counts these even while there are none.
ALWAYS_COUNTED = ("answer", "waiting")
# A stream's glyph has a space after it, if there is room for that.
SPACED_WIDTH = 2
TIGHT_WIDTH = 1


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
    return max(1, divide_up(streams, width // SPACED_WIDTH))


def legend(states: list[str], width: int, color: int, ink: Palette) -> Line:
    """How many there are of each. Without room for the words, the glyphs must do."""
    counts = Counter(states)
    in_words = {
        state: f"{counts[state]:,} {look.words}"
        for state, look in STATES.items()
        if counts[state] or state in ALWAYS_COUNTED
    }
    line = _labelled(in_words, color, ink)
    if size(line) <= width:
        return line
    in_figures = {state: f"{counts[state]:,}" for state in STATES if counts[state]}
    return _labelled(in_figures, color, ink)


def _labelled(labels: dict[str, str], color: int, ink: Palette) -> Line:
    """Each state's glyph, and then its label."""
    line: Line = []
    for place, (state, label) in enumerate(labels.items(), 1):
        look = STATES[state]
        gap = "" if place == len(labels) else "  "
        line += [Segment(look.glyph, ink(look.role or color)), Segment(f" {label}{gap}", ink("muted"))]
    return line


def cells(states: list[str], width: int, height: int, color: int, ink: Palette) -> list[Line]:
    has_room_for_spaces = len(states) <= width // SPACED_WIDTH * height
    cell_width = SPACED_WIDTH if has_room_for_spaces else TIGHT_WIDTH
    across = width // cell_width
    streams_per_cell = max(1, divide_up(len(states), across * height))
    shown = states[::streams_per_cell]
    drawn = {state: (look.glyph.ljust(cell_width), ink(look.role or color)) for state, look in STATES.items()}
    return [runs(drawn[state] for state in shown[start : start + across]) for start in range(0, len(shown), across)]
