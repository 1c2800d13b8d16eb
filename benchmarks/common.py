"""The referee, and running a command while watching its memory, in a terminal or not. Linux only."""

import compileall
import contextlib
import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import trustme

from ttft_tui.figures.stats import Sample

ROOT = Path(__file__).parents[1]
OURS = [str(Path(sys.executable).with_name("ttft-tui"))]
LONGEST_S = 900


def table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (titles, ["---"] * len(titles), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def percentile(values: Iterable[float], share: float = 0.95) -> float:
    value = Sample(values).percentile(share).value
    return float("nan") if value is None else value


@dataclass
class Referee:
    url: str
    folder: Path
    env: dict[str, str]

    @property
    def replies(self) -> list[dict]:
        lines = (self.folder / "truth.jsonl").read_text().splitlines()
        return sorted(map(json.loads, lines), key=lambda reply: reply["arrived_ns"])

    @property
    def count(self) -> int:
        return (self.folder / "truth.jsonl").read_bytes().count(b"\n")


@contextlib.contextmanager
def referee(secure: bool = False) -> Iterator[Referee]:
    """With a scratch folder, and an environment in which its certificate is trusted."""
    # An installed package has its bytecode, as the peers do. A checkout may have none, and would launch slowly.
    compileall.compile_dir(ROOT / "ttft_tui", quiet=1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = os.environ | {"TTFT_TUI_HOME": name, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        command = [sys.executable, "-m", "benchmarks.referee", folder / "truth.jsonl"]
        if secure:
            ca = trustme.CA()
            ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
            ca.cert_pem.write_to_path(folder / "ca.pem")
            command += ["--tls", folder / "server.pem"]
            env["SSL_CERT_FILE"] = str(folder / "ca.pem")
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
            try:
                yield Referee(process.stdout.readline().strip(), folder, env)
            finally:
                process.kill()


def family(pid: int) -> list[int]:
    found = [pid]
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += [member for child in listing.read_text().split() for member in family(int(child))]
    return found


def _sum_over_family(pid: int, name: str, read: Callable[[str], float]) -> float:
    total = 0.0
    with contextlib.suppress(OSError):
        for member in family(pid):
            with contextlib.suppress(OSError, IndexError):
                total += read(Path(f"/proc/{member}/{name}").read_text())
    return total


def memory_mb(pid: int) -> float:
    """Proportional set size, so that a tool of many processes is not charged for shared pages twice."""
    return _sum_over_family(pid, "smaps_rollup", lambda text: int(text.split("\nPss:")[1].split()[0]) / 1024)


def cpu_s(pid: int) -> float:
    ticks = _sum_over_family(pid, "stat", lambda text: sum(map(int, text.rpartition(")")[2].split()[11:13])))
    return ticks / os.sysconf("SC_CLK_TCK")


class Running:
    """A command, with its output read as a terminal would read it if `size` is given."""

    def __init__(self, command: Sequence[object], on: Referee, size: tuple[int, int] | None = None, **env: str) -> None:
        self.output, self.peak_mb, self._sampled = b"", 0.0, 0.0
        self._ours, theirs = pty.openpty() if size else os.pipe()
        if size:
            fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.launched_ns = time.time_ns()
        ends = {"stdin": theirs if size else subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
        self.process = subprocess.Popen(
            list(map(str, command)), env=on.env | env, cwd=on.folder, start_new_session=True, **ends
        )
        os.close(theirs)

    def until(self, condition: Callable[[], object], every_s: float = 0.0, weigh: bool = False) -> None:
        deadline, checked = time.monotonic() + LONGEST_S, 0.0
        while True:
            now = time.monotonic()
            if weigh and now - self._sampled > 1:
                self._sampled, self.peak_mb = now, max(self.peak_mb, memory_mb(self.process.pid))
            ended = self.process.poll() is not None
            if ended or now - checked >= every_s:
                if condition():
                    return
                checked = now
            if ended or now > deadline:
                raise RuntimeError(
                    f"{self.process.args[:2]} ended or hung:\n{self.output[-2000:].decode(errors='replace')}"
                )
            if select.select([self._ours], [], [], 0.02)[0]:
                with contextlib.suppress(OSError):
                    self.output = self.output[-100_000:] + os.read(self._ours, 1 << 20)

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() >= end)

    def press(self, keys: str) -> None:
        self.output = b""
        os.write(self._ours, keys.encode())

    def finish(self, weigh: bool = False) -> float:
        """Seconds from launch to exit."""
        self.until(lambda: self.process.poll() is not None, weigh=weigh)
        return (time.time_ns() - self.launched_ns) / 1e9

    def __enter__(self) -> "Running":
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self._ours)
