"""One engine's place in a fleet. It turns that engine's numbers and clock into the run's."""

from collections.abc import Iterator

from msgspec.structs import replace

from ttft_tui.core import events
from ttft_tui.core.plan import Share
from ttft_tui.core.record import Record
from ttft_tui.fleet.members import Member


class Seat:
    """In a `race`, every engine has rounds of its own, which take turns in the run's numbering.

    `waiting` is what it last said that it waits for, and `worker` the name that its records get.
    """

    def __init__(self, member: Member, share: Share, race: bool, worker: str | None, numbers: Iterator[int]) -> None:
        self.member = member
        self.share = share
        self.waiting: events.Waiting | None = None
        self.is_idle = False
        self.is_closed = False
        self.last_words = ""
        self._race = race
        self._worker = worker
        self._numbers = numbers
        self._requests: dict[int, tuple[int, int]] = {}
        self._shift_ns = 0
        self._origin_unix_ns = 0

    def open(self, their_origin_ns: int, origin_ns: int, origin_unix_ns: int) -> None:
        self._shift_ns = their_origin_ns - self.member.lead_ns - origin_ns
        self._origin_unix_ns = origin_unix_ns

    def _in_turn(self, number: int) -> int:
        """Round 0 is the warm-ups'."""
        if not self._race or number == 0:
            return number
        return (number - 1) * self.share.count + self.share.index + 1

    def _conversation(self, number: int | None) -> int | None:
        return None if number is None else self._in_turn(number)

    def began(self, event: events.Began) -> events.Began:
        request = next(self._numbers)
        slot = event.slot * self.share.count + self.share.index
        self._requests[event.request] = (request, slot)
        return replace(
            event,
            request=request,
            slot=slot,
            round=self._in_turn(event.round),
            conversation=self._conversation(event.conversation),
            at_ns=event.at_ns + self._shift_ns,
        )

    def moved_on(self, event: events.Sent | events.Streamed | events.Reached | events.Relabelled) -> events.OfRequest:
        request, slot = self._requests[event.request]
        if isinstance(event, events.Sent):
            return events.Sent(event.target, request, event.at_ns + self._shift_ns)
        if isinstance(event, events.Streamed) and slot != 0:  # a pane shows only the text of slot 0
            return events.Reached(event.target, request, event.chunk.kind)
        return replace(event, request=request)

    def adopt(self, record: Record) -> None:
        """Its waits count from its own start, so they stay as that machine's clock measured them."""
        record.request, record.slot = self._requests.pop(record.request)
        record.round = self._in_turn(record.round)
        record.conversation = self._conversation(record.conversation)
        record.began_ns += self._shift_ns
        record.start_ns += self._shift_ns
        record.started_at = self._origin_unix_ns + record.start_ns
        record.worker = self._worker
