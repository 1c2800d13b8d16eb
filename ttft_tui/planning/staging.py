"""From a run's settings to what the engine is told: its stages, and its policy."""

from collections.abc import Sequence

from ttft_tui.core.options import Settings, in_rounds
from ttft_tui.core.plan import Arriving, Case, Holding, InRounds, Pace, Policy, Probing, Refilling, Stage

# A watch has no end, is there to see a target come back, and counts its cost by the day itself.
WATCH = Policy(endless=True, rolls_journal=True, gives_up_on_targets=False, stops_at_max_cost=False)


def policy(settings: Settings) -> Policy:
    return WATCH if settings.is_watch else Policy()


def _paces(settings: Settings) -> list[Pace]:
    """One for each level of load."""
    if settings.every_ns is not None:
        return [Probing(settings.every_ns)]
    if settings.up_to is not None:
        return [Holding(settings.up_to)]
    if settings.rate:
        caps: Sequence[int | None] = settings.concurrency or [None]
        return [Arriving(rate, most) for rate in settings.all_rates for most in caps]
    return [InRounds() if in_rounds(streams) else Refilling(streams) for streams in settings.concurrency]


def _groups(cases: Sequence[Case]) -> list[list[Case]]:
    """Cases that use the cache run alone: another case between them would push their prefix out."""
    fresh = [case for case in cases if case.cache == "bust"]
    cached = [[case] for case in cases if case.cache != "bust"]
    return [fresh, *cached] if fresh else cached


def stages(settings: Settings, cases: Sequence[Case]) -> list[Stage]:
    compares_caches = len(settings.cache) > 1
    return [
        Stage(group, pace, prime=compares_caches and group[0].cache != "bust")
        for pace in _paces(settings)
        for group in _groups(cases)
    ]
