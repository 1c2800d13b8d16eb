"""Importing large logs: the time and the memory of the whole command. The logs are simulated."""

import argparse
import itertools
import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from benchmarks.common import OURS, table

MB = 10**6
MODELS = ("small", "medium", "large", "thinker")
FIRST_SECOND = 1_789_284_595
FAILING = 0.01


def requests() -> Iterator[dict]:
    """About two a second, logged as they ended, and so a little out of order."""
    chance = random.Random(1)
    for number in itertools.count():
        failed = chance.random() < FAILING
        ttft_ms = chance.lognormvariate(6, 0.6)
        yield {
            "timestamp": datetime.fromtimestamp(FIRST_SECOND + number / 2 - chance.uniform(0, 5), UTC),
            "model": chance.choice(MODELS),
            "ttft_ms": None if failed else round(ttft_ms, 1),
            "total_ms": round(ttft_ms + chance.uniform(200, 4000), 1),
            "output_tokens": chance.randrange(20, 400),
            "status": 503 if failed else 200,
        }


def _csv_line(cells: list, delimiter: str = ",") -> str:
    return delimiter.join("" if cell is None else str(cell) for cell in cells) + "\n"


def narrow_csv() -> Iterator[str]:
    yield "ts,model,ttft_ms,status\n"
    for row in requests():
        yield _csv_line([int(row["timestamp"].timestamp()), row["model"], row["ttft_ms"], row["status"]])


def usual_csv() -> Iterator[str]:
    yield "timestamp,model,ttft_ms,total_ms,output_tokens,status\n"
    for row in requests():
        row["timestamp"] = row["timestamp"].isoformat(timespec="milliseconds")
        yield _csv_line(list(row.values()))


def spreadsheet_csv() -> Iterator[str]:
    """With semicolons, decimal commas, the day first, quotes and Windows line ends."""
    yield "Date;Model;TTFT (ms);Total (ms);Status\r\n"
    for row in requests():
        times = [str(row[name] or "").replace(".", ",") for name in ("ttft_ms", "total_ms")]
        cells = [f"{row['timestamp']:%d.%m.%Y %H:%M:%S}", f'"{row["model"]} é"', *times, row["status"]]
        yield _csv_line(cells, ";").replace("\n", "\r\n")


def json_lines() -> Iterator[str]:
    for row in requests():
        row["timestamp"] = row["timestamp"].isoformat(timespec="milliseconds")
        row["usage"] = {"output_tokens": row.pop("output_tokens")}
        yield json.dumps(row) + "\n"


LOGS = {
    "CSV, four short columns": narrow_csv,
    "CSV, six columns": usual_csv,
    "CSV from a European spreadsheet": spreadsheet_csv,
    "JSON Lines": json_lines,
}


def _write(lines: Iterator[str], path: Path, size: int) -> None:
    with path.open("wb") as file:
        while file.tell() < size:
            file.write("".join(itertools.islice(lines, 100)).encode())


def _measure(log: Path) -> list[str]:
    """Memory is the kernel's own count of the peak, as sampling would miss a short one."""
    out = log.with_name("imported.parquet")
    began = time.perf_counter()
    process = subprocess.Popen(
        [*OURS, "import", log, "-o", out, "--force"],
        env=os.environ | {"TTFT_TUI_HOME": str(log.parent)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        raise RuntimeError(f"The import of {log} failed.")
    count = pl.scan_parquet(out).select(pl.len()).collect().item()
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return [f"{count:,}", f"{seconds:.1f} s", f"{cpu_seconds:.1f} s", f"{usage.ru_maxrss * 1024 / MB:,.0f} MB"]


def main(megabytes: int = 100) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        for name, lines in LOGS.items():
            _write(lines(), log, megabytes * MB)
            rows.append([name, *_measure(log)])
    table([f"Importing {megabytes} MB", "Requests", "Time", "CPU time", "Peak memory"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    main(parser.parse_args().megabytes)
