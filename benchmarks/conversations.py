"""Conversations: how often claims about related turns are wrong, how a long one grows, and what a sentence costs."""

import math
import os
import random
import re
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from benchmarks import cost, drifting
from benchmarks.common import OURS, family, table
from ttft_tui.analysis.comparison import compare
from ttft_tui.analysis.findings import choice, growth
from ttft_tui.core.budget import Budget
from ttft_tui.core.record import Chunk, Record
from ttft_tui.figures import sentences
from ttft_tui.figures.tally import Tally
from ttft_tui.sim.conversations import turns_by_question
from ttft_tui.sim.questions import QUESTIONS

SPREAD = 0.45
TURNS = 12
TRUE_P95_NS = drifting.USUAL_NS * math.exp(NormalDist(0, SPREAD).inv_cdf(0.95))
NO_LIMIT = Budget("any")


class Talks(NamedTuple):
    """So many conversations, each with a level of its own that makes up a `shared` part of the variance."""

    count: int
    shared: float

    def turns(self, chance: random.Random, target: str = "a", times: float = 1) -> list[Record]:
        records = []
        for conversation in range(1, self.count + 1):
            level = math.sqrt(self.shared) * chance.gauss()
            for turn in range(1, TURNS + 1):
                noise = level + math.sqrt(1 - self.shared) * chance.gauss()
                wait_ns = times * drifting.USUAL_NS * math.exp(SPREAD * noise)
                record = drifting.request(wait_ns, len(records) + 1, target, input_tokens=100 * turn)
                records.append(replace(record, conversation=conversation, turn=turn, step=1, ends_turn=True))
        return records


run = partial(drifting.run, history="live", budget=NO_LIMIT)


def p95_is_covered(talks: Talks, chance: random.Random) -> bool:
    """An end that is missing claims nothing."""
    low, high = Tally(NO_LIMIT, talks.turns(chance)).interval("ttft", 0.95)
    return (low.value or 0) <= TRUE_P95_NS <= (high.value or math.inf)


def is_sure(talks: Talks, chance: random.Random, verdict: str) -> bool:
    return Tally(Budget("on the line", limit_ns=round(TRUE_P95_NS)), talks.turns(chance)).verdict == verdict


def one_is_chosen(talks: Talks, chance: random.Random, times: float = 1) -> bool:
    race = run(talks.turns(chance) + talks.turns(chance, "b", times))
    return any(finding.kind == "choice" for finding in choice.choices(race))


def check_fails(talks: Talks, chance: random.Random) -> bool:
    return bool(compare(run(talks.turns(chance)), run(talks.turns(chance))).worse)


def growth_is_found(talks: Talks, chance: random.Random) -> bool:
    return growth.growth_of(run(talks.turns(chance)).groups[0]) is not None


Trial = Callable[[Talks, random.Random], bool]
TRIALS: dict[str, Trial] = {
    "The p95's interval covers": p95_is_covered,
    "A wrong sure pass": partial(is_sure, verdict="pass"),
    "A wrong sure fail": partial(is_sure, verdict="fail"),
    "`compare --check` fails wrongly": check_fails,
    "One of two equals is chosen": one_is_chosen,
    "False growth": growth_is_found,
    "A lead of 2 times is chosen": partial(one_is_chosen, times=2),
}
TALKS = [Talks(count, shared) for shared in (0, 0.3, 0.7) for count in (5, 20)]


def share(trial: Trial, talks: Talks, trials: int) -> float:
    return sum(trial(talks, random.Random(seed)) for seed in range(trials)) / trials


def _claims_row(talks: Talks, trials: int) -> list[str]:
    shares = [f"{share(trial, talks, trials):.1%}" for trial in TRIALS.values()]
    return [f"{talks.count}, {talks.shared:.0%}", *shares]


def claims(trials: int = 1000) -> None:
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(partial(_claims_row, trials=trials), TALKS))
    table(["Conversations, and their share of the variance", *TRIALS], rows)


def _engine_peak_kb(parent: int) -> int:
    """The kernel's count for the engine so far, or 0 if there is none."""
    try:
        for member in family(parent):
            if "ttft_tui.engine" in Path(f"/proc/{member}/cmdline").read_text():
                return int(Path(f"/proc/{member}/status").read_text().partition("VmHWM:")[2].split()[0])
    except (OSError, IndexError):
        pass
    return 0


def _long_row(turns: int, folder: str) -> list[float]:
    out = Path(folder, f"{turns}.parquet")
    flags = ["--conversations", "support", "--turns", str(turns), "--concurrency", "10", "-n", "10", "--no-ui"]
    process = subprocess.Popen(
        [*OURS, "sim:ttft=5ms,tps=5000", *flags, "-o", out],
        env=os.environ | {"TTFT_TUI_HOME": folder},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    peak_kb = 0
    while process.poll() is None:
        peak_kb = max(peak_kb, _engine_peak_kb(process.pid))
        time.sleep(0.02)
    rows = pl.read_parquet(out)
    return [rows["input_tokens"].sum() / 1000, out.stat().st_size / 1000, peak_kb / 1000]


def length() -> None:
    with tempfile.TemporaryDirectory() as folder:
        short, long = _long_row(20, folder), _long_row(200, folder)
    names = ["Tokens sent, thousands", "The recording, kB", "The engine's peak memory, MB"]
    rows = [[name, f"{a:,.0f}", f"{b:,.0f}", f"{b / a:.1f}"] for name, a, b in zip(names, short, long, strict=True)]
    table(["Ten conversations at once", "20 turns", "200 turns", "Ratio"], rows)


def _sentence_microseconds(answers: list[str]) -> float:
    """For each token of these replies."""
    records = []
    for answer in answers:
        words = re.findall(r"\s*(?:\w+|\S)", answer)
        chunks = [Chunk(place, "answer", word, len(word)) for place, word in enumerate(words)]
        records.append(Record(request=1, round=1, target="a", model="a", chunks=chunks))
    seconds = min(timeit.repeat(lambda: list(map(sentences.first_of_reply, records)), number=1, repeat=50))
    return 1e6 * seconds / sum(len(record.chunks) for record in records)


def sentence() -> None:
    """The noise between two runs of the engine is more than this cost, so it is timed apart."""
    engine = cost.microseconds("ours")
    kinds = {
        "The built-in answers": list(QUESTIONS.values()),
        "The built-in conversations' replies": [turn.reply for turn in turns_by_question().values()],
    }
    costs = {name: _sentence_microseconds(answers) for name, answers in kinds.items()}
    rows = [[name, f"{own:.2f}", f"{engine:.0f}", f"{own / engine:.1%}"] for name, own in costs.items()]
    table(["CPU per token", "Finding the first sentence, µs", "The whole engine, µs", "Share"], rows)


def main() -> None:
    claims()
    length()
    sentence()


if __name__ == "__main__":
    main()
