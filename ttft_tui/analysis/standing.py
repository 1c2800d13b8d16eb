"""How the runs behind a group of requests went: what was planned for it, and where they fell short."""

from collections.abc import Iterable
from typing import NamedTuple

from ttft_tui.core.allotment import CaseKey
from ttft_tui.core.record import Level, Record
from ttft_tui.figures import metrics
from ttft_tui.figures.ledger import Ledger
from ttft_tui.figures.shortfalls import FINISHED, Shortfall, of_level
from ttft_tui.recording import planned
from ttft_tui.recording.store import Stored


class Piece(NamedTuple):
    """A group's requests from one part, target and case. `ledger` is that of the target's whole run, if planned."""

    part: Stored
    target: str
    case: CaseKey
    records: list[Record]
    ledger: Ledger | None


def ledgers(part: Stored) -> dict[str, Ledger]:
    """One for each target that had a plan, from all its requests: any slice of a run that fell short does too."""
    found: dict[str, Ledger] = {}
    for allotment in planned.allotments(part):
        for label in allotment.targets:
            if label not in found:
                found[label] = Ledger(planned.ending(part))
            found[label].allot(allotment)
    if found:
        for record in part.turns:
            if record.target in found:
                found[record.target].add(record)
    return found


def _by_run(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """A watch's parts are one run."""
    runs: dict[tuple[object, str], list[Piece]] = {}
    for piece in pieces:
        part = piece.part
        run = part.path.parent if part.info.settings.is_watch else part.path
        runs.setdefault(((part.name, run), piece.target), []).append(piece)
    return list(runs.values())


def _cases(pieces: list[Piece]) -> list[CaseKey]:
    return list(dict.fromkeys(piece.case for piece in pieces))


def level_of(piece: Piece) -> Level | None:
    """The last try of it, if a search saw one to its end."""
    levels = reversed(piece.part.info.levels)
    return next((one for one in levels if (one.target, one.users) == (piece.target, piece.case.concurrency)), None)


def _of_search(pieces: list[Piece]) -> list[Shortfall]:
    measured = [piece for piece in pieces if any(record.round for record in piece.records)]
    found = [of_level(level_of(piece), planned.ending(piece.part)) for piece in measured]
    return list(dict.fromkeys(shortfall for shortfall in found if shortfall))


def _of_one_run(pieces: list[Piece]) -> list[Shortfall]:
    """With no plan there is no whole to fall short of, so only the chosen requests are judged."""
    last = pieces[-1]
    if last.ledger:
        return last.ledger.shortfalls(_cases(pieces))
    if last.part.info.settings.is_search:
        return _of_search(pieces)
    records = (record for piece in pieces for record in piece.records)
    return Ledger(FINISHED, last.part.info.settings.every_ns, records).shortfalls()


def shortfalls(pieces: Iterable[Piece]) -> list[Shortfall]:
    """Where several runs or targets are pooled, each reason says whose it is."""
    runs = _by_run(pieces)
    pools_targets = len({run[0].target for run in runs}) > 1
    pools_recordings = len({run[0].part.name for run in runs}) > 1
    found = []
    for run in runs:
        whose = ""
        if pools_targets:
            whose += f"for {run[0].target} "
        if pools_recordings:
            whose += f"in {run[0].part.name} "
        found += [shortfall._replace(reason=whose + shortfall.reason) for shortfall in _of_one_run(run)]
    return found


def _planned_in_one_run(pieces: list[Piece]) -> int | None:
    ledger = pieces[0].ledger
    if ledger is None:
        return None
    sending = ledger.sending(case for case in _cases(pieces) if case in ledger.planned_cases)
    chosen = sum(not metrics.is_run_up(record) for piece in pieces for record in piece.records)
    is_the_whole_plan = sending.planned > 0 and chosen == sending.sent
    return sending.planned if is_the_whole_plan else None


def planned_requests(pieces: Iterable[Piece]) -> int | None:
    """None if some of these requests had no plan, or they are only a slice of one."""
    total = 0
    for run in _by_run(pieces):
        count = _planned_in_one_run(run)
        if count is None:
            return None
        total += count
    return total
