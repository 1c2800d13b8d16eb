"""Each level's figures as the ladder shows them. They are worked out twice a second, and not for each frame."""

from typing import NamedTuple

from ttft_tui.core.units import SECOND
from ttft_tui.figures import shortfalls
from ttft_tui.figures.crowd import Crowd, Load, Rung
from ttft_tui.figures.shortfalls import Shortfall, Verdict
from ttft_tui.figures.state import Lane
from ttft_tui.figures.stats import Figure

FRESH_FOR_NS = SECOND // 2


class RungFigures(NamedTuple):
    load: Load
    counted: int
    p95: Figure
    tokens_per_s: float | None
    requests_per_s: float | None
    verdict: Verdict | None


def _shortfalls(lane: Lane, crowd: Crowd, load: Load, rung: Rung) -> list[Shortfall]:
    if not crowd.settings.is_search:
        return lane.ledger.shortfalls(rung.cases)
    found = shortfalls.of_level(crowd.levels.get(load.concurrency or 0), lane.ledger.ending)
    return [found] if found else []


class _Kept(NamedTuple):
    """A level's figures, and the shortfalls that they were judged with."""

    figures: RungFigures
    fell_short: list[Shortfall]


class Rungs:
    def __init__(self) -> None:
        self._kept: dict[Load, _Kept] = {}
        self._crowd: Crowd | None = None
        self._fresh_until_ns = 0

    def of(self, lane: Lane, crowd: Crowd, clock_ns: int, at_rest: bool) -> list[RungFigures]:
        """From the lightest load to the heaviest."""
        if crowd is not self._crowd:
            self._crowd = crowd
            self._kept = {}
        is_due = at_rest or clock_ns >= self._fresh_until_ns
        if is_due:
            self._fresh_until_ns = clock_ns + FRESH_FOR_NS
        for load, rung in crowd.rungs.items():
            if is_due or load not in self._kept:
                self._refresh(load, rung, _shortfalls(lane, crowd, load, rung))
        return sorted((kept.figures for kept in self._kept.values()), key=lambda figures: figures.load.size)

    def _refresh(self, load: Load, rung: Rung, fell_short: list[Shortfall]) -> None:
        tally = rung.tally
        kept = self._kept.get(load)
        if kept and kept.figures.counted == len(tally) and kept.fell_short == fell_short:
            return
        figures = RungFigures(
            load=load,
            counted=len(tally),
            p95=tally.sample(tally.budget.metric).percentile(0.95),
            tokens_per_s=rung.flow.output_tokens_per_s,
            requests_per_s=rung.flow.requests_per_s,
            verdict=shortfalls.verdict(tally, fell_short),
        )
        self._kept[load] = _Kept(figures, fell_short)
