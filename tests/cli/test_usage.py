import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import record, save

SIM = "sim:wren"
TWO_HOSTS = ["a@http://127.0.0.1:1", "b@http://127.0.0.1:2"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["opnai:gpt-5"], ["'opnai'", "'openai'"]),
        (["qwen3:8b@http://h"], ["chat:qwen3:8b"]),
        (["gpt-5"], ["provider or a URL"]),
        (["m@localhost:8000"], ["http(s)://"]),
        (["http://h:1"], ["needs a model"]),
        (["m@http://h:port"], ["not a valid URL"]),
        (["m@http://127.0.0.999"], ["not a valid URL"]),
        (["openai:"], ["names no model"]),
        (["openai:gpt-5"], ["OPENAI_API_KEY"]),
        (["azure:x"], ["AZURE_OPENAI_ENDPOINT"]),
        (["exprot", "last"], ["'export'"]),
        (["demo", "openning"], ["'opening'"]),
        (["sim:tft=1s"], ["'ttft'"]),
        (["sim:ttft=2s,total=1s"], ["total"]),
        ([SIM, "--timeot", "1s"], ["--timeout"]),
        ([SIM, "--timeout", "5"], ["500ms"]),
        ([SIM, "--timeout", "0s"], ["longer than 0"]),
        ([SIM, "-n", "0"], ["-n", "from 1"]),
        ([SIM, "-n", "x"], ["-n"]),
        ([SIM, "--rate", "nan"], ["--rate"]),
        ([SIM, "--budget", "vocie"], ["'voice'"]),
        ([SIM, "--view", "blnk"], ["'blank'"]),
        ([SIM, "--theme", "drak"], ["'dark'"]),
        ([SIM, "--reasoning", "hi"], ["'high'"]),
        ([SIM, "--reasoning", "wern=low"], ["'wren'"]),
        ([SIM, "--body", "{"], ["not valid JSON"]),
        ([SIM, "--header", "nocolon"], ["colon"]),
        ([SIM, "--header", "A: b\r\nC: d"], ["HTTP forbids"]),
        ([SIM, "--tag", "x"], ["NAME=VALUE"]),
        ([SIM, "--name", "../up"], ["cannot name"]),
        ([SIM, "-o", "run.csv"], ["export"]),
        ([SIM, "-p", " "], ["empty"]),
        ([SIM, "--concurrency", "1,x"], ["'x'"]),
        ([SIM, SIM, "--concurrency", "513", "--workers", "1"], ["limit of 1,024"]),
        ([SIM] * 65, ["limit of 64"]),
        ([SIM, "--lengths", "3m"], ["limit of 2 million"]),
        ([SIM, "--max-overhead", "5ms"], ["--baseline"]),
        ([*TWO_HOSTS, "--key-env", "HOME"], ["2 hosts", "a=NAME"]),
        ([*TWO_HOSTS, "--header", "A: b"], ["2 hosts"]),
        (["export"], ["RECORDING"]),
        (["export", "last", "-o", "x.xlsx"], ["--format"]),
        (["replay", "--speed", "99"], ["0.1 to 16"]),
    ],
    ids=lambda value: " ".join(value)[:30],
)
def test_bad_usage_is_one_line(cli, home, arguments, words):
    cli(*arguments).refused(2, *words)
    assert not list(home.glob("library/*"))


@pytest.mark.parametrize(
    "arguments",
    [
        ["m@http://h", "--key-env", "sk-live-abcdef123456"],
        ["m@http://u:abcdef123456@h:x"],
        ["m@ftp://h/?key=abcdef123456"],
    ],
)
def test_a_key_in_the_wrong_place_is_not_repeated(cli, arguments):
    result = cli(*arguments)
    assert (result.code, "abcdef" in result.err) == (2, False)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import ttft_tui.engine.__main__", "textual polars scipy transformers"),
        ("import ttft_tui", "textual polars httpx"),
        (
            "from ttft_tui.cli import root; root.main(['--help'], standalone_mode=False)",
            "polars plotext transformers textual httpx",
        ),
        (
            "import ttft_tui.cli.launch, ttft_tui.cli.measuring, ttft_tui.cli.ending",
            "polars plotext transformers scipy",
        ),
    ],
)
def test_heavy_libraries_load_late(code, absent):
    probe = f"{code}; import sys; print('loaded:', *set(sys.modules) & set({absent.split()}))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).splitlines()[-1] == "loaded:"


def test_a_file_s_name_given_as_text_is_pointed_out(cli):
    Path("system.txt").write_text("Be brief.")
    assert "write --system @system.txt" in cli("sim:wren", "--system", "system.txt", "--dry-run").err
    assert cli("sim:wren", "--system", "@system.txt", "-p", "long " * 2000, "--dry-run").err == ""


@pytest.mark.parametrize(
    ("host", "order"), [("127.0.0.1", "one target at a time"), ("gpu.example", "all targets together")]
)
def test_local_providers_on_this_machine_take_turns(cli, host, order):
    assert order in cli("ollama:a@http://127.0.0.1:1", f"llamacpp:b@http://{host}:2", "--dry-run").out


@pytest.mark.parametrize("name", ["COLUMNS", "LINES"])
def test_a_size_of_zero_is_an_unknown_size(cli, monkeypatch, name):
    save("run.parquet", [record(100, round=1), record(200, round=2)])
    usual = cli("report", "run.parquet")
    monkeypatch.setenv(name, "0")
    assert cli("report", "run.parquet") == usual


def test_a_closed_stdout_gets_one_line(launch):
    run = launch("list", stdout=None, preexec_fn=lambda: os.close(1))
    _, complaint = run.communicate()
    assert run.returncode == 2 and complaint.count("\n") == 1 and "Standard output is closed" in complaint


def test_help_has_the_common_flags_first_and_each_command_s_own_defaults(cli):
    first_section = cli("run", "--help").out.partition("Common flags:")[2].partition("\n\n")[0]
    assert "--budget" in first_section and "--corpus" not in first_section
    audit = " ".join(cli("audit", "--help").out.split())
    assert "Output cap. Default 50." in audit and "2048" not in audit
