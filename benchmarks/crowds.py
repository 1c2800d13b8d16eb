"""Thousands of streams, a load shared among workers, a high rate of arrivals, and what the coordinator costs.

python -m benchmarks.crowds [many] [sharing] [arrivals]
"""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import ttft_tui
from benchmarks import app
from benchmarks.common import OURS, Referee, Running, cpu_s, family, percentile, referee, table
from tests.real.test_capacity import Cluster
from ttft_tui.core.process import raise_file_limit

# Five tokens a second, with first tokens spread out so that the streams do not move in step.
MANY = ("t200-j4000-i200-n100", 4096, 100)
BURST_MS = 100
SHARED = ("t200-j1000-i50-n100", 512, 100)


def _load(judge: Referee, model: str, streams: int, requests: int, *flags: object) -> list[object]:
    return [*OURS, f"{model}@{judge.url}", "--concurrency", streams, "-n", requests, "-o", "run.parquet", *flags]


def _against_the_truth(judge: Referee, replies: list[dict] | None = None) -> tuple[pl.DataFrame, float]:
    """The requests, and the p95 error in the first token of these replies, or else of all."""
    true_ms = {reply["id"]: reply["ttft_ms"] for reply in replies or judge.replies}
    rows = ttft_tui.load(judge.folder / "run.parquet").requests()
    timed = rows.drop_nulls("ttft_ms").select("response_id", "ttft_ms").rows()
    return rows, percentile(abs(ms - true_ms[id_]) for id_, ms in timed if id_ in true_ms)


def _kept_its_pace(reply: dict) -> bool:
    """A referee that falls behind sends its first tokens in a burst, and they share the last one's stamp."""
    first_ms, second_ms = reply["token_ms"][:2]
    return second_ms - first_ms > BURST_MS


def many() -> None:
    model, streams, tokens = MANY
    raise_file_limit(2 * streams)
    with referee() as judge:
        arguments = _load(judge, model, streams, 2 * streams)[len(OURS) :]
        with Running([*app.TRACED, *arguments], judge, app.SIZE) as run:
            run.wait(20)
            start_ns = time.time_ns()
            run.wait(15)
            end_ns = time.time_ns()
            run.until(lambda: judge.count == 2 * streams, every_s=1)
            run.wait(3)
            run.press("q")
            run.finish()
        frames = app.frames_per_s(judge, start_ns, end_ns)
        rows, error_ms = _against_the_truth(judge)
        chunks = len(ttft_tui.load(judge.folder / "run.parquet").chunks())
        paced = [reply for reply in judge.replies if _kept_its_pace(reply)]
        _, paced_error_ms = _against_the_truth(judge, paced)
    figures = {
        "Workers": rows["worker"].n_unique(),
        "Tokens lost": 2 * streams * tokens - chunks,
        "The app's frames a second": f"{frames:.0f}",
        "p95 error in the first token": f"{error_ms:.3f} ms",
        "Replies that the referee began at the right pace": f"{len(paced) / len(rows):.0%}",
        "p95 error in the first token of those": f"{paced_error_ms:.3f} ms",
    }
    table([f"{streams:,} streams at 5 tokens a second", "Measured"], figures.items())


@contextlib.contextmanager
def _dask(judge: Referee, workers: int) -> Iterator[tuple[list[object], list[int]]]:
    """The flags for it, and its processes."""
    with contextlib.chdir(judge.folder), contextlib.ExitStack() as stack:
        cluster = Cluster(stack)
        started = [cluster.scheduler, *(cluster.worker(str(number)) for number in range(workers))]
        yield ["--cluster", cluster.address], [process.pid for process in started]


def _own_cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK")


def _shared(name: str, workers: int, on_dask: bool) -> list[object]:
    """CPU is taken over the middle of the run, so that starting and ending are left out."""
    model, streams, tokens = SHARED
    with referee() as judge, contextlib.ExitStack() as stack:
        flags, others = stack.enter_context(_dask(judge, workers)) if on_dask else (["--workers", workers], [])
        with Running(_load(judge, model, streams, 6 * streams, *flags), judge) as run:
            readings = []
            for done in (streams, 5 * streams):
                run.until(lambda done=done: judge.count >= done, every_s=0.2)
                helper = family(run.process.pid)[1]
                readings.append((judge.count, sum(map(cpu_s, [run.process.pid, *others])), _own_cpu_s(helper)))
            run.finish()
        _, error_ms = _against_the_truth(judge)
    requests, spent_s, coordinating_s = (later - earlier for earlier, later in zip(*readings, strict=True))
    coordinating = f"{1e6 * coordinating_s / requests:.0f}" if on_dask or workers > 1 else "–"
    return [name, f"{error_ms:.3f}", f"{1e6 * spent_s / requests / tokens:.0f}", coordinating]


def sharing() -> None:
    ways = {"1 engine": (1, False), "2 here": (2, False), "1 on Dask": (1, True), "2 on Dask": (2, True)}
    titles = [
        "Workers",
        "p95 error in the first token, ms",
        "CPU per token, µs",
        "The coordinator's CPU per request, µs",
    ]
    table(titles, (_shared(name, *way) for name, way in ways.items()))


def arrivals() -> None:
    with referee() as judge:
        command = [*OURS, f"t100-i20-n5@{judge.url}", "--rate", 500, "-n", 10_000, "-o", "run.parquet"]
        with Running(command, judge) as run:
            run.finish()
        rows, _ = _against_the_truth(judge)
    late = [f"{percentile(rows['late_ms'], share):.2f}" for share in (0.5, 0.99, 1)]
    table(["Arrivals a second", "Median lateness, ms", "p99 lateness, ms", "Largest lateness, ms"], [[500, *late]])


PARTS = {"many": many, "sharing": sharing, "arrivals": arrivals}


def main(parts: list[str]) -> None:
    for name in parts:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
