import os

import pytest
from rich.color import Color

from tests.ui.driving import assert_shows, press, screen, settle
from tests.ui.scenes import SCENES, middle_of_a_race
from ttft_tui import UsageError
from ttft_tui.config import editing, load, themes

BUILT_IN = ["dark", "light", "high-contrast", "colorblind"]


def contrast(one, other):
    def luminance(rgb):
        linear = [v / 12.92 if (v := channel / 255) <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for channel in rgb]
        return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    dark, light = sorted(luminance(color.get_truecolor()) for color in (one, other))
    return (light + 0.05) / (dark + 0.05)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_text_colour_meets_wcag_aa_on_both_grounds(name):
    colors = themes.load(name).colors
    roles = "text", "muted", "accent", "reasoning", "answer", "waiting", "good", "warn", "bad"
    for ink in (*(getattr(colors, role) for role in roles), *colors.series):
        for ground in (colors.background, colors.surface):
            assert contrast(Color.parse(ink), Color.parse(ground)) >= (7 if name == "high-contrast" else 4.5), ink


@pytest.mark.parametrize("scene", ["race", "stats", "requests", "held", "add_models"])
@pytest.mark.parametrize("name", BUILT_IN)
async def test_so_does_what_is_drawn(name, scene):
    editing.save(name, "theme")
    async with (app := SCENES[scene].make()).run_test(size=(96, 28)) as pilot:
        await SCENES[scene].arrange(pilot)
        words = [segment for row in screen(app) for segment in row if any(map(str.isalnum, segment.text))]
        assert len(words) > 20
        assert [s.text for s in words if contrast(s.style.color, s.style.bgcolor) < 4.5] == []


async def test_the_choice_is_remembered():
    async with (app := middle_of_a_race()).run_test() as pilot:
        await press(pilot, "t")
    assert app.palette.name == middle_of_a_race().palette.name == load.load().config.theme == "high-contrast"


async def test_a_broken_theme_falls_back_and_reloads_when_saved(home):
    (home / "themes").mkdir()
    (mine := home / "themes/mine.toml").write_text("[colors]\nbackgrond = '#000'")
    editing.save("mine", "theme")
    async with (app := middle_of_a_race()).run_test(size=(160, 40), notifications=True) as pilot:
        await settle(pilot)
        assert_shows(app, "'background'?", "wren")
        assert app.palette.name == "dark"
        mine.write_bytes("Dark = false\r\n[Colors]\r\nBackground = 'FED'".encode("utf-16"))
        os.utime(mine, (1, 1))
        await settle(pilot)
        assert app.palette.name == "mine"
        assert screen(app)[3][0].style.bgcolor.get_truecolor().hex == "#ffeedd"
        assert app.palette.colors.text == themes.load("light").colors.text


@pytest.mark.parametrize(
    ("content", "words"),
    [("[colors]\ngood = 'green'", "colors.good"), ("base = 'drak'", "'dark'"), ("[colors]\nseries = []", "empty")],
)
def test_a_bad_theme_names_the_key(home, content, words):
    (home / "themes").mkdir()
    (home / "themes/mine.toml").write_text(content)
    with pytest.raises(UsageError, match=words):
        themes.load("mine")
