"""Ten times the requests, a long watch, long prompts and long input: does anything grow faster than it should?"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable

from benchmarks.common import OURS, ROOT, Running, memory_mb, percentile, referee, table
from ttft_tui.core.packet import Packet
from ttft_tui.planning.filler import Filler
from ttft_tui.planning.lengths import Layout, Ruler, load_tokenizer
from ttft_tui.recording.store import open_path
from ttft_tui.replay.player import Player
from ttft_tui.ui.app_clock import AppClock
from ttft_tui.ui.widgets.gauges import Gauges
from ttft_tui.wire.reply import Reply


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _recording(count: int) -> dict[str, float]:
    found = {}
    with referee() as judge:
        targets = [f"t0-n200-b1@{judge.url}"] * 4
        with Running([*OURS, *targets, "-n", count // 4, "--concurrency", 2, "-o", "run.parquet"], judge) as run:
            run.until(lambda: judge.count >= 0.9 * count, count / 50_000, weigh=True)
            found["Memory while recording, MB"] = run.peak_mb
            found["Record and summarise, s"] = run.finish()
        commands = {"Report, s": ["report"], "Export the requests, s": ["export", "--table", "requests", "-o", "a.csv"]}
        commands["Export the chunks, s"] = ["export", "--table", "chunks", "-o", "a.parquet"]
        for name, command in commands.items():
            with Running([*OURS, *command, "run.parquet"], judge) as run:
                found[name] = run.finish()
        path = judge.folder / "run.parquet"
        opening = [sys.executable, "-m", "benchmarks.opening", path]
        found["Open for replay, s"] = percentile(
            (float(subprocess.check_output(opening, cwd=ROOT)) for _ in range(5)), 0.5
        )
        player, chance = Player.of([open_path(path)]), random.Random(1)

        def seek() -> None:
            player.seek(chance.randrange(player.timeline.duration_ns))
            for lane in player.board.lanes.values():
                Gauges(lane, AppClock())

        seek()
        found["Seek, with every pane's figures, p95 in ms"] = percentile(seconds(seek) * 1000 for _ in range(40))
    return found


def recordings(small: int) -> None:
    few, many = _recording(small), _recording(10 * small)
    rows = [[name, f"{few[name]:.3g}", f"{many[name]:.3g}", f"{many[name] / few[name]:.1f}"] for name in few]
    table(["With replies of 200 tokens", f"{small:,} requests", f"{10 * small:,} requests", "Ratio"], rows)


def soak(small: int) -> None:
    with referee() as judge:
        flags = "--every", "5ms", "--no-ui", "--status-file", "status.json", "--for", "14m"
        with Running([*OURS, "watch", *[f"t0-n1@{judge.url}"] * 4, *flags], judge) as run:
            sizes = []
            for probes in (small, 10 * small, 10 * small + small // 2):
                run.until(lambda probes=probes: judge.count >= probes, 0.5)
                run.wait(10 if probes > 10 * small else 0)  # the part that rolled over is sealed by then
                sizes.append(memory_mb(run.process.pid) if probes != 10 * small else 0)
            run.process.terminate()
            run.finish()
    table(
        ["Watch", f"{small:,} probes", f"Past {10 * small:,}", "Ratio"],
        [["Memory, MB", f"{sizes[0]:.1f}", f"{sizes[2]:.1f}", f"{sizes[2] / sizes[0]:.2f}"]],
    )


def inputs() -> None:
    def event(text: str) -> bytes:
        return b"data: %s\n\n" % json.dumps({"choices": [{"delta": {"content": text}}]}).encode()

    def parse(data: bytes, read: int) -> float:
        reply = Reply("chat")
        return seconds(lambda: [reply.feed([Packet(data[at : at + read], at)]) for at in range(0, len(data), read)])

    shapes = {
        "many events": lambda size: parse(event(" word") * (size // 50), 4096),
        "one long line in small reads": lambda size: parse(event("x" * size), 64),
        "text that keeps starting a tag": lambda size: parse(event("<thin" * (size // 5)), 4096),
    }
    ratios = {
        name: min(shape(8 << 20) for _ in range(2)) / min(shape(1 << 20) for _ in range(3))
        for name, shape in shapes.items()
    }
    rows = [[f"Parsing 8 MiB against 1 MiB: {name}", f"{ratio:.1f} times"] for name, ratio in ratios.items()]
    tokenizer = load_tokenizer("HuggingFaceTB/SmolLM2-135M-Instruct")
    built = seconds(lambda: Ruler(tokenizer, Filler(1), Layout()).prompts(10_000, "bust", 20))
    table(["Large input", "Measured"], [*rows, ["Building 20 prompts of 10,000 tokens", f"{built:.2f} s"]])


PARTS = {"inputs": lambda _: inputs(), "recordings": recordings, "soak": soak}


def main(parts: list[str], small: int = 10_000) -> None:
    for part in parts:
        PARTS[part](small)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--small", type=int, default=10_000, help="the smaller of the two sizes")
    arguments = parser.parse_args()
    main(arguments.parts, arguments.small)
