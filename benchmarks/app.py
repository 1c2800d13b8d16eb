"""How the app feels, measured in a pseudo-terminal: frames, keys, idling, replay and start-up."""

import json
import sys
import time
from bisect import bisect_left
from itertools import cycle, islice, pairwise

from benchmarks.common import OURS, ROOT, Referee, Running, cpu_s, memory_mb, percentile, referee, table
from ttft_tui.recording.store import open_path
from ttft_tui.replay.player import Player

TRACED = [sys.executable, "-P", ROOT / "benchmarks/traced.py"]
SIZE = 200, 50
SCROLLBACK = 100
LONGEST_FRAME_NS = 2 * 10**8


def _frames(judge: Referee) -> list[tuple[int, int]]:
    return json.loads((judge.folder / "frames.json").read_text())


def frames_per_s(judge: Referee, start_ns: int, end_ns: int) -> float:
    """Textual may write one frame in two parts."""
    times = [at for at, _ in _frames(judge) if start_ns <= at <= end_ns]
    count = sum(later - earlier > 10**7 for earlier, later in pairwise(times))
    return count / (end_ns - start_ns) * 1e9


def _key_answers(run: Running) -> str:
    """Tab selects a pane, which thickens its border, and Esc lets it go."""
    answers = []
    for key, sign in islice(cycle([("\t", "━━━━"), ("\x1b[27u", "╭─")]), 60):
        pressed = time.perf_counter()
        run.press(key)
        run.until(lambda sign=sign: sign.encode() in run.output)
        answers.append((time.perf_counter() - pressed) * 1000)
        run.wait(0.13)
    return f"{percentile(answers, 0.5):.0f} ms, {percentile(answers):.0f} ms"


def live(judge: Referee) -> list[list[str]]:
    targets = [f"t100-i5-n4000@{judge.url}"] * 12
    with Running([*TRACED, *targets, "-n", 1, "--max-tokens", 4000, "-o", "run.parquet"], judge, SIZE) as run:
        run.until(lambda: b"w100" in run.output)
        start = time.time_ns()
        run.wait(6)
        end = time.time_ns()
        answers = _key_answers(run)
        run.until(lambda: judge.count == 12, 0.5)
        run.wait(4)
        before = cpu_s(run.process.pid)
        run.wait(15)
        idle = (cpu_s(run.process.pid) - before) / 15
        run.press("q")
        run.finish()
    return [
        ["Frames a second, 12 panes at 200 tokens a second each", f"{frames_per_s(judge, start, end):.0f}"],
        ["A key's answer meanwhile, median and p95", answers],
        ["Idle, app and engine together", f"{idle:.1%} of a core"],
    ]


def scrollback(judge: Referee) -> list[list[str]]:
    """The rests between rounds, in which nothing moves, are left out."""
    targets = [f"t50-i5-n200@{judge.url}"] * 12
    with Running([*TRACED, *targets, "-n", SCROLLBACK + 12, "-o", "run.parquet"], judge, SIZE) as run:
        run.until(lambda: judge.count >= 12 * SCROLLBACK, 0.5)
        answers = _key_answers(run)
        keys_end = time.time_ns()
        run.wait(6)
        run.press("q")
        run.finish()
    times = [at for at, _ in _frames(judge) if at > keys_end]
    gaps = [later - earlier for earlier, later in pairwise(times) if later - earlier < LONGEST_FRAME_NS]
    rate = sum(gap > 10**7 for gap in gaps) / sum(gaps) * 1e9
    return [
        [f"Frames a second, the same with {SCROLLBACK} rounds of scrollback", f"{rate:.0f}"],
        ["A key's answer then, median and p95", answers],
    ]


def memory(judge: Referee) -> list[list[str]]:
    """In one run, at two moments. It takes in the engine."""
    targets = [f"t0-n20-b1@{judge.url}"] * 4
    sizes = []
    with Running([*OURS, *targets, "-n", 25_500, "--concurrency", 2, "-o", "run.parquet"], judge, SIZE) as run:
        for requests in (10_000, 100_000):
            run.until(lambda requests=requests: judge.count >= requests, 0.5)
            sizes.append(f"{memory_mb(run.process.pid):.0f} MB")
        run.press("q")
        run.finish()
    return [["Memory after 10,000 and 100,000 requests", ", ".join(sizes)]]


def replay(judge: Referee) -> list[list[str]]:
    with Running([*OURS, *[f"t300-j300-i20-n80@{judge.url}"] * 6, "-n", 4, "-o", "six.parquet"], judge) as run:
        run.finish()
    timeline = Player.of([open_path(judge.folder / "six.parquet")]).timeline
    with Running([*TRACED, "replay", "six.parquet"], judge, SIZE) as run:
        run.until(lambda: "■".encode() in run.output)
        run.press("q")
        run.finish()
    frames = [(at, shown) for at, shown in _frames(judge) if shown]
    origin = min(at - shown for at, shown in frames)  # when the replay's own clock started, at the latest
    due = [
        at
        for label, track in timeline.tracks.items()
        for clip in track.clips
        for at, _ in list(clip.events(label))[2:-1]
    ]
    late = [(frames[bisect_left(frames, at, key=lambda frame: frame[1])][0] - origin - at) / 1e6 for at in due]
    return [["A replayed token's delay, median and p95", f"{percentile(late, 0.5):.0f} ms, {percentile(late):.0f} ms"]]


def start_up(judge: Referee) -> list[list[str]]:
    nowhere = judge.url.replace("/v1", "")
    local = ("vllm", "sglang", "llamacpp", "lmstudio", "ollama")
    (judge.folder / "config.toml").write_text("".join(f'[providers.{name}]\nurl = "{nowhere}"\n' for name in local))
    times: dict[str, list[float]] = {"import": [], "help": [], "demo": []}
    for _ in range(7):
        for name, command in (("import", [sys.executable, "-c", "import textual.app"]), ("help", [*OURS, "--help"])):
            with Running(command, judge) as run:
                times[name].append(run.finish())
        with Running(OURS, judge, SIZE) as run:
            run.until(lambda run=run: b"albatross" in run.output)
            times["demo"].append((time.time_ns() - run.launched_ns) / 1e9)
            run.press("\x11")
            run.finish()
    base, help_, demo = (percentile(values, 0.5) for values in times.values())
    return [
        [f"`--help`, against `import textual.app` ({base:.2f} s)", f"{help_ / base:.2f} times"],
        ["The demo's first frame, against the same", f"{demo / base:.2f} times"],
    ]


PARTS = {part.__name__: part for part in (live, scrollback, memory, replay, start_up)}


def main(parts: list[str]) -> None:
    rows = []
    for name in parts:
        with referee() as judge:
            rows += PARTS[name](judge)
    table(["The app at 200x50", "Measured"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
