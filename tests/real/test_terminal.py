"""The app in a real terminal, from the checkout and as users install it."""

import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import COMMAND, ROOT, alive, children, until
from tests.real.servers import MODELS
from tests.real.terminal import Terminal

pytestmark = pytest.mark.real


def installed(source, folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, source], check=True)
    return [folder / "bin/ttft-tui"]


@pytest.fixture(params=["checkout", "wheel", "git"])
def command(request, tmp_path):
    if request.param == "wheel":
        subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, ROOT], check=True)
        return installed(next(tmp_path.glob("*.whl")), tmp_path / "venv")
    return installed(f"git+{ROOT.as_uri()}", tmp_path / "venv") if request.param == "git" else COMMAND


def test_two_real_models_race_replay_and_export(command, ollama):
    targets = [f"{name}@{ollama}" for name in MODELS]
    with Terminal([*command, *targets, "-n", 2, "--max-tokens", 8, "--warmup", 1, "--name", "pair"]) as terminal:
        terminal.shows("round 2/2", "✓ done", "1st", *MODELS)
        terminal.press("Enter")
        terminal.press("Name a colour.", "Enter")
        terminal.shows("round 3/3", "✓ done", "Name a colour.")
        terminal.press("Escape")
        terminal.shows("q quit")
        terminal.press("q")
        assert terminal.exit_code() == 0
        terminal.shows("Recorded as pair", "p95")

    def run(*arguments):
        return subprocess.run([*command, *arguments], capture_output=True, text=True, check=True).stdout

    rows = list(csv.DictReader(io.StringIO(run("export", "pair", "--table", "requests", "--text"))))
    assert len(rows) == 8 and {row["status"] for row in rows} - {"empty"} == {"ok"}
    with Terminal([*command, "replay", "pair", "--speed", 8, "--theme", "light"]) as terminal:
        terminal.shows(
            "▶ replay",
            "round 3/3",
            "■",
            *(word for row in rows[-2:] for word in re.findall(r"[a-z]{2,9}", row["answer"])[-1:]),
        )
        terminal.press("C-q")
        assert terminal.exit_code() == 0
    assert "sample" in run("list")


def test_a_newcomer_gets_from_the_demo_to_their_own_race(ollama, local_servers, exported, home):
    local_servers("[defaults]\nn = 1\nmax_tokens = 8", ollama=ollama)
    with Terminal(COMMAND, (80, 24)) as terminal:
        terminal.shows("simulated", "Found ollama (2 models). Press a")
        terminal.press("a")
        terminal.shows("ollama:smollm2-360m")
        for keys, sign in ((["Space"], "1 ticked"), (["Down", "Space"], "2 ticked"), (["C-s"], "● save")):
            terminal.press(*keys)
            terminal.shows(sign)
        terminal.press("Enter")
        terminal.shows("Nothing is sent until you press space")
        terminal.press("Space")
        terminal.shows("round 1/1", "✓ done")
        assert "simulated" not in terminal.screen()
        terminal.press("q")
        assert terminal.exit_code() == 0
    assert {row["target"].removesuffix(":latest"): row["n"] for row in exported("summary")} == dict.fromkeys(MODELS, 1)
    assert "smollm2-360m" in (home / "config.toml").read_text()


@pytest.mark.parametrize("ending", ["close", "C-c"])
def test_a_closed_terminal_or_ctrl_c_saves_the_run_and_leaves_no_process(serve, exported, ending):
    server = serve(lambda call: call.say() if call.number < 3 else call.hang())
    with Terminal([*COMMAND, f"m@{server.url}", "sim:ttft=1ms,tps=5000", "-o", "run.parquet"]) as terminal:
        terminal.shows("round 3/20")
        (app,) = children(terminal.shell_pid)
        everyone = [app, *children(app)]
        if ending == "close":
            terminal.close()
        else:
            terminal.press(ending)
            assert terminal.exit_code() == 130
        until(lambda: not any(map(alive, everyone)), 15)
    assert [path.name for path in Path().iterdir()] == ["run.parquet"]
    assert [row["status"] for row in exported() if row["target"] == "m"] == ["ok", "ok", "cancelled"]


def test_no_color_and_escape_codes_from_a_model(serve):
    server = serve(lambda call: call.say("\x1b[31mred\x1b]0;title\x07", " [/] [b"))
    with Terminal([*COMMAND, f"m@{server.url}", "-n", 1], env={"NO_COLOR": "1"}) as terminal:
        terminal.shows("␛[31mred␛]0;title␇ [/] [b", "✓ done")
        terminal.resize(60, 16)
        terminal.shows("? help  q quit")
        codes = [
            code.split(";")[2:5]
            for code in terminal.screen(colors=True).replace("m", "\x1b[").split("\x1b[")
            if code[1:4] == "8;2"
        ]
        assert all(len(set(rgb)) == 1 for rgb in codes)
        assert terminal.tmux("display", "-p", "#{pane_title}").strip() != "title"
