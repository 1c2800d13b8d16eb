"""A fixed, simulated recording, and the app stopped at a known instant of it."""

import random

from tests.helpers import record, save
from ttft_tui.config import load, paths
from ttft_tui.core.budget import Budget
from ttft_tui.core.record import Chunk
from ttft_tui.core.units import MS, SECOND
from ttft_tui.replay.player import Player
from ttft_tui.sim import profile, script
from ttft_tui.sim.questions import BRIEFLY, QUESTIONS
from ttft_tui.ui.app import TtftApp
from ttft_tui.ui.workspace import Workspace

SUPPORT = Budget("support", "ttft", 2 * SECOND)


def demo_records(rounds=20, models=tuple(profile.DEMOS["audit"].models), seed=3):
    chance, records, at = random.Random(seed), [], 0
    for number in range(1, rounds + 1):
        question = list(QUESTIONS)[(number - 14) % len(QUESTIONS)]
        for name in models:
            model = profile.parse(name.partition("-")[0])
            wait = model.draw_wait(chance, 25)
            tokens = script.tokens(model, question, chance)
            chunks = [
                Chunk(int(wait + t.after_ns), "answer" if t.field == "content" else "reasoning", t.text, len(t.text))
                for t in tokens
            ]
            thought = sum(chunk.kind == "reasoning" for chunk in chunks)
            fields = {
                "prompt": f"{question} {BRIEFLY}",
                "output_tokens": len(chunks),
                "reasoning_tokens": thought,
                "flags": ["simulated"],
            }
            records.append(
                record(target=name, round=number, at_ns=at, chunks=chunks, end_ns=chunks[-1].at_ns + MS, **fields)
            )
        at += max(one.end_ns for one in records[-len(models) :]) + 800 * MS
    return records


def demo(name="demo", **options):
    return save(paths.library() / f"{name}.parquet", demo_records(**options), budget=SUPPORT)


def stopped_at(*parts, number=1, after_ms=0, **options):
    player = Player.of(list(parts))
    player.seek(player.timeline.rounds[number - 1].start_ns + after_ms * MS)
    player.paused = True
    return TtftApp(Workspace(load.load().config, players=[player]), **options)


def screen(app):
    """What is on the screen, as rows of segments."""
    return [list(strip) for strip in app.screen._compositor.render_strips()]


def text(app):
    return "\n".join("".join(segment.text for segment in row) for row in screen(app))


async def settle(pilot, *keys):
    """Presses the keys one at a time, and after each waits for the app to come to rest."""
    for key in keys or [None]:
        if key:
            await pilot.press(key)
        before = None
        for _ in range(600):
            pilot.app.wake()
            await pilot.pause(0.02)
            if not pilot.app.busy and before == (before := text(pilot.app)):
                break


async def shows(pilot, *texts):
    for _ in range(1500):
        if all(words in text(pilot.app) for words in texts):
            return
        await pilot.pause(0.02)
    raise AssertionError(f"{texts} never showed on:\n{text(pilot.app)}")
