"""Each tool's error in first-token time against the referee, all in one run."""

import argparse
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from benchmarks import peers
from benchmarks.common import OURS, Referee, Running, percentile, referee, table

MODEL = "t200-j100-i20-n50"
NAMES = {
    "ours": "ttft-tui, --no-ui",
    "app": "ttft-tui, in the app",
    "portable": "ttft-tui, portable clock",
    "first": f"ttft-tui at {peers.FIRST_RELEASE}, --no-ui",
    "first-app": f"ttft-tui at {peers.FIRST_RELEASE}, in the app",
    "first-portable": f"ttft-tui at {peers.FIRST_RELEASE}, portable clock",
    "httpx": "httpx script",
    "openai": "OpenAI SDK script",
    "aiperf": "AIPerf 0.13.0",
    "guidellm": "GuideLLM 0.8.1",
}
USUAL = [tool for tool in NAMES if not tool.startswith("first")]


@dataclass
class Result:
    errors: list[float]
    launch_s: float
    peak_mb: float
    later: list[float] = field(default_factory=list)
    requests: int = 0
    lost: int = 0
    flagged: int = 0
    unflagged_worst: float = 0


def _first_tokens_ms(rows: pl.DataFrame) -> dict[str, float]:
    return {id_: ns / 1e6 for id_, ns in rows.select("response_id", "first_token_ns").drop_nulls().rows()}


def _imported(log: Path, judge: Referee) -> dict[str, float]:
    with Running([*OURS, "import", log, "-o", "imported.parquet"], judge) as run:
        run.finish()
    return _first_tokens_ms(pl.read_parquet(judge.folder / "imported.parquet"))


def _peer(tool: str, judge: Referee, streams: int, requests: int) -> tuple[Running, dict[str, float]]:
    command = peers.command(tool, judge, MODEL, streams, requests)
    with Running(command, judge) as run:
        run.until(lambda: judge.count >= requests, 1, weigh=True)
        run.finish()
    if tool in ("httpx", "openai"):
        return run, json.loads((judge.folder / "script.json").read_text())
    return run, _imported(judge.folder / ("out/profile_export.jsonl" if tool == "aiperf" else "out.json"), judge)


def _ours(tool: str, judge: Referee, streams: int, requests: int, model: str) -> tuple[Running, pl.DataFrame]:
    panes = min(streams, 8)
    command = [
        *OURS,
        *[f"{model}@{judge.url}"] * panes,
        "--concurrency",
        streams // panes,
        "-n",
        requests // panes,
        "-o",
        "run.parquet",
    ]
    in_app = tool.endswith("app")
    env = {"TTFT_TUI_CLOCK": "portable" if tool.endswith("portable") else ""}
    if tool.startswith("first"):
        env["PYTHONPATH"] = str(peers.first_release())
    with Running(command, judge, (200, 50) if in_app else None, **env) as run:
        run.until(lambda: judge.count >= requests, 1, weigh=True)
        if in_app:
            run.until(
                lambda: (
                    "✓ done".encode() in run.output
                    or (judge.folder / "run.parquet.journal").read_bytes().count(b"\n") > requests
                ),
                0.5,
            )
            run.press("q")
        run.finish(weigh=True)
    return run, pl.read_parquet(judge.folder / "run.parquet")


def _weigh_tokens(rows: pl.DataFrame, replies: list[dict], result: Result) -> None:
    truths = {reply["id"]: list(zip(reply["token_ms"], reply["write_ms"], strict=True)) for reply in replies}
    result.requests = len(rows)
    result.lost = sum(map(len, truths.values())) - rows["chunks"].list.len().sum()
    for id_, flags, chunks in rows.select("response_id", "flags", "chunks").drop_nulls().rows():
        pairs = [(chunk["at_ns"] / 1e6 - at, write) for chunk, (at, write) in zip(chunks, truths[id_], strict=False)]
        result.later += [abs(off) for off, _ in pairs[1:]]
        result.flagged += "client_lag" in flags
        if "client_lag" not in flags:
            # The referee can be paused in a write too, so this counts only what lies outside that.
            result.unflagged_worst = max(result.unflagged_worst, *(max(-off, off - write) for off, write in pairs))


def measure(tool: str, streams: int, secure: bool, model: str = MODEL, each: int = 5) -> Result:
    requests = streams * (20 if streams < 10 else each)
    with referee(secure) as judge:
        rows = None
        if tool not in ("httpx", *peers.PACKAGES):
            run, rows = _ours(tool, judge, streams, requests, model)
            reported = _first_tokens_ms(rows)
        else:
            run, reported = _peer(tool, judge, streams, requests)
        replies = judge.replies
    # A connection's first reply is left out, as the peers' clocks include connecting. Some never reuse one.
    first = {reply["connection"]: reply["id"] for reply in reversed(replies)}
    warm = [reply for reply in replies if first[reply["connection"]] != reply["id"]]
    warm = warm if len(warm) > len(replies) / 2 else replies[streams:]
    pairs = [(reported.get(reply["id"], reported.get(reply["request_id"])), reply["ttft_ms"]) for reply in warm]
    errors = [abs(theirs - truth) for theirs, truth in pairs if theirs is not None]
    if len(errors) < 0.9 * len(warm):
        raise RuntimeError(f"{tool} reported only {len(errors)} of {len(warm)} replies")
    result = Result(errors, (replies[0]["arrived_ns"] - run.launched_ns) / 1e9, run.peak_mb)
    if rows is not None:
        _weigh_tokens(rows, replies, result)
    print(f"{tool} {streams} https={secure}: {percentile(errors):.3f} ms", file=sys.stderr, flush=True)
    return result


def ms(value: float) -> str:
    return f"{value:.2f}" if value < 1 else f"{value:.1f}" if value < 10 else f"{value:,.0f}"


def main(tools: list[str], levels: list[int], stress: bool = True) -> None:
    cases = [(streams, secure) for secure in (False, True) for streams in levels]
    results = {(tool, case): measure(tool, *case) for case in cases for tool in tools}
    titles = [f"{'HTTPS' if secure else 'HTTP'}, {streams} streams" for streams, secure in cases]
    table(
        [
            "p95 error in the first token, ms",
            *titles,
            "Launch to first request",
            f"Peak memory at {levels[-1]} streams",
        ],
        [
            [
                NAMES[tool],
                *(ms(percentile(results[tool, case].errors)) for case in cases),
                f"{percentile((results[tool, (levels[0], secure)].launch_s for secure in (False, True)), 0):.2f} s",
                f"{results[tool, (levels[-1], False)].peak_mb:,.0f} MB",
            ]
            for tool in tools
        ],
    )
    detail = {
        (f"{levels[-1]} streams", secure): results["ours", (levels[-1], secure)]
        for secure in (False, True)
        if "ours" in tools
    }
    if stress:
        detail |= {
            ("1,024 streams at 20 tokens a second", secure): measure("ours", 1024, secure, "t500-j500-i50-n50", 3)
            for secure in (False, True)
        }
    table(
        [
            "ttft-tui under load",
            "p95 error in the first token",
            "p95 error in later tokens",
            "Tokens lost",
            "Requests flagged as doubtful",
            "Largest error in the other requests",
        ],
        [
            [
                f"{name}, {'HTTPS' if secure else 'HTTP'}",
                f"{ms(percentile(r.errors))} ms",
                f"{ms(percentile(r.later))} ms",
                r.lost,
                f"{r.flagged:,} of {r.requests:,}",
                f"{ms(r.unflagged_worst)} ms",
            ]
            for (name, secure), r in detail.items()
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", nargs="+", choices=NAMES, default=USUAL)
    parser.add_argument("--streams", nargs="+", type=int, default=[6, 64, 256])
    parser.add_argument("--no-stress", action="store_true", help="leave out the run at 1,024 streams")
    arguments = parser.parse_args()
    main(arguments.tools, arguments.streams, not arguments.no_stress)
