"""Where an application's time went, in parts that add up to the time from its first call to the end of its last."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ttft_tui.core.record import Record
from ttft_tui.figures import metrics

Part = Literal["connecting", "waiting", "unstreamed", "thinking", "streaming", "retries", "between"]


class _Stretch(NamedTuple):
    start_ns: int
    end_ns: int
    part: Part


def ended_ns(record: Record) -> int:
    return record.start_ns + record.end_ns


def retries(records: list[Record]) -> dict[int, Record]:
    """Each call that was sent again, by its number, with the call that did so."""
    by_place = {(record.conversation, record.turn, record.step): record for record in records}
    found = {}
    for retry in records:
        if "retry" in retry.flags and retry.step:
            failed = by_place.get((retry.conversation, retry.turn, retry.step - 1))
            if failed:
                found[failed.request] = retry
    return found


def _stretches(record: Record, retry: Record | None) -> Iterator[_Stretch]:
    """A call that was retried is lost whole, and so is the pause before the next try."""
    end_ns = ended_ns(record)
    if retry:
        yield _Stretch(record.began_ns, max(end_ns, retry.began_ns), "retries")
        return
    yield _Stretch(record.began_ns, record.start_ns, "connecting")
    if "not_streamed" in record.flags:
        yield _Stretch(record.start_ns, end_ns, "unstreamed")
        return
    first_token_ns, first_answer_ns, _ = metrics.phases(record)
    thinks_from_ns = end_ns if first_token_ns is None else record.start_ns + first_token_ns
    answers_from_ns = end_ns if first_answer_ns is None else record.start_ns + first_answer_ns
    yield _Stretch(record.start_ns, thinks_from_ns, "waiting")
    yield _Stretch(thinks_from_ns, answers_from_ns, "thinking")
    yield _Stretch(answers_from_ns, end_ns, "streaming")


def time_spent(records: list[Record]) -> dict[Part, float]:
    """In nanoseconds. Calls that are open together share each instant equally."""
    retried = retries(records)
    changes: list[tuple[int, int, Part]] = []
    for record in records:
        for stretch in _stretches(record, retried.get(record.request)):
            changes += [(stretch.start_ns, 1, stretch.part), (stretch.end_ns, -1, stretch.part)]
    changes.sort()

    spent: dict[Part, float] = {}
    under_way: Counter[Part] = Counter()
    since_ns = changes[0][0]
    for at_ns, step, changed in changes:
        if at_ns > since_ns:
            sharing: Counter[Part] = +under_way or Counter(["between"])
            for part, count in sharing.items():
                spent[part] = spent.get(part, 0) + (at_ns - since_ns) * count / sharing.total()
        under_way[changed] += step
        since_ns = at_ns
    return spent
