"""The Library with 2,000 recordings, measured in a pseudo-terminal.

`python -m benchmarks.library OTHER_CHECKOUT` also times that version's Library, on the same files.
"""

import random
import sys
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.common import ROOT, Referee, Running, percentile, referee, table
from ttft_tui.browsing import cache
from ttft_tui.core.units import UNITS
from ttft_tui.recording import parquet, store

RECORDINGS = 2000
REPEATS = 3
SIZE = 120, 35
COMMAND = [sys.executable, "-P", "-m", "ttft_tui"]
NEWEST = f"run-{RECORDINGS:04}".encode()
# Only the oldest recording has this model, so a search finds it only once it has looked at them all.
RARE_MODEL = "zebra"
OPEN_EACH = """
import sys, time, pathlib, polars as pl
from ttft_tui.recording.store import open_path
start = time.perf_counter()
for path in pathlib.Path(sys.argv[1]).iterdir():
    open_path(path).rows.select(pl.len(), pl.col("flags").list.contains("simulated").any()).collect()
print(time.perf_counter() - start)
"""

Times = dict[str, float]


def _fill_library(judge: Referee) -> None:
    """Copies of one real run of three targets and 20 rounds, an hour apart, each with a name and a tag of its own."""
    targets = [f"m{number}=t20-j20-i1-n40@{judge.url}" for number in range(3)]
    with Running([*COMMAND, *targets, "-o", "one.parquet"], judge, PYTHONPATH=str(ROOT)) as run:
        run.finish()
    part = store.open_path(judge.folder / "one.parquet")
    rows = part.collect(part.rows)
    library = judge.folder / "library"
    library.mkdir(exist_ok=True)
    chance = random.Random(0)
    for number in range(1, RECORDINGS + 1):
        started_at = part.info.started_at - (RECORDINGS - number) * UNITS["h"]
        info = replace(part.info, started_at=started_at, tags={"build": str(chance.randrange(1000))})
        if number == 1:
            info = replace(info, targets=[replace(target, model=RARE_MODEL) for target in info.targets])
        metadata = {parquet.METADATA_KEY: msgspec.json.encode(info).decode()}
        rows.write_parquet(library / f"run-{number:04}.parquet", metadata=metadata)
    (judge.folder / "config.toml").write_text(f'[targets.held]\nmodel = "t200"\nurl = "{judge.url}"\n')


def _seconds(run: Running, since: float, sign: bytes | Callable[[], object]) -> float:
    run.until(sign if callable(sign) else lambda: sign in run.output)
    return time.perf_counter() - since


def _open_library(run: Running) -> float:
    """From a race that waits to be started, which has loaded nothing that reads a recording."""
    run.until(lambda: b"Library" in run.output)
    run.wait(1.5)
    pressed = time.perf_counter()
    run.press("4")
    return pressed


def _key_answers(run: Running) -> list[float]:
    """A letter that nothing matches, and then a backspace that brings every row back."""
    answers = []
    for key, sign in [("§", b"Nothing matches"), ("\x7f", NEWEST)] * 10:
        pressed = time.perf_counter()
        run.press(key)
        answers.append(_seconds(run, pressed, sign))
        run.wait(0.1)
    return answers


def _first_time(judge: Referee) -> Times:
    (judge.folder / cache.FILE).unlink(missing_ok=True)
    with Running(COMMAND, judge, SIZE, PYTHONPATH=str(ROOT)) as run:
        pressed = _open_library(run)
        times = {"rows": _seconds(run, pressed, NEWEST), "figures": _seconds(run, pressed, b"m0, m1")}
        run.press("/")
        run.wait(0.1)
        run.press(RARE_MODEL)
        times["found"] = _seconds(run, pressed, b"run-0001")
        run.press("\x15")
        run.until(lambda: NEWEST in run.output)
        times["key"] = percentile(_key_answers(run))
        run.press("\x11")
        run.finish()
    return times


def _read_all(judge: Referee) -> float:
    (judge.folder / cache.FILE).unlink(missing_ok=True)
    with Running(COMMAND, judge, SIZE, PYTHONPATH=str(ROOT)) as run:
        pressed = _open_library(run)
        run.until(lambda: NEWEST in run.output)
        run.press("h")
        seconds = _seconds(run, pressed, b"this run")
        run.wait(0.5)
        run.press("\x11")
        run.finish()
    return seconds


def _later(judge: Referee) -> Times:
    with Running(COMMAND, judge, SIZE, PYTHONPATH=str(ROOT)) as run:
        pressed = _open_library(run)
        times = {"rows": _seconds(run, pressed, NEWEST)}
        run.until(lambda: b"budget" in run.output.partition(NEWEST)[2])
        run.wait(1)
        run.press("/")
        run.wait(0.1)
        times["key"] = percentile(_key_answers(run))
        run.press("\x11")
        run.finish()
    return times


def _other_version(judge: Referee, checkout: Path) -> float:
    with Running(COMMAND, judge, SIZE, PYTHONPATH=str(checkout)) as run:
        return _seconds(run, _open_library(run), NEWEST)


def _opening_each(judge: Referee) -> float:
    """What a listing costs that opens every file before it shows a row."""
    with Running([sys.executable, "-P", "-c", OPEN_EACH, "library"], judge, PYTHONPATH=str(ROOT)) as run:
        run.until(lambda: run.output.endswith(b"\n"))
        return float(run.output)


def _medians(tries: list[Times]) -> Times:
    return {name: percentile([times[name] for times in tries], 0.5) for name in tries[0]}


def main(other: Path | None = None) -> None:
    with referee() as judge:
        _fill_library(judge)
        base = _opening_each(judge)
        seconds = {"Opening every file first": base}
        if other:
            seconds[f"First rows in {other.name}"] = _other_version(judge, other)
        first = _medians([_first_time(judge) for _ in range(REPEATS)])
        all_read = _read_all(judge)
        later = _medians([_later(judge) for _ in range(REPEATS)])
    seconds |= {
        "No cache: first rows, with names and times": first["rows"],
        "No cache: their targets too": first["figures"],
        "No cache: a search has found the oldest run by its model": first["found"],
        "No cache: every figure is read, and a trend is drawn": all_read,
        "With the cache: first rows, complete": later["rows"],
    }
    rows = [[words, f"{taken:.2f} s", f"{taken / base:.2f}"] for words, taken in seconds.items()]
    rows.append(["A key in the search box at p95, while files are read", f"{first['key'] * 1000:.0f} ms", ""])
    rows.append(["The same, with the cache", f"{later['key'] * 1000:.0f} ms", ""])
    table([f"The Library with {RECORDINGS:,} recordings", "Time", "As a share of opening every file"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
