"""A turn's steps as one record, so that every rule for a request holds for a turn too."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from ttft_tui.core.record import Record, in_usual_order
from ttft_tui.figures.catalog import WAITS

# A turn has the sum of its steps' values. In all else that is not a wait, it is described by its first or last step.
SUMMED = ("output_tokens", "reasoning_tokens", "cost_usd")
OF_THE_LAST = (
    "status",
    "http_status",
    "error",
    "rest_ns",
    "stopped",
    "tpot_ns",
    "finish_reason",
    "ends_turn",
    "turns_unreached",
)

TurnKey = tuple[str, int, int | None]


def _measured(steps: list[Record], name: str) -> list[Any]:
    values = [getattr(step, name) for step in steps]
    return [value for value in values if value is not None]


def _wait_ns(steps: list[Record], name: str) -> int | None:
    """When the first of these steps that got to that moment did, from the start of the turn."""
    for step in steps:
        wait_ns: int | None = getattr(step, name)
        if wait_ns is not None:
            return step.start_ns + wait_ns
    return None


def _waits(steps: list[Record]) -> dict[str, int | None]:
    start_ns = steps[0].start_ns
    waits = {}
    for figure in WAITS.values():
        describes_the_end = figure.only_if_ok
        at_ns = _wait_ns(steps[-1:] if describes_the_end else steps, figure.field)
        waits[figure.field] = None if at_ns is None else at_ns - start_ns
    return waits


def _reader_wait_ns(steps: list[Record], first_answer_ns: int | None) -> int | None:
    """The wait for the first answer, and then each time that a reader caught up with a reply."""
    if first_answer_ns is None:
        return None
    waited_ns = first_answer_ns
    for step in steps:
        if step.reader_wait_ns is not None and step.first_answer_ns is not None:
            waited_ns += step.reader_wait_ns - step.first_answer_ns
    return waited_ns


def between_ns(steps: list[Record]) -> int:
    """The time in a turn with no request open, which went on tools or in the application."""
    gaps = [later.start_ns - (earlier.start_ns + earlier.end_ns) for earlier, later in pairwise(steps)]
    return sum(max(0, gap) for gap in gaps)


def is_over_with(record: Record) -> bool:
    """Whether this request ends its turn. One that is in no conversation is a turn by itself."""
    return record.ends_turn or record.conversation is None


def turn_key(record: Record) -> TurnKey:
    """What the steps of one turn share, within a run."""
    if record.conversation is None:
        return record.target, record.request, None
    return record.target, record.conversation, record.turn


def whole_turn(steps: list[Record]) -> Record:
    """It keeps its first request's number and prompt size, and its `step` is how many steps it took.

    A turn that was left between two steps, as when the run is stopped there, is cancelled.
    """
    first = steps[0]
    last = steps[-1]
    if len(steps) == 1 and is_over_with(last):
        return first
    values: dict[str, Any] = _waits(steps)
    values |= {name: getattr(last, name) for name in OF_THE_LAST}
    for name in SUMMED:
        measured = _measured(steps, name)
        values[name] = sum(measured) if measured else None
    if not last.ends_turn:
        values |= {"status": "cancelled", "ends_turn": True}
    flags = {flag for step in steps for flag in step.flags}
    return replace(
        first,
        **values,
        step=len(steps),
        end_ns=last.start_ns + last.end_ns - first.start_ns,
        longest_gap_ns=max(_measured(steps, "longest_gap_ns"), default=None),
        reader_wait_ns=_reader_wait_ns(steps, values["first_answer_ns"]),
        unusable=next(iter(_measured(steps, "unusable")), None),
        flags=in_usual_order(flags),
        chunks=[],
    )


class TurnGatherer:
    """Takes one run's requests as they end."""

    def __init__(self) -> None:
        self._open: dict[TurnKey, list[Record]] = {}

    def finished_by(self, record: Record) -> Record | None:
        """The whole turn that this request ends, if it ends one."""
        if record.conversation is None:
            return record
        key = turn_key(record)
        self._open.setdefault(key, []).append(record)
        return whole_turn(self._open.pop(key)) if record.ends_turn else None

    @property
    def unfinished(self) -> list[Record]:
        return [whole_turn(steps) for steps in self._open.values()]


def whole_turns(records: Iterable[Record]) -> list[Record]:
    """One run's requests, in the order that they ended, as a record for each turn."""
    gatherer = TurnGatherer()
    finished = [turn for record in records if (turn := gatherer.finished_by(record))]
    return finished + gatherer.unfinished


def steps_by_turn(records: Iterable[Record]) -> dict[TurnKey, list[Record]]:
    """Of the requests that are in a conversation."""
    steps: dict[TurnKey, list[Record]] = {}
    for record in records:
        if record.conversation is not None:
            steps.setdefault(turn_key(record), []).append(record)
    return steps


def end_last_steps(records: list[Record]) -> None:
    """A tap cannot know at the time whether an application will go on after a tool call or a failure."""
    for steps in steps_by_turn(records).values():
        for step in steps:
            step.ends_turn = step is steps[-1]
