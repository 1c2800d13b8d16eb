"""The turns that a pane has shown, kept small for its scrollback."""

from collections import deque
from typing import NamedTuple

from ttft_tui.core.record import Record
from ttft_tui.figures.attempts import ShownTurn
from ttft_tui.figures.chunks import joined, tokens_so_far

# The recording has the rest.
KEPT = 200


class PastTurn(NamedTuple):
    """`number` is its place in its conversation, or else its round. It has no `record` if it was left unfinished."""

    number: int
    warmup: bool
    prompt: str
    thought_tokens: int
    answer: str
    calls: str
    record: Record | None

    @classmethod
    def of(cls, turn: ShownTurn) -> "PastTurn":
        chunks = [chunk for step in turn.steps for chunk in step.chunks]
        return cls(
            number=turn.number or turn.round,
            warmup=turn.warmup,
            prompt=turn.prompt or "",
            thought_tokens=tokens_so_far([chunk for chunk in chunks if chunk.kind == "reasoning"]),
            answer="\n".join(joined(step.chunks, "answer") for step in turn.steps),
            calls="\n".join(joined(step.chunks, "tool") for step in turn.steps),
            record=turn.record,
        )


class Past:
    """A turn keeps its place, counted from the run's first, when older ones are dropped."""

    def __init__(self, most: int = 0) -> None:
        self._turns: deque[PastTurn] = deque(maxlen=most)
        self._end = 0

    @property
    def places(self) -> range:
        return range(self._end - len(self._turns), self._end)

    def at(self, place: int) -> PastTurn:
        return self._turns[place - self._end]

    def keep(self, turns: list[ShownTurn]) -> None:
        if self._turns.maxlen:
            self._turns.extend(map(PastTurn.of, turns))
            self._end += len(turns)
