"""The watch's detector beside a fixed threshold and a rolling p95, on the same seeded, simulated probes."""

import argparse
import math
import random
import statistics
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from benchmarks.common import table
from ttft_tui.core.units import SECOND
from ttft_tui.drift.detector import Detector, Probe
from ttft_tui.drift.thresholds import LEARN
from ttft_tui.sim.profile import DEMOS, Profile, parse

# In probes, at one a minute.
HOUR = 60
DAY = 24 * HOUR
PROFILES = {name: parse(name) for name in DEMOS["audit"].models}
SEEDS_PER_PROFILE = 1000

# The wait swings by this share over each day.
DAILY_SWING = 0.2
# It also wanders by about this share, and each minute keeps most of the last one's wander.
WANDER = 0.05
WANDER_KEPT = 0.98
FAILURE_SHARE = 0.005
STALL_SHARE = 0.005
SHORTEST_STALL_FACTOR = 10
LONGEST_STALL_FACTOR = 130
# A budget allows the second of these.
MISSED_SHARES = (0.02, 0.05, 0.1, 0.2, 0.5, 1)

# It is given each wait, or None for a failure, and says whether that raises an alarm.
Alarm = Callable[[int | None], bool]
Method = Callable[[], Alarm]


def probes(profile: Profile, chance: random.Random) -> Iterator[float | None]:
    """A probe a minute: a skewed spread with the profile's median and p90, stalls, failures and a daily swing."""
    minute = chance.randrange(DAY)
    wander = 0.0
    wander_step = WANDER * math.sqrt(1 - WANDER_KEPT**2)
    while True:
        minute += 1
        wander = WANDER_KEPT * wander + chance.gauss(0, wander_step)
        deviations = chance.gauss(0, 1)
        # As in real waits, the quick side is about half as wide as the slow one.
        spread = profile.spread if deviations > 0 else profile.spread / 2
        wait = profile.ttft * math.exp(deviations * spread + wander)
        wait *= 1 + DAILY_SWING * math.sin(2 * math.pi * minute / DAY)
        luck = chance.random()
        if luck < FAILURE_SHARE:
            yield None
        elif luck < FAILURE_SHARE + STALL_SHARE:
            yield wait * chance.uniform(SHORTEST_STALL_FACTOR, LONGEST_STALL_FACTOR)
        else:
            yield wait


def ours() -> Alarm:
    detector = Detector()

    def alarm(wait: int | None) -> bool:
        episode = detector.observe(Probe(detector.learned, wait))
        return episode is not None and episode.until is None

    return alarm


def _on_rising(condition: Callable[[float, float], bool]) -> Alarm:
    """Learns the same first probes as ours, then alarms whenever the condition becomes true."""
    learned: list[float] = []
    p95 = 0.0
    active = False

    def alarm(wait: int | None) -> bool:
        nonlocal active, p95
        if wait is None:
            return False
        if len(learned) < LEARN:
            learned.append(wait)
            p95 = sorted(learned)[int(0.95 * len(learned))]
            condition(wait, math.inf)  # it fills its own window meanwhile
            return False
        was_active = active
        active = condition(wait, p95)
        return active and not was_active

    return alarm


def fixed() -> Alarm:
    """Three probes in a row over the learned p95."""
    latest: deque[float] = deque(maxlen=3)

    def over(wait: float, p95: float) -> bool:
        latest.append(wait)
        return min(latest) > p95

    return _on_rising(over)


def rolling() -> Alarm:
    """The p95 of the last hour, over 1.5 times the learned one."""
    window: deque[float] = deque()
    ordered: list[float] = []

    def over(wait: float, p95: float) -> bool:
        window.append(wait)
        insort(ordered, wait)
        if len(window) > HOUR:
            del ordered[bisect_left(ordered, window.popleft())]
        hourly_p95 = ordered[int(0.95 * (len(ordered) - 1))]
        return hourly_p95 > 1.5 * p95

    return _on_rising(over)


METHODS = {"ttft-tui": ours, "3 in a row over the p95": fixed, "rolling p95 over 1.5x": rolling}


def _in_whole_ns(wait: float | None, factor: float = 1) -> int | None:
    return None if wait is None else round(wait * factor)


def false_alarms(method: Method, profile: Profile, seed: int, days: int = 30) -> int:
    alarm = method()
    alarms = 0
    for wait in islice(probes(profile, random.Random(seed)), days * DAY):
        if alarm(_in_whole_ns(wait)):
            alarms += 1
    return alarms


def delay(method: Method, profile: Profile, seed: int, factor: Callable[[int], float], most: int) -> float:
    """Probes from the start of a change to its alarm, after one to three quiet days."""
    alarm = method()
    chance = random.Random(seed)
    stream = probes(profile, chance)
    quiet_probes = chance.randrange(DAY + 100, 3 * DAY)
    for wait in islice(stream, quiet_probes):
        alarm(_in_whole_ns(wait))
    for count, wait in enumerate(islice(stream, most), 1):
        if alarm(_in_whole_ns(wait, factor(count))):
            return count
    return math.inf


def doubling(_: int) -> float:
    return 2


def climb(count: int) -> float:
    """To double over twelve hours, and then stay there."""
    return 2 ** min(1, count / (12 * HOUR))


def _limit_missed_by(share: float, profile: Profile) -> float:
    waits = [wait for wait in islice(probes(profile, random.Random(0)), 10 * DAY) if wait is not None]
    return sorted(waits)[int((1 - share) * len(waits))]


def budget_alerts(profile: Profile, seed: int, share: float, days: int = 30) -> list[int]:
    """Probes until each alert, for a budget that this share of the answers misses once the normal is learned.

    The waits that the detector sees do not change, as when only the streaming slows.
    """
    limit = _limit_missed_by(share, profile) if share < 1 else 0
    detector = Detector()
    alerts = []
    for count, wait in enumerate(islice(probes(profile, random.Random(seed)), LEARN + days * DAY), 1 - LEARN):
        missed = count > 0 and wait is not None and wait > limit
        episode = detector.observe(Probe(count, _in_whole_ns(wait), missed))
        if episode and episode.kind == "budget" and episode.until is None:
            alerts.append(count)
    return alerts


def _budget_row(share: float, months: int) -> list[str]:
    runs = [
        budget_alerts(profile, SEEDS_PER_PROFILE * place + month, share)
        for place, profile in enumerate(PROFILES.values(), 1)
        for month in range(months)
    ]
    first = statistics.median(alerts[0] if alerts else math.inf for alerts in runs)
    return [f"{share:.0%}", f"{statistics.mean(map(len, runs)):.2f}", f"{first:,g}" if first < math.inf else "none"]


class Job(NamedTuple):
    method: str
    profile: str
    months: int


@dataclass
class Outcome:
    false_alarms: list[int]
    doubling_delays: list[float]
    climb_delays: list[float]


def _measure(job: Job) -> Outcome:
    method = METHODS[job.method]
    profile = PROFILES[job.profile]
    first_seed = SEEDS_PER_PROFILE * (1 + list(PROFILES).index(job.profile))

    def seeds(per_month: int) -> range:
        return range(first_seed, first_seed + per_month * job.months)

    return Outcome(
        false_alarms=[false_alarms(method, profile, seed) for seed in seeds(per_month=1)],
        doubling_delays=[delay(method, profile, seed, doubling, most=DAY) for seed in seeds(per_month=4)],
        climb_delays=[delay(method, profile, seed, climb, most=2 * DAY) for seed in seeds(per_month=2)],
    )


def _row(title: str, outcomes: list[Outcome]) -> list[str]:
    alarms = [count for outcome in outcomes for count in outcome.false_alarms]
    doublings = [count for outcome in outcomes for count in outcome.doubling_delays]
    climbs = [count for outcome in outcomes for count in outcome.climb_delays]
    doubling_p90 = sorted(doublings)[int(0.9 * len(doublings))]
    climbs_caught = sum(map(math.isfinite, climbs)) / len(climbs)
    return [
        title,
        f"{statistics.mean(alarms):.2f}",
        f"{statistics.median(doublings):g}",
        f"{doubling_p90:g}",
        f"{climbs_caught:.0%}",
        f"{statistics.median(climbs) / HOUR:.1f} h",
    ]


def main(months: int = 6) -> None:
    jobs = [Job(method, name, months) for method in METHODS for name in PROFILES]
    with ProcessPoolExecutor() as pool:
        outcomes = dict(zip(jobs, pool.map(_measure, jobs), strict=True))
    rows = [_row(method, [outcomes[job] for job in jobs if job.method == method]) for method in METHODS]
    for name, profile in PROFILES.items():
        title = f"ttft-tui, p90 {profile.p90 / profile.ttft:.2f}x a median of {profile.ttft / SECOND:.2f} s"
        rows.append(_row(title, [outcomes[Job("ttft-tui", name, months)]]))
    titles = (
        "Simulated",
        "False alarms in 30 days",
        "Probes to catch a doubling, median",
        "The same, p90",
        "Slow climbs caught",
        "Time to catch a climb, median",
    )
    table(titles, rows)
    budget_titles = "Simulated answers that miss", "Alerts in 30 days", "Median probes to the first"
    table(budget_titles, [_budget_row(share, months) for share in MISSED_SHARES])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=6, help="per profile")
    main(parser.parse_args().months)
