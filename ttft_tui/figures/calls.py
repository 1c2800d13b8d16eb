"""An application's calls on one time axis, with the gaps between them. The app and the reports draw these."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ttft_tui.core import events
from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND
from ttft_tui.figures import metrics
from ttft_tui.figures.chunks import starts_answer

# A person may be away for an hour. A longer gap is drawn as this, and labelled with its true length.
LONGEST_GAP_NS = 10 * SECOND
# More than any screen has rows for.
LIVE_CALLS_KEPT = 200


def total_or_end_ns(record: Record) -> int:
    """A call that failed has no total, but took time all the same."""
    total_ns, _ = metrics.wait(record, "total")
    return record.end_ns if total_ns is None else total_ns


@dataclass
class Call:
    """It began at `began_ns` on its source's clock, and `at_ns` on the axis, after `gap_ns` with no call open.

    The first call has no gap, and nor has one that began while another was open. An open one has no `end_ns`.
    Its moments count from its beginning.
    """

    request: int
    target: str
    began_ns: int
    at_ns: int
    gap_ns: int | None = None
    first_token_ns: int | None = None
    first_answer_ns: int | None = None
    end_ns: int | None = None
    failed: bool = False
    connecting_ns: int = 0
    total_ns: int | None = None

    @property
    def gap_starts_ns(self) -> int:
        return self.at_ns if self.gap_ns is None else self.at_ns - min(self.gap_ns, LONGEST_GAP_NS)

    @property
    def times(self) -> list[int | None]:
        """The first token and the total, on the request's own clock as everywhere else."""
        first_token_ns = None if self.first_token_ns is None else self.first_token_ns - self.connecting_ns
        return [first_token_ns, None if self.end_ns is None else self.total_ns]

    def finish(self, record: Record) -> None:
        """A call also waits for its connection, which a request's own clock leaves out."""
        connecting_ns = record.start_ns - record.began_ns
        self.connecting_ns = connecting_ns
        first_token_ns, first_answer_ns, end_ns = metrics.phases(record)
        self.first_token_ns = None if first_token_ns is None else connecting_ns + first_token_ns
        self.first_answer_ns = None if first_answer_ns is None else connecting_ns + first_answer_ns
        self.end_ns = connecting_ns + end_ns
        self.failed = metrics.failed(record)
        self.total_ns = total_or_end_ns(record)

    def as_of(self, now_ns: int) -> "Call":
        """As far as it had got at that instant."""

        def if_passed(moment_ns: int | None) -> int | None:
            return moment_ns if moment_ns is not None and self.began_ns + moment_ns <= now_ns else None

        end_ns = if_passed(self.end_ns)
        return replace(
            self,
            first_token_ns=if_passed(self.first_token_ns),
            first_answer_ns=if_passed(self.first_answer_ns),
            end_ns=end_ns,
            failed=self.failed and end_ns is not None,
        )


class CallLog:
    """The calls in the order that they began. Its axis starts with the first, and long gaps are cut short."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self._cut_ns: int | None = None
        self._quiet_since_ns: int | None = None
        self._open: dict[int, Call] = {}

    @classmethod
    def of(cls, records: Iterable[Record]) -> "CallLog":
        """A whole recording, in which every call has ended."""
        log = cls()
        for record in sorted(records, key=lambda record: record.began_ns):
            log._begin(record.request, record.target, record.began_ns)
            log._end(record)
        return log

    def latest(self, count: int, now_ns: int) -> list[Call]:
        """Those that had begun by that instant."""
        begun = bisect_right(self.calls, now_ns, key=lambda call: call.began_ns)
        return [call.as_of(now_ns) for call in self.calls[max(0, begun - count) : begun]]

    def follow(self, event: events.OfRequest) -> None:
        if isinstance(event, events.Began):
            self._begin(event.request, event.target, event.at_ns)
            del self.calls[:-LIVE_CALLS_KEPT]
        elif event.request not in self._open:
            return
        elif isinstance(event, events.Sent):
            call = self._open[event.request]
            call.connecting_ns = event.at_ns - call.began_ns
        elif isinstance(event, events.Streamed):
            self._hear(event)
        elif isinstance(event, events.Ended):
            self._end(event.record)

    def _begin(self, request: int, target: str, began_ns: int) -> None:
        if self._cut_ns is None:
            self._cut_ns = began_ns
        gap_ns = self._gap_before(began_ns)
        if gap_ns is not None:
            self._cut_ns += max(0, gap_ns - LONGEST_GAP_NS)
        self._open[request] = Call(request, target, began_ns, at_ns=began_ns - self._cut_ns, gap_ns=gap_ns)
        self.calls.append(self._open[request])

    def _gap_before(self, began_ns: int) -> int | None:
        if self._quiet_since_ns is None:
            return None
        overlaps_another = bool(self._open) or began_ns < self._quiet_since_ns
        return None if overlaps_another else began_ns - self._quiet_since_ns

    def _hear(self, event: events.Streamed) -> None:
        call = self._open[event.request]
        at_ns = call.connecting_ns + event.chunk.at_ns
        if call.first_token_ns is None:
            call.first_token_ns = at_ns
        if call.first_answer_ns is None and starts_answer(event.chunk):
            call.first_answer_ns = at_ns

    def _end(self, record: Record) -> None:
        self._open.pop(record.request).finish(record)
        ended_ns = record.start_ns + record.end_ns
        self._quiet_since_ns = ended_ns if self._quiet_since_ns is None else max(self._quiet_since_ns, ended_ns)
