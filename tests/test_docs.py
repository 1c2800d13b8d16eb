"""The manual's commands and examples, run against a server on loopback that stands in for every host."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.analysis.test_lengths import train_tokenizer
from tests.helpers import ROOT, record, save
from tests.tap.made_up import helpdesk
from tests.wire.test_protocols import spoken
from ttft_tui.cli.commands import MODULES
from ttft_tui.config import load, themes
from ttft_tui.recording import names
from ttft_tui.ui import bindings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHORT_RUN = ["-n", 2, "--max-tokens", 5, "--force"]
# Flags that are added to the examples, so that each ends soon.
BRIEFLY = {
    "run": SHORT_RUN,
    "audit": SHORT_RUN,
    "demo": SHORT_RUN,
    "rerun": ["-n", 1, "--force"],
    "watch": ["--for", "1s"],
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def any_protocol(call):
    if call.command == "GET":
        return call.whole(200, {"data": [{"id": "m"}]})
    protocol = {"/api/chat": "ollama", "/v1/messages": "anthropic"}.get(call.seen.path, "chat")
    return call.whole(200, spoken(protocol, [], ["Ready"]), content_type="text/event-stream")


@pytest.fixture
def world(serve, local_servers, home, monkeypatch):
    url = serve(any_protocol).url
    local_servers(
        "".join(f'[providers.{name}]\nurl = "{url}"\n' for name in ("openai", "anthropic", "groq")), ollama=url
    )
    monkeypatch.setenv("GATEWAY_KEY", "a-key")
    monkeypatch.setenv("SLACK_WEBHOOK", url)
    for name, text in {
        "system.txt": "Be brief.",
        "manual.txt": "Some text.",
        "prompts.csv": "prompt\nHi",
        "tickets.csv": "queue,body\nbilling,Hi",
        "agent.txt": "Be brief.",
        "calls.jsonl": '{"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}]}',
        "log.csv": "first_byte\n5",
    }.items():
        Path(name).write_text(text)
    shutil.copytree(ROOT / "tests/samples/aiperf", ".", dirs_exist_ok=True)
    shutil.copy(ROOT / "tests/samples/guidellm.json", "benchmarks.json")
    train_tokenizer().save_pretrained("my-model")
    for name in ("before", "after"):
        save(home / f"library/{name}.parquet", [record(), record(target="b")])
    return url


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_commands(page, cli, world):
    if page.name == "tap.md":
        names.remember(helpdesk().path)
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(re.sub(r"@https?://\S+", f"@{world}", line), comments=True)
        assert program == "ttft-tui"
        command = arguments[0] if arguments[0] in MODULES else "run"
        has_conversations = "conversation" in line or "--turns" in line
        result = cli(*arguments, *BRIEFLY.get(command, []), *(["--turns", 2] if has_conversations else []))
        if command == "replay":
            result.refused(2, "needs a terminal")  # which it says only once the recordings have opened
        elif "sim:fail=1" in line:
            assert result.code == 1
        elif "--max-overhead" in line:
            assert result.code == 3, (line, result)  # two rounds can prove no limit
        else:
            assert result.code == 0, (line, result)


def test_the_python_config_and_theme_examples(home, capsys):
    exec(blocks(ROOT / "docs/export.md", "python")[0], {})
    assert "ttft_p95_ms" in capsys.readouterr().out
    (home / "config.toml").write_text(blocks(ROOT / "docs/configuration.md", "toml")[0])
    config = load.load().config
    assert (list(config.targets), bindings.remapped(config.keys)["pause"].keys) == (["gpt", "ours"], "space,ctrl+s")
    (home / "themes").mkdir()
    (home / "themes/mine.toml").write_text(blocks(ROOT / "docs/themes.md", "toml")[0])
    assert themes.load("mine").colors.accent == "#ff9ecb"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower(), anchor


def test_the_samples_are_listed_and_real(cli, exported):
    listed = re.findall(r"^\| `(.+?)`", (ROOT / "recordings/README.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(path.stem for path in (ROOT / "recordings").glob("*.parquet"))
    for name in listed:
        assert name in cli("list").out
        assert all(row["n"] > 5 and "simulated" not in row["flags"] for row in exported("summary", name))
