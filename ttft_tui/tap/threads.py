"""Which conversation a call belongs to. One that extends an earlier call's messages joins it."""

import itertools
from collections import OrderedDict
from dataclasses import dataclass
from typing import NamedTuple

from ttft_tui.wire.blocks import Written

# Only so many of the latest calls can be carried on from.
MOST_REMEMBERED = 5000


@dataclass
class Place:
    """A call's place. It is `taken` once another has carried on from it, and `failed` if it did not end well."""

    conversation: int
    round: int
    turn: int = 1
    step: int = 1
    slot: int = 0
    taken: bool = False
    failed: bool = False


class Placing(NamedTuple):
    """`known` is how many of the call's messages an earlier one had."""

    place: Place
    known: int
    is_retry: bool = False


class Threads:
    """The system prompt and the tools play no part, as an application may change them at every call."""

    def __init__(self) -> None:
        self._places: OrderedDict[int, Place] = OrderedDict()
        self._conversations = itertools.count(1)
        self._rounds = itertools.count(1)

    def place(self, request: list[Written]) -> Placing:
        messages = [one.block for one in request if one.is_message]
        starts = [0]
        for block in messages:
            starts.append(hash((starts[-1], block.digest)))
        placing = self._after(starts, [block.kind for block in messages])
        self._places[starts[-1]] = placing.place
        self._places.move_to_end(starts[-1])
        if len(self._places) > MOST_REMEMBERED:
            self._places.popitem(last=False)
        return placing

    def _known_messages(self, starts: list[int]) -> int:
        """The length of the longest start that was the whole of an earlier call."""
        for count in reversed(range(1, len(starts))):
            if starts[count] in self._places:
                return count
        return 0

    def _after(self, starts: list[int], kinds: list[str]) -> Placing:
        """`starts[n]` stands for the first n messages."""
        known = self._known_messages(starts)
        earlier = self._places[starts[known]] if known else None
        added = kinds[known:]
        is_retry = earlier is not None and not added and earlier.failed
        if earlier is None or earlier.taken or not (added or is_retry):
            place = Place(conversation=next(self._conversations), round=next(self._rounds))
            return Placing(place, known if added else 0)
        earlier.taken = True
        begins_a_turn = "user" in added and "tool" not in added
        if begins_a_turn:
            place = Place(earlier.conversation, round=next(self._rounds), turn=earlier.turn + 1, slot=earlier.slot)
            return Placing(place, known)
        place = Place(earlier.conversation, earlier.round, turn=earlier.turn, step=earlier.step + 1, slot=earlier.slot)
        return Placing(place, 0 if is_retry else known, is_retry)
