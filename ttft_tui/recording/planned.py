"""What a recorded run set out to send, and how it ended."""

import itertools
from collections import Counter
from collections.abc import Sequence

from ttft_tui.core.allotment import TYPED, Allotment, CaseKey
from ttft_tui.core.fitting import divide_up
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record
from ttft_tui.figures.ledger import case_of
from ttft_tui.figures.shortfalls import CRASHED, FINISHED, RUNNING
from ttft_tui.recording.store import Stored


def ending(part: Stored) -> str:
    if part.info.ended is not None:
        return part.info.ended
    return RUNNING if part.live else CRASHED


def allotments(part: Stored) -> list[Allotment]:
    """A watch, a tap, a search and an import have none."""
    info = part.info
    settings = info.settings
    if settings.is_watch or settings.tapped or settings.is_search or info.is_imported:
        return []
    return info.planned or _derived(part)


def _cases(settings: Settings, records: list[Record]) -> list[CaseKey]:
    """The settings have every part of a case but the prompts' labels, which only the requests show."""
    lengths: Sequence[int | None] = settings.lengths or [None]
    levels: Sequence[int | None] = settings.concurrency or [None]
    seen = dict.fromkeys(record.prompt_label for record in records if record.length in lengths)
    labels = [label for label in seen if label != TYPED]
    return [CaseKey(*values) for values in itertools.product(lengths, labels, levels, settings.cache, [settings.rate])]


def _derived(part: Stored) -> list[Allotment]:
    """For a recording that does not hold its plan.

    The app may have repeated the run or added a target to it, so `n` alone does not say what was due. A target is
    taken to lack requests only where the recording shows a cause.
    """
    settings = part.info.settings
    records = part.turns
    labels = [target.label for target in part.info.targets]
    sent = Counter((record.target, case_of(record)) for record in records if "warmup" not in record.flags)
    set_back = {record.target for record in records if record.stopped or record.rest_ns}
    timed_out = {record.target for record in records if record.status == "timeout"}
    cut_short = ending(part) != FINISHED

    found = []
    for case in _cases(settings, records):
        most_sent = max((sent[label, case] for label in labels), default=0)
        passes = max(1, divide_up(most_sent, max(1, settings.n)))
        for label in labels:
            if cut_short or label in set_back:
                due = passes * settings.n
            elif label in timed_out:
                due = most_sent
            else:
                due = sent[label, case]
            if due:
                found.append(Allotment(targets=[label], requests=due, **case._asdict()))
    return found
