"""Random keys, clicks and resizes on every screen.

RANDOM_INPUT_STEPS=2000 pytest tests/ui/test_random_input.py runs it long.
"""

import os
import random

import pytest
from textual import events
from textual.binding import Binding
from textual.keys import key_to_character

from tests.ui.driving import let_pass, text
from tests.ui.scenes import SCENES
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.app import TtftApp
from ttft_tui.ui.bindings import ACTIONS
from ttft_tui.ui.settings.form import KEYS as FORM_KEYS

STEPS = int(os.environ.get("RANDOM_INPUT_STEPS", "25"))
BOUND = [key for action in (*ACTIONS, *FORM_KEYS) for key in action.all_keys]
KEYS = [*BOUND, *["escape", "enter", "down"] * 4, "ctrl+p", "backspace", "y", "0", "9", "é", "天"]
SIZES = [(80, 24), (120, 35), (200, 50), (40, 12), (20, 6), (59, 30)]
PASTES = ["[/] [b", "two\r\nlines\x1b[2J", "word " * 400]


async def act(pilot, chance):
    """Events are posted as a terminal would send them, with no wait for the app between two."""
    app = pilot.app
    spot = (chance.randrange(app.size.width), chance.randrange(app.size.height))
    [what] = chance.choices(["keys", "click", "resize", "paste", "wheel"], weights=[12, 5, 1, 1, 1])
    if what == "keys":
        for key in chance.choices(KEYS, k=chance.randint(1, 2)):
            [binding] = Binding.make_bindings([(key, "")])
            app.post_message(events.Key(binding.key, key_to_character(binding.key) if len(key) > 1 else key))
    elif what == "click":
        for kind in [events.MouseDown, events.MouseUp] * chance.randint(1, 2):
            app.post_message(kind(None, *spot, 0, 0, 1, False, False, False))
    elif what == "resize":
        await pilot.resize_terminal(*chance.choice(SIZES))
    elif what == "paste":
        app.post_message(events.Paste(chance.choice(PASTES)))
    else:
        wheel = chance.choice([events.MouseScrollUp, events.MouseScrollDown])
        app.post_message(wheel(None, *spot, 0, 0, 0, False, False, False))


@pytest.mark.parametrize("name", SCENES)
async def test_no_input_breaks_a_screen(name, monkeypatch):
    monkeypatch.setattr(LiveRun, "start", lambda _: None)  # a scene's targets are not for calling
    monkeypatch.setattr(TtftApp, "exit", lambda *_: None)  # a click may land on Quit
    chance = random.Random(f"{name} {STEPS}")
    scene = SCENES[name]
    async with (app := scene.make()).run_test(notifications=True) as pilot:
        await scene.arrange(pilot)
        for _ in range(STEPS):
            await act(pilot, chance)
            await let_pass(pilot, chance.choice([0, 40, 900]))
            assert app.is_running and "\x1b" not in text(app)
    for run in app.work.runs:
        run.seal()
