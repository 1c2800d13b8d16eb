"""Seeded, simulated waits that drift, as recordings in memory."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist
from typing import Any

from scipy.optimize import brentq

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record, RunInfo, Target
from ttft_tui.core.units import MS, SECOND
from ttft_tui.recording.store import Stored

USUAL_NS = 500 * MS
BETWEEN_REQUESTS_NS = 3 * SECOND
STARTED_AT = 1_780_000_000 * SECOND
SPELL_LOG = math.log(2)
SPELL_REQUESTS = 20


@dataclass(frozen=True)
class Process:
    """The logarithm of a wait, around that of the usual one.

    Its standard deviation is `spread`. A `drifting` share of the variance is a level that keeps `kept` of itself from
    each request to the next. An `in_spells` share of the time is twice as slow, in spells of random length.
    """

    name: str
    spread: float = 0.45
    drifting: float = 0.0
    kept: float = 0.95
    in_spells: float = 0.0

    def logs(self, chance: random.Random) -> Iterator[float]:
        spell_ends = 1 / SPELL_REQUESTS
        spell_begins = spell_ends * self.in_spells / (1 - self.in_spells)
        level = chance.gauss()
        is_slow = chance.random() < self.in_spells
        while True:
            noise = math.sqrt(self.drifting) * level + math.sqrt(1 - self.drifting) * chance.gauss()
            yield self.spread * noise + (SPELL_LOG if is_slow else 0)
            level = self.kept * level + math.sqrt(1 - self.kept**2) * chance.gauss()
            if chance.random() < (spell_ends if is_slow else spell_begins):
                is_slow = not is_slow

    def waits(self, chance: random.Random, count: int, times: float = 1) -> list[float]:
        logs = self.logs(chance)
        return [times * USUAL_NS * math.exp(next(logs)) for _ in range(count)]

    def percentile(self, share: float) -> float:
        """The true one, of a run that never ends."""
        usual = NormalDist(0, self.spread)
        slow = NormalDist(SPELL_LOG, self.spread)

        def excess(log: float) -> float:
            return (1 - self.in_spells) * usual.cdf(log) + self.in_spells * slow.cdf(log) - share

        return USUAL_NS * math.exp(brentq(excess, -10, 10))


STEADY = Process("Steady")
QUARTER = Process("A quarter drifts", drifting=0.25)
HALF = Process("Half drifts", drifting=0.5)
SPELLS = Process("Slow spells", spread=0.3, in_spells=0.1)
# The method's constants were not chosen for these.
BRIEF = Process("Brief drift", drifting=0.5, kept=0.7)
SLOW = Process("Slow drift", drifting=0.5, kept=0.99)
MOST = Process("Nine tenths drift", drifting=0.9)


def request(wait_ns: float, number: int, target: str = "a", **case: Any) -> Record:
    start_ns = number * BETWEEN_REQUESTS_NS
    return Record(
        request=number,
        round=number,
        target=target,
        model=target,
        started_at=STARTED_AT + start_ns,
        began_ns=start_ns,
        start_ns=start_ns,
        first_token_ns=round(wait_ns),
        first_token_kind="answer",
        first_answer_ns=round(wait_ns),
        last_token_ns=round(wait_ns),
        end_ns=round(wait_ns),
        **case,
    )


def requests(waits_ns: list[float], target: str = "a", **case: Any) -> list[Record]:
    return [request(wait_ns, number, target, **case) for number, wait_ns in enumerate(waits_ns, 1)]


def run(records: list[Record], **settings: Any) -> Dataset:
    targets = [Target(label=label, model=label) for label in dict.fromkeys(record.target for record in records)]
    info = RunInfo(started_at=STARTED_AT, settings=Settings(**settings), targets=targets, ended="finished")
    part = Stored(Path("run"), info, None)
    part.records = records
    part.calling_tools = set()
    part.requests.blocks = {}
    return Dataset([part])
