"""A recording's requests, sorted into the prompts or conversations that they were sent for."""

from typing import NamedTuple

from msgspec.structs import replace

from ttft_tui.analysis.time_spent import ended_ns, retries
from ttft_tui.core.record import Record
from ttft_tui.recording.store import Stored

# The steps of each turn.
Turns = list[list[Record]]
# A tap's models did one job together, so they are one original.
THE_APPLICATION = ""


class Item(NamedTuple):
    """One prompt or conversation at one level of load, with what each target made of it."""

    concurrency: int | None
    by_target: dict[str, Turns]

    @property
    def longest(self) -> Turns:
        """Each target may have had a history of its own. The first that went furthest gives the one to send."""
        return max(self.by_target.values(), key=_how_far)


def _how_far(turns: Turns) -> tuple[int, bool]:
    """How many turns it had, and whether it ended well."""
    last_step = turns[-1][-1]
    return len(turns), last_step.status == "ok"


def _without_retried(steps: list[Record], retried: dict[int, Record]) -> list[Record]:
    """The turn as it would have gone had nothing failed: each retry takes the place of the first try."""
    kept: list[Record] = []
    lost_ns = 0
    for step in steps:
        if step.request in retried:
            lost_ns += retried[step.request].start_ns - step.start_ns
            continue
        flags = [flag for flag in step.flags if flag != "retry"]
        kept.append(replace(step, start_ns=step.start_ns - lost_ns, step=len(kept) + 1, flags=flags, ends_turn=False))
    kept[-1].ends_turn = True
    return kept


def _in_turns(records: list[Record]) -> Turns:
    turns: dict[int | None, list[Record]] = {}
    for record in sorted(records, key=lambda record: record.request):
        turns.setdefault(record.turn, []).append(record)
    return list(turns.values())


def items_of(part: Stored, records: list[Record]) -> list[Item]:
    """In the order that they were sent."""
    is_tapped = part.info.settings.tapped
    found: dict[int, dict[str, list[Record]]] = {}
    for record in sorted(records, key=lambda record: (record.round, record.request)):
        by_target = found.setdefault(record.conversation or record.round, {})
        by_target.setdefault(THE_APPLICATION if is_tapped else record.target, []).append(record)

    places = {target.label: place for place, target in enumerate(part.info.targets)}
    retried = retries(records)
    items = []
    for by_target in found.values():
        labels = sorted(by_target, key=lambda label: places.get(label, 0))
        turns = {label: _in_turns(by_target[label]) for label in labels}
        if is_tapped:
            whole = [_without_retried(steps, retried) for steps in turns[THE_APPLICATION]]
            items.append(Item(concurrency=1, by_target={THE_APPLICATION: whole}))
        else:
            of_first_target = next(iter(by_target.values()))
            items.append(Item(concurrency=of_first_target[0].concurrency, by_target=turns))
    return items


def delay_ns(before: Record, step: Record) -> int:
    """How long the tools or the application took between two steps."""
    connecting_ns = sum(ns for ns in (step.dns_ns, step.connect_ns, step.tls_ns) if ns is not None)
    return max(0, step.start_ns - connecting_ns - ended_ns(before))
