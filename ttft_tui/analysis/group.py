"""The requests or turns that make one row of a summary."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ttft_tui.analysis import standing
from ttft_tui.analysis.standing import Piece
from ttft_tui.core.budget import Budget
from ttft_tui.core.record import FLAGS, Record
from ttft_tui.figures import shortfalls
from ttft_tui.figures.flow import Flow
from ttft_tui.figures.metrics import counts, is_our_fault
from ttft_tui.figures.shortfalls import Shortfall, Verdict
from ttft_tui.figures.tally import Tally


class Turn(NamedTuple):
    whole: Record
    steps: list[Record]

    @property
    def number(self) -> int:
        assert self.whole.turn, "a turn of a conversation has a number"
        return self.whole.turn


@dataclass(eq=False)
class Group:
    """`key` has each identity column's value, or None where the group's requests differ in it.

    In conversations, each of its `records` is a whole turn.
    A case that was planned but never reached has a group too, with no records.
    """

    key: dict[str, Any]
    budget: Budget
    records: list[Record]
    name: str = ""
    pieces: list[Piece] = field(default_factory=list)

    @property
    def target(self) -> str:
        return str(self.key["target"] or self.key["model"])

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.budget, self.records)

    @cached_property
    def flow(self) -> Flow:
        """It is empty for requests that we did not pace: a tap's, a watch's, an import's or an original's."""
        flow = Flow(self.budget, has_lulls=False)
        by_run: dict[int, list[Piece]] = {}
        for piece in [] if self.is_original else self.pieces:
            by_run.setdefault(id(piece.part), []).append(piece)
        for pieces in by_run.values():
            settings = pieces[0].part.info.settings
            if (settings.is_load or settings.concurrency) and not settings.is_watch:
                records = [record for piece in pieces for record in piece.records]
                records.sort(key=lambda record: record.start_ns + record.end_ns)
                flow.include(Flow(self.budget, settings.has_lulls, records))
        return flow

    @cached_property
    def counted(self) -> list[Record]:
        return [record for record in self.records if counts(record)]

    @cached_property
    def has_conversations(self) -> bool:
        return any(record.conversation is not None for record in self.records)

    @property
    def is_under_load(self) -> bool:
        """Whether its requests may have queued behind each other."""
        has_a_rate = any(piece.part.info.settings.rate for piece in self.pieces)
        return has_a_rate or any((record.concurrency or 1) > 1 for record in self.records)

    @cached_property
    def turns_with_calls(self) -> int:
        return sum(
            any(step.request in piece.part.calling_tools for step in piece.part.steps_of(turn))
            for piece in self.pieces
            for turn in piece.records
        )

    @property
    def has_users(self) -> bool:
        """With pauses, a level of load counts people. Without, it counts requests that are always open."""
        return any(piece.part.info.settings.has_pauses for piece in self.pieces)

    @property
    def is_original(self) -> bool:
        """Whether a rerun copied it from another recording, and did not measure it."""
        return bool(self.records) and "original" in self.records[0].flags

    @property
    def was_raced(self) -> bool:
        """Whether it got what its neighbours did, when they did. An application gives each model its own work."""
        return not self.is_original and not any(piece.part.info.settings.tapped for piece in self.pieces)

    @property
    def unit(self) -> str:
        return "turn" if self.has_conversations else "request"

    @cached_property
    def conversations(self) -> list[list[Turn]]:
        """Each one's turns that count, in order."""
        found: dict[tuple[Path, str, int], list[Turn]] = {}
        for piece in self.pieces:
            for record in piece.records:
                if record.conversation is not None and counts(record):
                    key = (piece.part.path, record.target, record.conversation)
                    found.setdefault(key, []).append(Turn(record, piece.part.steps_of(record)))
        return [sorted(turns, key=lambda turn: turn.number) for turns in found.values()]

    @property
    def unreached(self) -> int | None:
        """The turns that were to follow one that failed."""
        if not self.has_conversations:
            return None
        return sum(record.turns_unreached for record in self.records if record.turns_unreached)

    @cached_property
    def shortfalls(self) -> list[Shortfall]:
        if found := standing.shortfalls(self.pieces):
            return found
        abandoned = shortfalls.of_abandoned(self.tally, self.records)
        return [abandoned] if abandoned else []

    @cached_property
    def verdict(self) -> Verdict | None:
        return shortfalls.verdict(self.tally, self.shortfalls)

    @property
    def planned(self) -> int | None:
        return standing.planned_requests(self.pieces)

    @property
    def flags(self) -> list[str]:
        """Those of the requests that count or that we spoiled. If there is none, those of the rest."""
        spoiled = [record for record in self.records if is_our_fault(record)]
        records = [*self.counted, *spoiled] or self.records
        found = {flag for record in records for flag in record.flags}
        return [flag for flag in FLAGS if flag in found and flag not in ("warmup", "ramp")]

    @property
    def cost_usd(self) -> float | None:
        """Warm-ups are in it: they are paid for too."""
        costs = [record.cost_usd for record in self.records if record.cost_usd is not None]
        return sum(costs) if costs else None

    def pool(self, other: "Group") -> None:
        """Takes in later requests, and their budget."""
        self.key = {name: value if value == other.key[name] else None for name, value in self.key.items()}
        self.budget = other.budget
        self.records += other.records
        self.pieces += other.pieces
