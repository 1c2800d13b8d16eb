"""How often our claims are wrong, and how often they are made, when simulated waits drift."""

import random
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks import drifting
from benchmarks.common import table
from benchmarks.drifting import Process, requests, run
from ttft_tui.analysis.comparison import compare
from ttft_tui.analysis.findings import ranking
from ttft_tui.core.budget import Budget
from ttft_tui.figures.tally import Tally

PROCESSES = (
    drifting.STEADY,
    drifting.QUARTER,
    drifting.HALF,
    drifting.SPELLS,
    drifting.BRIEF,
    drifting.SLOW,
    drifting.MOST,
)
A_SIDE = 60
FOR_A_P95 = 200

Trial = Callable[[Process, random.Random], bool]


def check_fails(process: Process, chance: random.Random, times: float = 1) -> bool:
    before = run(requests(process.waits(chance, A_SIDE)))
    after = run(requests(process.waits(chance, A_SIDE, times)))
    return bool(compare(before, after).worse)


def names_a_quickest(process: Process, chance: random.Random, times: float = 1) -> bool:
    race = run(requests(process.waits(chance, A_SIDE), "a") + requests(process.waits(chance, A_SIDE, times), "b"))
    return any(finding.kind == "quickest" for finding in ranking.quickest(race))


def p95_is_covered(process: Process, chance: random.Random) -> bool:
    low, high = Tally(Budget("any"), requests(process.waits(chance, FOR_A_P95))).interval("ttft", 0.95)
    return low.value <= process.percentile(0.95) <= high.value


def is_sure(process: Process, chance: random.Random, verdict: str) -> bool:
    """Of a budget that is kept by exactly 95%, so that no sure verdict is right."""
    budget = Budget("on the line", limit_ns=round(process.percentile(0.95)))
    return Tally(budget, requests(process.waits(chance, FOR_A_P95))).verdict == verdict


WRONG: dict[str, Trial] = {
    "`compare --check` fails": check_fails,
    "A quickest is named": names_a_quickest,
    "A sure pass": partial(is_sure, verdict="pass"),
    "A sure fail": partial(is_sure, verdict="fail"),
}
RIGHT: dict[str, Trial] = {
    "The p95's interval covers": p95_is_covered,
    "Twice as slow is caught": partial(check_fails, times=2),
    "1.5 times is caught": partial(check_fails, times=1.5),
    "A lead of 2 times is named": partial(names_a_quickest, times=2),
}


def share(trial: Trial, process: Process, trials: int) -> float:
    return sum(trial(process, random.Random(seed)) for seed in range(trials)) / trials


def _row(process: Process, trials_by_title: dict[str, Trial], trials: int) -> list[str]:
    return [process.name, *(f"{share(trial, process, trials):.1%}" for trial in trials_by_title.values())]


def main(trials: int = 2000) -> None:
    with ProcessPoolExecutor() as pool:
        for trials_by_title in WRONG, RIGHT:
            rows = pool.map(partial(_row, trials_by_title=trials_by_title, trials=trials), PROCESSES)
            table(("Simulated", *trials_by_title), list(rows))


if __name__ == "__main__":
    main()
