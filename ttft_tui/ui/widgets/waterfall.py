"""A request as a bar on a time axis: waiting, then reasoning, then answer."""

from rich.segment import Segment

from ttft_tui.ui.lines import Line
from ttft_tui.ui.palette import Palette

WAITING, REASONING, ANSWER = "·", "░", "█"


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
    first, answer, end = marks

    def cell(ns: int) -> int:
        return min(width - failed, round(ns / span_ns * width))

    stop = cell(end)
    thinks_from = stop if first is None else min(cell(first), width - failed - 1)
    answers_from = (
        max(stop, thinks_from + (first is not None)) if answer is None else min(cell(answer), width - failed - 1)
    )
    return [
        Segment(WAITING * thinks_from, ink("waiting", raised=raised)),
        Segment(REASONING * (answers_from - thinks_from), ink("reasoning", raised=raised)),
        Segment(solid * (0 if answer is None else max(1, stop - answers_from)), ink(color, raised=raised)),
        Segment("✗" * failed, ink("bad", raised=raised)),
    ]
