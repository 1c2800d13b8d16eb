"""Capacities and causes planted in the simulator, and how well a search finds them. It runs on a virtual clock."""

import re
from typing import NamedTuple

from benchmarks.common import table
from tests.fleet.virtual_search import Sweep, search
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.search_answer import search_answers
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import SECOND
from ttft_tui.figures.stats import ALLOWED_MISSES
from ttft_tui.recording.store import Stored

SEEDS = 20
# The truth comes from holding one level for this many turns.
TURNS_FOR_THE_TRUTH = 8000


class Plant(NamedTuple):
    spec: str
    clause: str
    settings: dict = {}  # noqa: RUF012


THINKING = {"pause_ns": 2 * SECOND, "pause_max_ns": 6 * SECOND}
PLANTS = {
    "A queue for 8 slots": Plant("ttft=200ms,p90=300ms,tps=100,slots=8", "requests queue for its 8 slots"),
    "The same, with 2 to 6 s to think": Plant(
        "ttft=200ms,p90=300ms,tps=100,slots=8", "requests queue for its 8 slots", THINKING
    ),
    "Reading prompts": Plant("ttft=20ms,p90=30ms,prefill=20ms,tps=100,readers=1", "in reading prompts"),
    "Streaming": Plant(
        "ttft=100ms,p90=150ms,tps=100,throughput=1000",
        "its streams slow down",
        {"budget": Budget("2s", "total", 2 * SECOND)},
    ),
    "Cache memory": Plant("ttft=200ms,p90=300ms,tps=100,memory=10100", "its cache memory runs out"),
    "A rate limit": Plant("ttft=200ms,p90=300ms,tps=100,limit=50", "it hits a rate limit"),
}


def found_in(part: Stored) -> tuple[int, str]:
    [answer] = search_answers(Dataset([part]))
    users = re.search(r"serves about (\d+)", answer.text)
    return int(users[1]) if users else 0, answer.text


class _OneLevel(Sweep):
    """One user goes first, or the ramp would have no length and all the users would come in one burst."""

    def __init__(self, users: int) -> None:
        super().__init__()
        self._users = [users, 1]

    def next_level(self) -> int | None:
        return self._users.pop() if self._users else None


def share_in_time(plant: Plant, users: int) -> float:
    """Over many trials of that one level."""
    met = judged = seed = 0
    while judged < TURNS_FOR_THE_TRUTH:
        seed += 1
        part = search(plant.spec, 1000 + seed, chooser=_OneLevel(users), with_metrics=False, **plant.settings)
        own_met, own_judged = Dataset([part]).groups[-1].tally.score
        met, judged = met + own_met, judged + own_judged
    return met / judged


def true_capacity(plant: Plant, guess: int) -> int:
    """The most users with which 95% of requests are in time."""
    users = guess
    while share_in_time(plant, users) < 1 - ALLOWED_MISSES:
        users -= 1
    while users >= guess and share_in_time(plant, users + 1) >= 1 - ALLOWED_MISSES:
        users += 1
    return users


def _row(name: str, plant: Plant) -> list[object]:
    parts = [search(plant.spec, seed, **plant.settings) for seed in range(SEEDS)]
    answers = [found_in(part) for part in parts]
    truth = true_capacity(plant, guess=sorted(answers)[SEEDS // 2][0])
    near = sum(abs(users - truth) <= 0.1 * truth for users, _ in answers)
    named = sum(plant.clause in text for _, text in answers)
    swept = sum(len(search(plant.spec, seed, chooser=Sweep(), **plant.settings).records) for seed in range(4)) / 4
    share = sum(len(part.records) for part in parts) / SEEDS / swept
    found = sorted(users for users, _ in answers)
    return [name, truth, f"{found[0]} to {found[-1]}", f"{near}/{SEEDS}", f"{named}/{SEEDS}", f"{share:.0%}"]


def main() -> None:
    titles = [
        "Simulated limit",
        "True capacity, users",
        "Capacity found",
        "Searches within 10%",
        "Searches that named the cause",
        "Requests sent, as a share of a sweep's",
    ]
    table(titles, (_row(name, plant) for name, plant in PLANTS.items()))


if __name__ == "__main__":
    main()
