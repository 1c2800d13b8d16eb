"""What a streamed token costs each tool in CPU, and how many tokens a second one engine keeps up with."""

import argparse
import contextlib
import ctypes
import os
import resource
import sys
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from benchmarks import peers
from benchmarks.clock import MODEL, NAMES, ms
from benchmarks.common import OURS, Referee, Running, percentile, referee, table
from ttft_tui.wire.protocols import PROTOCOLS

STREAMS = 256
# Requests per stream in the two runs whose difference is taken.
SHORT, LONG = 2, 14
TOOLS = {
    "ours": NAMES["ours"],
    "first": NAMES["first"],
    "aiperf": NAMES["aiperf"],
    "guidellm": NAMES["guidellm"],
}
PR_SET_CHILD_SUBREAPER = 36

LADDER_STREAMS = 1000
LADDER_GAPS_MS = (52, 40, 31, 26, 22, 19)
# An engine keeps up if it reads nearly every token alone, and is this quick to send a stream's next request.
ALONE = 0.999
TURNAROUND_MS = 20


class Spent(NamedTuple):
    cpu_s: float
    tokens: int


def _ours(judge: Referee, protocol: str, model: str, streams: int, requests: int) -> list[object]:
    target = f"{protocol}:{model}@{judge.url}"
    return [*OURS, target, "--concurrency", streams, "-n", requests, "--warmup", 0, "-o", "run.parquet"]


def _cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _run(command: list[object], judge: Referee, **env: str) -> float:
    """Its CPU seconds, with those of every process that it started, also of one that it left behind."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before = _cpu_of_ended_children()
    with Running(command, judge, **env) as run:
        run.finish()
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-run.process.pid, 0)
    if run.process.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{run.output[-2000:].decode(errors='replace')}")
    return _cpu_of_ended_children() - before


def _spent(tool: str, protocol: str, secure: bool, requests: int) -> Spent:
    with referee(secure) as judge:
        if tool in peers.PACKAGES:
            cpu_s = _run(peers.command(tool, judge, MODEL, STREAMS, requests), judge)
        else:
            env = {"PYTHONPATH": str(peers.first_release())} if tool == "first" else {}
            cpu_s = _run(_ours(judge, protocol, MODEL, STREAMS, requests), judge, **env)
        tokens = sum(len(reply["token_ms"]) for reply in judge.replies)
        if tool not in peers.PACKAGES:
            recorded = pl.read_parquet(judge.folder / "run.parquet")["chunks"].list.len().sum()
            assert recorded == tokens, f"{tool} recorded {recorded} of {tokens} tokens"
    return Spent(cpu_s, tokens)


def microseconds(tool: str, protocol: str = "chat", secure: bool = False) -> float:
    """Per token, in a long run less a short one. That leaves out starting and stopping, and keeps saving."""
    short = _spent(tool, protocol, secure, SHORT * STREAMS)
    long = _spent(tool, protocol, secure, LONG * STREAMS)
    cost = 1e6 * (long.cpu_s - short.cpu_s) / (long.tokens - short.tokens)
    print(f"{tool} {protocol} https={secure}: {cost:.1f} µs", file=sys.stderr, flush=True)
    return cost


def by_tool(tools: list[str]) -> None:
    costs = {tool: [] for tool in tools}
    for secure in (False, True):
        ours = []
        for tool in tools[1:]:
            # A shared machine's speed drifts, so the first tool runs before each of the others, and its median counts.
            ours.append(microseconds(tools[0], secure=secure))
            costs[tool].append(microseconds(tool, secure=secure))
        costs[tools[0]].append(percentile(ours or [microseconds(tools[0], secure=secure)], 0.5))
    first = costs[tools[0]]
    rows = [
        [TOOLS[tool], f"{plain:.0f}", f"{secure:.0f}", f"{plain / first[0]:.1f}", f"{secure / first[1]:.1f}"]
        for tool, (plain, secure) in costs.items()
    ]
    table(
        ["CPU per token", "HTTP, µs", "HTTPS, µs", "HTTP, as a multiple of ours", "HTTPS, as a multiple of ours"], rows
    )


def by_protocol() -> None:
    rows = [
        [protocol, *(f"{microseconds('ours', protocol, secure):.0f}" for secure in (False, True))]
        for protocol in PROTOCOLS
    ]
    table(["Our CPU per token, by protocol", "HTTP, µs", "HTTPS, µs"], rows)


def _streaming_rate(replies: list[dict]) -> float:
    """Tokens a second that really left, from when every stream has begun until the first runs out of requests."""
    times = [reply["arrived_ns"] / 1e9 + at / 1e3 for reply in replies for at in reply["token_ms"]]
    start = replies[LADDER_STREAMS]["arrived_ns"] / 1e9
    end = replies[-1]["arrived_ns"] / 1e9
    return sum(start <= time < end for time in times) / (end - start)


def _turnarounds_ms(rows: pl.DataFrame) -> list[float]:
    """From the end of a reply to the next request of its stream. A backlog of parsing shows here.

    A stream's first reply is left out, as its connection is then given time to close.
    """
    found = []
    for _, stream in rows.sort("start_ns").group_by("slot"):
        spans = stream.select("start_ns", "end_ns").rows()[1:]
        found += [(later - start - took) / 1e6 for (start, took), (later, _) in pairwise(spans)]
    return found


def _rung(gap_ms: int, secure: bool) -> list[object]:
    tokens = 2000 // gap_ms
    with referee(secure) as judge:
        _run(_ours(judge, "chat", f"t0-j1000-i{gap_ms}-n{tokens}", LADDER_STREAMS, 5 * LADDER_STREAMS), judge)
        rows, replies = pl.read_parquet(judge.folder / "run.parquet"), judge.replies
    sent = sum(len(reply["token_ms"]) for reply in replies)
    stamps = pl.col("chunks").list.eval(pl.element().struct.field("at_ns"))
    lost = sent - rows.select(stamps.list.len().sum()).item()
    # While a thousand handshakes hold the referee up, it sends overdue tokens back to back.
    connected = rows.filter(pl.col("connect_ns").is_null())
    alone = connected.select(stamps.list.n_unique().sum() / stamps.list.len().sum()).item()
    turnaround = percentile(_turnarounds_ms(rows))
    keeps_up = not lost and alone >= ALONE and turnaround <= TURNAROUND_MS
    figures = [f"{_streaming_rate(replies):,.0f}", lost, f"{alone:.2%}", f"{ms(turnaround)} ms"]
    return ["HTTPS" if secure else "HTTP", f"{gap_ms} ms", *figures, "yes" if keeps_up else "no"]


def ladder() -> None:
    rows = [_rung(gap_ms, secure) for secure in (False, True) for gap_ms in LADDER_GAPS_MS]
    titles = [
        "Time between a stream's tokens",
        "Tokens a second in all",
        "Tokens lost",
        "Tokens with a time of their own",
        "p95 delay before the next request",
        "Keeps up",
    ]
    table([f"{LADDER_STREAMS:,} streams", *titles], rows)


PARTS = ("tools", "protocols", "ladder")


def main(parts: list[str], tools: list[str]) -> None:
    if "tools" in parts:
        by_tool(tools)
    if "protocols" in parts:
        by_protocol()
    if "ladder" in parts:
        ladder()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    arguments = parser.parse_args()
    main(arguments.parts, arguments.tools)
