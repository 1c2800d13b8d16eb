"""Making a card and a clip: the time of the whole command, and the size of its file. The replies are simulated."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.common import OURS, table
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Chunk, Record, RunInfo, Target
from ttft_tui.core.units import MS, SECOND
from ttft_tui.figures import metrics
from ttft_tui.recording import parquet
from ttft_tui.sim.questions import QUESTIONS

PANES = 6
ROUND_NS = 10 * SECOND
TRIES = 3
ENGLISH = [f" {word}" for answer in QUESTIONS.values() for word in str(answer).split()]
CHINESE = [chr(code) for code in range(0x4E00, 0x4E00 + 2000)]
ROUNDS = {
    "English, 50 tokens a second": (ENGLISH, 50),
    "English, 200 tokens a second": (ENGLISH, 200),
    "English, 1,000 tokens a second": (ENGLISH, 1000),
    "Chinese, 200 tokens a second": (CHINESE, 200),
}


def write_round(path: Path, tokens: list[str], per_s: int) -> None:
    """Every pane streams until the round ends."""
    chance = random.Random(1)
    records = []
    for place in range(PANES):
        times = range((place + 1) * 200 * MS, ROUND_NS, SECOND // per_s)
        texts = chance.choices(tokens, k=len(times))
        chunks = [Chunk(at_ns, "answer", text, len(text)) for at_ns, text in zip(times, texts, strict=True)]
        name = f"model {place + 1}"
        record = Record(
            request=place + 1,
            round=1,
            target=name,
            model=name,
            started_at=time.time_ns(),
            began_ns=0,
            start_ns=0,
            end_ns=ROUND_NS,
            chunks=chunks,
            flags=["simulated"],
        )
        metrics.complete(record, "", None)
        records.append(record)
    targets = [Target(label=record.target, model=record.model, simulated=True) for record in records]
    info = RunInfo(started_at=time.time_ns(), settings=Settings(), targets=targets, ended="finished")
    parquet.write(path, [info, *records])


def _export(recording: Path, ending: str) -> str:
    out = recording.with_suffix(ending)
    env = os.environ | {"TTFT_TUI_HOME": str(recording.parent)}
    seconds = []
    for _ in range(TRIES):
        began = time.perf_counter()
        subprocess.run([*OURS, "export", recording, "-o", out, "--force"], env=env, check=True, capture_output=True)
        seconds.append(time.perf_counter() - began)
    return f"{statistics.median(seconds):.1f} s, {out.stat().st_size / 1e6:.2f} MB"


def main() -> None:
    endings = (".gif", ".cast", ".png", ".svg")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, (tokens, per_s)) in enumerate(ROUNDS.items()):
            recording = Path(folder, f"{number}.parquet")
            write_round(recording, tokens, per_s)
            rows.append([name, *(_export(recording, ending) for ending in endings)])
    table(["Time to make and size, for a 10 s round of six panes", *endings], rows)


if __name__ == "__main__":
    main()
