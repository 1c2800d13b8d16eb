"""An option is declared once, and every way of giving it follows from that."""

import ast
import json
import os
import shutil
import subprocess
import sys

import msgspec
import pytest

from tests.helpers import ROOT
from ttft_tui import UsageError
from ttft_tui.api import RunOptions
from ttft_tui.cli.flags import SHARED
from ttft_tui.config import load
from ttft_tui.core.options import OPTIONS, Options, Settings, read_settings
from ttft_tui.planning.settings import check_option

# One option of each simple kind, as they would be written in core/options.py.
NEW_FIELDS = """
class Options:
    laps: Annotated[int | None, Count(spelling="--laps", placeholder="N", help="Laps. Default {default}.",
        section=Section.HOW, low=1, high=9, default=3, setting="laps", in_watch="flag_and_config")] = None
    tilt: Annotated[float | None, Number(spelling="--tilt", placeholder="X", help="Tilt.",
        section=Section.HOW, low=0, high=1, setting="tilt")] = None
    nap: Annotated[str | None, Duration(spelling="--nap", placeholder="1s", help="Nap.",
        section=Section.HOW, default="2s", setting="nap_ns")] = None
    gait: Annotated[str | None, Choice(spelling="--gait", placeholder="walk|trot", help="Gait.",
        section=Section.HOW, choices=("walk", "trot"), setting="gait")] = None
    hum: Annotated[bool | None, Switch(spelling="--hum", help="Hum.", section=Section.HOW, setting="hum")] = None

class Settings:
    laps: int = 1
    tilt: float = 0.0
    nap_ns: int = 0
    gait: str = "walk"
    hum: bool = False
"""
PRINT_STORED = """
import pathlib, sys
from ttft_tui.recording import library
stored = library.open_parts(pathlib.Path(sys.argv[1]))[0].info.settings
print(stored.laps, stored.tilt, stored.nap_ns, stored.gait, stored.hum)
"""


def classes_in(module):
    return {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}


@pytest.fixture(scope="module")
def grown_package(tmp_path_factory):
    """A copy of the package in which core/options.py, and no other file, has new options."""
    folder = tmp_path_factory.mktemp("grown")
    for name in ("ttft_tui", "themes"):
        shutil.copytree(ROOT / name, folder / name)
    path = folder / "ttft_tui/core/options.py"
    module = ast.parse(path.read_text("utf-8"))
    for name, addition in classes_in(ast.parse(NEW_FIELDS)).items():
        classes_in(module)[name].body += addition.body
    path.write_text(ast.unparse(module), "utf-8")
    return folder


@pytest.fixture
def python(grown_package):
    def run(*arguments, **variables):
        env = os.environ | {"PYTHONPATH": str(grown_package)} | variables
        done = subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)
        return done.stdout + done.stderr

    return run


def test_a_new_option_has_help_and_completion(python):
    assert "--laps N Laps. Default 3." in " ".join(python("-m", "ttft_tui", "run", "--help").split())
    watch_help = python("-m", "ttft_tui", "watch", "--help")
    assert "--laps" in watch_help
    assert "--tilt" not in watch_help
    shell = {"_TTFT_TUI_COMPLETE": "bash_complete", "COMP_WORDS": "ttft-tui run --gait t", "COMP_CWORD": "3"}
    assert python("-m", "ttft_tui", **shell).split() == ["plain,trot"]


def test_a_new_option_is_checked(python, home):
    assert "--laps cannot be 10. Give a number from 1 to 9." in python("-m", "ttft_tui", "sim:wren", "--laps", "10")
    (home / "config.toml").write_text("[defaults]\ngait = 'trott'")
    assert "defaults.gait: Unknown --gait 'trott'. Did you mean 'trot'?" in python("-m", "ttft_tui", "sim:wren")


def test_a_new_option_is_stored_from_a_flag_a_config_file_or_its_default(python, serve, home):
    (home / "config.toml").write_text("[defaults]\ntilt = 0.5\ngait = 'walk'")
    python(
        "-m", "ttft_tui", f"m@{serve().url}", "-n", "1", "--nap", "5ms", "--gait", "Trot", "--hum", "-o", "a.parquet"
    )
    assert python("-c", PRINT_STORED, "a.parquet") == "3 0.5 5000000 trot True\n"


def test_a_new_option_is_stored_from_measure(python, serve):
    python("-c", f"import ttft_tui; ttft_tui.measure('m@{serve().url}', n=1, laps=7, out='a.parquet')")
    assert python("-c", PRINT_STORED, "a.parquet") == "7 0.0 2000000000 walk False\n"


def test_every_option_is_declared_and_typed_for_measure():
    assert list(OPTIONS) == list(Options.__struct_fields__)
    assert set(RunOptions.__annotations__) == set(OPTIONS)


def test_a_flag_is_spelt_as_its_config_key():
    for name, option in SHARED.items():
        assert option.flag.partition("/")[0].lstrip("-").replace("-", "_") == name


def test_every_setting_comes_from_an_option_or_is_worked_out():
    worked_out = {"every_ns", "budget", "keep_text", "pause_max_ns", "tapped", "rates", "up_to"}
    declared = {option.setting for option in OPTIONS.values() if option.setting}
    assert declared | worked_out == set(Settings.__struct_fields__)


def test_the_defaults_are_of_their_settings_types():
    defaults = read_settings(Options())
    assert msgspec.json.decode(msgspec.json.encode(defaults), type=Settings) == defaults


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("n", None, 20),
        ("rate", None, None),
        ("timeout", "", 240_000_000_000),
        ("lengths", ["30,1.5k", 30, "2M"], [30, 1500, 2_000_000]),
        ("cache", "Prefix, bust", ["prefix", "bust"]),
        ("cache", ",", ["bust"]),
    ],
)
def test_one_value_is_read(name, value, expected):
    assert OPTIONS[name].read(value) == expected


@pytest.mark.parametrize(
    ("name", "good", "bad", "words"),
    [
        ("warmup", 0, -1, "from 0 to 1,000,000"),
        ("timeout", "1ms", "0s", "longer than 0"),
        ("lengths", "2m", "3m", "limit of 2 million"),
        ("budget", "voice", "vocie", "'voice'"),
        ("tag", "a=b", "a", "NAME=VALUE"),
    ],
)
def test_one_value_is_checked_without_a_run(name, good, bad, words):
    config = load.load().config
    check_option(name, good, config)
    with pytest.raises(UsageError, match=words):
        check_option(name, bad, config)


@pytest.mark.parametrize(
    ("text", "expected"), [("0", (0, None)), ("1s..1s", (10**9, None)), ("0..2ms", (0, 2_000_000))]
)
def test_a_pause_is_a_duration_or_a_range(text, expected):
    settings = read_settings(Options(pause=text))
    assert (settings.pause_ns, settings.pause_max_ns) == expected


@pytest.mark.parametrize(("level", "first_kind"), [("off", "answer"), ("low", "reasoning")])
def test_the_simulator_obeys_the_reasoning_switch_of_a_local_server(cli, exported, level, first_kind):
    switch = json.dumps({"chat_template_kwargs": {"enable_thinking": level != "off"}})
    assert cli("sim:ttft=5ms,think=20ms,tps=2000", "-n", 1, "--body", switch).code == 0
    assert exported()[0]["first_token_kind"] == first_kind
