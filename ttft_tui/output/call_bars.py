"""Calls as bars on one time axis, in cells, for the app and the terminal."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ttft_tui.core.units import MS, show_duration
from ttft_tui.figures.calls import Call
from ttft_tui.figures.words import ANSWER_IN_LIST, GAP, REASONING, WAITING

Phase = Literal["gap", "waiting", "reasoning", "answer", "failed"]
Run = tuple[str, Phase]

GLYPHS: dict[Phase, str] = {"gap": GAP, "waiting": WAITING, "reasoning": REASONING, "answer": ANSWER_IN_LIST}
LEGEND: list[Run] = [
    (f"{GAP} between calls  ", "gap"),
    (f"{WAITING} waiting  ", "waiting"),
    (f"{REASONING} thinking  ", "reasoning"),
    (f"{ANSWER_IN_LIST} streaming", "answer"),
]
SHORTEST_SPAN_NS = 100 * MS


def stretches(call: Call, now_ns: int = 0) -> dict[Phase, tuple[int, int]]:
    """Where each phase lies on the axis. An open call reaches to `now_ns`, on its source's clock."""
    length_ns = max(0, now_ns - call.began_ns) if call.end_ns is None else call.end_ns
    first_token_ns = length_ns if call.first_token_ns is None else call.first_token_ns
    first_answer_ns = length_ns if call.first_answer_ns is None else call.first_answer_ns
    found: dict[Phase, tuple[int, int]] = {
        "gap": (call.gap_starts_ns, call.at_ns),
        "waiting": (call.at_ns, call.at_ns + first_token_ns),
    }
    if first_answer_ns > first_token_ns:
        found["reasoning"] = (call.at_ns + first_token_ns, call.at_ns + first_answer_ns)
    if call.first_answer_ns is not None:
        found["answer"] = (call.at_ns + first_answer_ns, call.at_ns + length_ns)
    return found


class Window(NamedTuple):
    """A part of the axis."""

    start_ns: int
    span_ns: float

    @classmethod
    def around(cls, calls: Sequence[Call], now_ns: int = 0) -> "Window":
        start_ns = min(call.gap_starts_ns for call in calls)
        end_ns = max(end_ns for call in calls for _, end_ns in stretches(call, now_ns).values())
        return cls(start_ns, max(SHORTEST_SPAN_NS, end_ns - start_ns))

    def share(self, at_ns: int) -> float:
        return (at_ns - self.start_ns) / self.span_ns

    def bar(self, call: Call, width: int, now_ns: int = 0) -> list[Run]:
        """A reply gets a cell however short it was, and so does a failure."""
        room = width - 1
        cell = min(round(self.share(call.gap_starts_ns) * room), room)
        runs: list[Run] = [(" " * cell, "gap")]
        for phase, (_, end_ns) in stretches(call, now_ns).items():
            cells = max(0, min(round(self.share(end_ns) * room), room) - cell)
            runs.append((GLYPHS[phase] * (max(1, cells) if phase == "answer" else cells), phase))
            cell += cells
        if call.failed:
            runs = [run for run in runs if run[1] != "answer" or cell < room]
            runs.append(("✗", "failed"))
        return runs


def show_gap(call: Call) -> str:
    return "" if call.gap_ns is None else show_duration(call.gap_ns)


def show_times(call: Call) -> list[str]:
    """The gap, the first token and the total. What an open call has yet to reach is blank."""
    missing = "" if call.end_ns is None else show_duration(None)
    return [show_gap(call), *(missing if ns is None else show_duration(ns) for ns in call.times)]
