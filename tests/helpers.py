"""Ways to run the product, and to make recordings with known contents."""

import csv
import io
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from ttft_tui.core.options import Settings
from ttft_tui.core.record import Chunk, Record, RunInfo, Target
from ttft_tui.core.units import MS, SECOND
from ttft_tui.figures import metrics
from ttft_tui.recording import journal, parquet, store

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "ttft_tui"]
STARTED = 1_780_000_000 * SECOND


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"other people's data is not in this repository, and ../shared/{name} is absent")
    return path


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out, newline="")))

    def refused(self, code, *words):
        """The command failed as bad input should: one line, with these words in it."""
        assert (self.code, self.out) == (code, ""), self
        assert len(self.err.splitlines()) == 1, self.err
        assert all(word in self.err for word in words), self.err


class PatchedPackage:
    """A copy of the package that a test edits, as a later version would be, and then runs."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("ttft_tui", "themes"):
            shutil.copytree(ROOT / name, folder / name)

    def insert(self, name, text, before):
        path = self.folder / "ttft_tui" / name
        source = path.read_text("utf-8")
        assert source.count(before) == 1
        path.write_text(source.replace(before, text + before), "utf-8")

    def add_to_chunk(self, field):
        self.insert("core/record.py", f"\n    {field}", before="\n\n\nclass Record(")

    def add_to_record(self, field):
        self.insert("core/record.py", f"\n    {field}", before="\n\n\nclass Price(")

    def python(self, *arguments):
        env = os.environ | {"PYTHONPATH": os.pathsep.join([str(self.folder), str(ROOT)])}
        done = subprocess.run([sys.executable, *map(str, arguments)], env=env, capture_output=True, encoding="utf-8")
        return Result(done.returncode, done.stdout, done.stderr)

    def cli(self, *arguments):
        return self.python("-m", "ttft_tui", *arguments)


def write_journal(path, records, **settings):
    writer = journal.Writer(path, info_for(records, **settings))
    for one in records:
        writer.write(one)
    writer.close()


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the awaited thing never happened"
        time.sleep(0.02)
    return value


def children(pid):
    listed = subprocess.run(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
    rows = (line.split(None, 2) for line in listed.splitlines())
    return {int(child): command for child, parent, command in rows if int(parent) == pid}


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def record(ttft_ms=200, *, target="a", round=1, words=("One", " two", " three"), thoughts=(), gap_ms=20, **fields):
    """A finished request. With no `ttft_ms` it had no token."""
    said = [("reasoning", word) for word in thoughts] + [("answer", word) for word in words]
    chunks = [] if ttft_ms is None else [
        Chunk(int((ttft_ms + i * gap_ms) * MS), kind, word, len(word)) for i, (kind, word) in enumerate(said)
    ]  # fmt: skip
    at = fields.pop("at_ns", round * 10 * SECOND)
    defaults = {
        "request": 0, "model": target, "concurrency": 1, "cache": "bust", "prompt": "Why?", "input_tokens": 10,
        "output_tokens": len(chunks) or None, "end_ns": chunks[-1].at_ns + MS if chunks else 0,
        "began_ns": at, "start_ns": at, "started_at": STARTED + at, "chunks": chunks, "flags": [],
    }  # fmt: skip
    made = Record(round=round, target=target, **defaults | fields)
    metrics.complete(made, "Why?", None)
    return made


def timed_out(seconds=240, **fields):
    return record(None, status="timeout", end_ns=seconds * SECOND, error="No token.", **fields)


def info_for(records, tags=None, **settings):
    targets = {r.target: Target(label=r.target, model=r.model, simulated="simulated" in r.flags) for r in records}
    for number, one in enumerate(records, 1):
        one.request = number
    chosen = Settings(**{"concurrency": [1], "cache": ["bust"]} | settings)
    return RunInfo(
        started_at=STARTED, settings=chosen, targets=list(targets.values()), tags=tags or {},
        environment={"host": "bench"}, ended="finished",
    )  # fmt: skip


def save(path, records, tags=None, **settings):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write(path, [info_for(records, tags, **settings), *records])
    return store.open_path(path)


def in_memory(records, name="run", **settings):
    """A recording without the file, for simulations that make hundreds."""
    part = store.Stored(Path(name), info_for(records, **settings), None)
    part.records = records
    part.whole = records.__getitem__
    part.requests.blocks = {}
    part.calling_tools = {one.request for one in records if any(chunk.kind == "tool" for chunk in one.chunks)}
    return part


@cache
def documented_findings():
    """The names of each kind's figures."""
    rows = [
        line.split("|") for line in (ROOT / "docs/findings.md").read_text("utf-8").splitlines() if line[:3] == "| `"
    ]
    return {kind: re.findall(r"`(\w+)`", row[3]) for row in rows for kind in re.findall(r"`(\w+)`", row[1])}
