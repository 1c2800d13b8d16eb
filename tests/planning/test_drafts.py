"""A draft starts the run that it was made from, and so does its command."""

import shlex

import pytest
from msgspec import structs

from ttft_tui.cli import main, measuring
from ttft_tui.config import load, paths
from ttft_tui.planning import probes
from ttft_tui.planning.drafts.command import command_of
from ttft_tui.planning.drafts.draft import Draft

CONFIG = """
[defaults]
system = "From the config."
tag = "team=a"

[targets.ours]
model = "big"
url = "http://h.test"
body = { top_p = 0.5 }
price = { input = 1, output = 2 }
"""


@pytest.fixture
def set_up(monkeypatch):
    paths.user_config().parent.mkdir(parents=True, exist_ok=True)
    paths.user_config().write_text(CONFIG)
    made = []
    monkeypatch.setattr(measuring, "race", lambda setup, *_, **__: made.append(setup) or 0)

    def of(command):
        with pytest.raises(SystemExit, match="0"):
            main(shlex.split(command))
        return made[-1]

    return of


def essence(setup):
    return dict(setup.entries), structs.replace(setup.settings, seed=0), setup.system or None, setup.tags


@pytest.mark.parametrize(
    "command",
    [
        "ours sim:swift",
        "ours two=ours --reasoning two=high --body 'ours={\"seed\": 1}' --system ''",
        "chat:qwen3:8b@http://h.test x=chat:qwen3:8b@http://h.test --reasoning off --header 'X-Team: a'",
        "sim:ttft=5ms,tps=9 --lengths 30,1k --cache bust,reuse --serial --no-text --max-cost 0.25",
        "ours --turns 3 --conversations voice --history recorded --pause 1s..2s --budget speech --tag b=c",
        "ours -p 'Two\nlines' -p 'Other' --rate 0.5,2 --together",
        "capacity ours --up-to 40 --pause 2s --budget 300ms",
    ],
)
def test_a_draft_and_its_command_repeat_the_run(set_up, command):
    setup = set_up(command)
    draft = Draft.of(setup, setup.entries, load.load().config)
    assert essence(draft.set_up(strict=True)) == essence(setup)
    assert essence(set_up(command_of(draft, []).removeprefix("ttft-tui "))) == essence(setup)


def test_a_default_can_be_cleared_and_other_kinds_keep_what_was_typed(set_up):
    setup = set_up("ours --turns 2")
    draft = Draft.of(setup, setup.entries, load.load().config).with_text("system", "").with_text("turns", "4")
    race = draft.with_kind("lengths").with_kind("race")
    for made in (race.set_up(strict=True), set_up(command_of(race, []).removeprefix("ttft-tui "))):
        assert not (made.system or made.settings.turns or made.settings.lengths)
    assert race.with_kind("conversation").set_up(strict=True).settings.turns == 4


@pytest.mark.parametrize("every", ["250ms", "60s", "1234567ms", "14d"])
def test_a_watch_keeps_its_interval(set_up, every):
    watch = probes.as_watch(set_up("ours"), probes.parse_every(every))
    draft = Draft.of(watch, watch.entries, load.load().config)
    assert draft.set_up(strict=True).settings.every_ns == watch.settings.every_ns
