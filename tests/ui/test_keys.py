"""Keys: what they are bound to, and remapping them."""

import pytest

from tests.ui.driving import assert_shows, press
from tests.ui.scenes import SCENES, middle_of_a_race
from ttft_tui import UsageError
from ttft_tui.config import editing
from ttft_tui.ui import bindings


@pytest.mark.parametrize("scene", ["race", "held", "stats", "requests", "library", "watch"])
async def test_every_key_that_a_page_offers_has_a_handler(scene):
    async with (app := SCENES[scene].make()).run_test() as pilot:
        await SCENES[scene].arrange(pilot)
        offered = {action.id for action in app.main.offered()}
        assert offered - set(app.main.handlers()) == set()


async def test_keys_are_remapped_everywhere_and_the_palette_runs_actions():
    editing.save({"view": "ctrl+v", "zoom": "v", "faster": ">"}, "keys")
    async with (app := middle_of_a_race()).run_test(size=(200, 50)) as pilot:
        await press(pilot, "v", "ctrl+v", "greater_than_sign")
        assert_shows(app, "pane 1/6", "placeholder view", "ctrl+v view", "2x")
        await press(pilot, "ctrl+p", *"the stats")
        assert_shows(app, "key: 2")
        await press(pilot, "enter")
        assert_shows(app, "verdict")
        await press(pilot, "question_mark")
        await pilot.press("ctrl+q")
        assert app.return_code == 0


async def test_moving_a_key_leaves_it_to_the_other_actions_that_share_it():
    editing.save({"again": "g"}, "keys")
    async with (app := SCENES["library"].make()).run_test() as pilot:
        await press(pilot, "r")
        assert_shows(app, "Rename the recording")


def test_a_config_keeps_a_key_that_a_later_action_has_by_default():
    actions = bindings.remapped({"theme": "o"})
    assert (actions["theme"].keys, actions["order"].keys, actions["flip"].keys) == ("o", "", "O")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"veiw": "x"}, "'view'"),
        ({"view": "z"}, "both view and zoom"),
        ({"view": "spcae"}, "'space'"),
        ({"view": "ctrl+q"}, "cannot"),
    ],
)
def test_bad_key_bindings(changes, words):
    with pytest.raises(UsageError, match=words):
        bindings.remapped(changes)
