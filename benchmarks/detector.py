"""The watch's detector beside a fixed threshold and a rolling p95, on the same seeded, simulated probes."""

import argparse
import math
import random
import statistics
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice

from benchmarks.common import table
from ttft_tui.core.units import SECOND
from ttft_tui.drift.detector import LEARN, Detector, Probe
from ttft_tui.sim.profile import DEMOS, Z_OF_P90, Profile, parse

DAY = 1440
PROFILES = {name: parse(name) for name in DEMOS["audit"].models}
SWING, WANDER, STALLS, FAILURES = 0.2, 0.05, 0.005, 0.005
Alarm = Callable[[int | None], bool]


def probes(profile: Profile, chance: random.Random) -> Iterator[float | None]:
    """A probe a minute: a skewed spread with the profile's median and p90, stalls, failures and a daily swing."""
    upper = math.log(profile.p90 / profile.ttft) / Z_OF_P90
    minute, wander = chance.randrange(DAY), 0.0
    while True:
        minute += 1
        wander = 0.98 * wander + chance.gauss(0, WANDER * math.sqrt(1 - 0.98**2))
        z = chance.gauss(0, 1)
        # As in real waits, the quick side is about half as wide as the slow one.
        wait = profile.ttft * math.exp(z * (upper if z > 0 else upper / 2) + wander)
        wait *= 1 + SWING * math.sin(2 * math.pi * minute / DAY)
        luck = chance.random()
        yield None if luck < FAILURES else wait * chance.uniform(10, 130) if luck < FAILURES + STALLS else wait


def ours() -> Alarm:
    detector = Detector()

    def alarm(wait: int | None) -> bool:
        episode = detector.observe(Probe(detector.learned, wait))
        return episode is not None and episode.until is None

    return alarm


def _on_rising(condition: Callable[[float, float], bool]) -> Alarm:
    """Learns the same first probes as ours, then alarms whenever the condition becomes true."""
    learned: list[float] = []
    active, p95 = False, 0.0

    def alarm(wait: int | None) -> bool:
        nonlocal active, p95
        if wait is None:
            return False
        if len(learned) < LEARN:
            learned.append(wait)
            p95 = sorted(learned)[int(0.95 * len(learned))]
            condition(wait, math.inf)
            return False
        before, active = active, condition(wait, p95)
        return active and not before

    return alarm


def fixed() -> Alarm:
    """Three probes in a row over the learned p95."""
    last: deque[float] = deque(maxlen=3)
    return _on_rising(lambda wait, p95: last.append(wait) or min(last) > p95)


def rolling() -> Alarm:
    """The p95 of the last hour, over 1.5 times the learned one."""
    window: deque[float] = deque()
    ordered: list[float] = []

    def over(wait: float, p95: float) -> bool:
        window.append(wait)
        insort(ordered, wait)
        if len(window) > 60:
            del ordered[bisect_left(ordered, window.popleft())]
        return ordered[int(0.95 * (len(ordered) - 1))] > 1.5 * p95

    return _on_rising(over)


METHODS = {"ttft-tui": ours, "3 in a row over the p95": fixed, "rolling p95 over 1.5x": rolling}


def false_alarms(method: Callable[[], Alarm], profile: Profile, seed: int, days: int = 30) -> int:
    alarm = method()
    return sum(alarm(wait and round(wait)) for wait in islice(probes(profile, random.Random(seed)), days * DAY))


def delay(method: Callable[[], Alarm], profile: Profile, seed: int, factor: Callable[[int], float], most: int) -> float:
    """Probes from the start of a change to its alarm, after one to three quiet days."""
    alarm, chance = method(), random.Random(seed)
    stream = probes(profile, chance)
    for wait in islice(stream, chance.randrange(DAY + 100, 3 * DAY)):
        alarm(wait and round(wait))
    after = enumerate(islice(stream, most), 1)
    return next((count for count, wait in after if alarm(wait and round(wait * factor(count)))), math.inf)


def doubling(_: int) -> float:
    return 2


def climb(count: int) -> float:
    """To double over twelve hours, and then stay there."""
    return 2 ** min(1, count / 720)


def _measure(job: tuple[str, str, int]) -> tuple[list[int], list[float], list[float]]:
    method, profile, months = METHODS[job[0]], PROFILES[job[1]], job[2]
    first = 1000 * (1 + list(PROFILES).index(job[1]))
    return (
        [false_alarms(method, profile, first + seed) for seed in range(months)],
        [delay(method, profile, first + seed, doubling, DAY) for seed in range(4 * months)],
        [delay(method, profile, first + seed, climb, 2 * DAY) for seed in range(2 * months)],
    )


def main(months: int = 6) -> None:
    jobs = [(method, name, months) for method in METHODS for name in PROFILES]
    with ProcessPoolExecutor() as pool:
        results = dict(zip(jobs, pool.map(_measure, jobs), strict=True))

    def row(title: str, found: list[tuple[list[int], list[float], list[float]]]) -> list[str]:
        alarms, steps, climbs = ([value for result in found for value in result[part]] for part in range(3))
        caught = sum(map(math.isfinite, climbs)) / len(climbs)
        ninth = sorted(steps)[int(0.9 * len(steps))]
        return [
            title,
            f"{statistics.mean(alarms):.2f}",
            f"{statistics.median(steps):g}",
            f"{ninth:g}",
            f"{caught:.0%}",
            f"{statistics.median(climbs) / 60:.1f} h",
        ]

    rows = [row(method, [results[method, name, months] for name in PROFILES]) for method in METHODS]
    for name, profile in PROFILES.items():
        rows.append(
            row(
                f"ttft-tui, p90 {profile.p90 / profile.ttft:.2f}x a median of {profile.ttft / SECOND:.2f} s",
                [results["ttft-tui", name, months]],
            )
        )
    titles = "Simulated", "False alarms in 30 days", "Doubling: median probes", "p90", "Climb caught", "Median"
    table(titles, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=6, help="per profile")
    main(parser.parse_args().months)
