"""A request as a bar on a time axis: waiting, then reasoning, then answer."""

from rich.segment import Segment

from ttft_tui.figures.words import ANSWER, REASONING, WAITING
from ttft_tui.ui.lines import Line
from ttft_tui.ui.palette import Palette


def legend(ink: Palette) -> Line:
    return [
        Segment(f"{WAITING} waiting  ", ink("waiting")),
        Segment(f"{REASONING} reasoning  ", ink("reasoning")),
        Segment(f"{ANSWER} answer", ink("muted")),
    ]


def waterfall(
    marks: tuple[int | None, int | None, int],
    span_ns: float,
    width: int,
    color: int,
    ink: Palette,
    failed: bool = False,
    raised: bool = False,
    solid: str = ANSWER,
) -> Line:
    """`marks` are the first token, the first answer and the end. A phase that happened gets a cell."""
    first_token_ns, first_answer_ns, end_ns = marks
    cross = "✗" if failed else ""
    room = width - len(cross)

    def start_of_phase(ns: int) -> int:
        return min(round(ns / span_ns * width), room - 1)

    end = min(round(end_ns / span_ns * width), room)
    waiting_until = end if first_token_ns is None else start_of_phase(first_token_ns)
    answer_cells = 0
    if first_answer_ns is not None:
        reasoning_until = start_of_phase(first_answer_ns)
        answer_cells = max(1, end - reasoning_until)
    elif first_token_ns is not None:
        reasoning_until = max(end, waiting_until + 1)
    else:
        reasoning_until = waiting_until
    return [
        Segment(WAITING * waiting_until, ink("waiting", raised=raised)),
        Segment(REASONING * (reasoning_until - waiting_until), ink("reasoning", raised=raised)),
        Segment(solid * answer_cells, ink(color, raised=raised)),
        Segment(cross, ink("bad", raised=raised)),
    ]
