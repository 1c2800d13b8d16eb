"""`key_command`, from the config file to the server, with real commands."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.helpers import alive, until
from tests.ui.driving import press, until_shown
from tests.ui.scenes import app_of
from ttft_tui.config import endpoints, key_commands, load
from ttft_tui.config.schema import TargetEntry
from ttft_tui.ui.workspace import Workspace

# Prints a new token each time, and counts its runs in a file beside the config.
MINT = """
import pathlib
runs = pathlib.Path("runs")
runs.write_text(runs.read_text() + "." if runs.exists() else ".")
print(f"minted-token-{len(runs.read_text())}")
"""
AZ = """print('{"accessToken": "entra-token", "expires_on": 4000000000}')"""


def python(code, *arguments):
    return json.dumps([sys.executable, "-c", code, *arguments])


@pytest.fixture
def configure(home, local_servers):
    def write(url, command=None, more=""):
        local_servers(f'[providers.acme]\nurl = "{url}"\nkey_command = {command or python(MINT)}\n{more}')

    return write


def runs(folder):
    return len((folder / "runs").read_text()) if (folder / "runs").exists() else 0


def sent_keys(server):
    return [seen.headers.get("authorization", "").removeprefix("Bearer ") for seen in server.seen]


def takes_only(token):
    def script(call):
        sent = call.seen.headers["authorization"]
        if sent != f"Bearer {token}":
            call.whole(401, {"error": {"message": f"{sent} has expired"}})
        elif call.command == "GET":
            call.whole(200, {"data": [{"id": "big"}]})
        else:
            call.say("You sent ", sent)

    return script


def test_it_runs_once_for_every_target_and_stream(cli, serve, configure, home):
    server = serve()
    configure(server.url)
    assert cli("acme:a", "acme:b", "-n", 4, "--concurrency", 4).code == 0
    assert (runs(home), set(sent_keys(server))) == (1, {"minted-token-1"})


def test_a_lapsed_key_is_renewed_and_neither_key_nor_command_is_kept(cli, serve, configure, home, exported):
    configure(serve(takes_only("minted-token-2")).url, python(MINT, "--password=hunter-22"))
    result = cli("acme:a", "-n", 8, "--concurrency", 4)
    rows = exported()
    assert (result.code, runs(home), len(rows)) == (0, 2, 8)
    assert {(row["status"], row["answer"]) for row in rows} == {("ok", "You sent Bearer [hidden]")}
    [recording] = (home / "library").glob("*.parquet")
    kept = result.out + result.err + recording.read_bytes().decode("latin-1")
    assert "minted-token" not in kept and "hunter" not in kept


def test_a_wrong_key_names_the_command(cli, serve, configure, exported):
    configure(serve(takes_only("another")).url)
    assert cli("acme:a", "-n", 5).code == 1
    [row] = exported()
    assert "Bearer [hidden] has expired. Check the key from key_command (python" in row["error"]


def test_a_renewal_sees_the_variables_that_the_first_run_saw(cli, serve, configure, monkeypatch):
    monkeypatch.setenv("VAULT", "the-vaults-password")
    more = 'headers = { X-Vault = "${VAULT}" }'
    configure(serve(takes_only("minted-token-2")).url, python(f"import os; os.environ['VAULT']{MINT}"), more)
    assert cli("acme:a", "-n", 1).code == 0


def test_calibration_renews_too(cli, serve, configure, exported):
    def counts_tokens(call):
        if call.seen.headers["authorization"] == "Bearer minted-token-1":
            return call.whole(401, {})
        return call.say(counts=(len(call.seen.text) // 2, None))

    configure(serve(counts_tokens).url)
    assert cli("acme:a", "-n", 1, "--lengths", 400).code == 0
    assert exported()[0]["input_tokens"] == pytest.approx(400, abs=10)


def test_models_are_listed_with_a_key_that_is_still_good(cli, serve, configure):
    configure(serve(takes_only("minted-token-2")).url)
    assert cli("models", "acme").out == "acme:big\n"


def test_what_sends_nothing_runs_nothing(cli, configure, home):
    configure("https://llm.test", python(MINT, "hunter-22"))
    plan, survey = cli("acme:a", "--dry-run").out, cli("models").out
    assert "key     from key_command (python" in plan and "key from key_command (python" in survey
    assert "hunter" not in plan + survey and runs(home) == 0


def test_a_projects_command_is_shown_and_runs_only_once_approved(cli, serve):
    server = serve()
    Path("ttft-tui.toml").write_text(
        f'[targets.ours]\nmodel = "m"\nurl = "{server.url}"\nkey_command = {python(MINT, "an argument")}\n'
        '[providers.openai]\nkey_command = "./fetch --all"'
    )
    assert cli("ours", "-n", 1).code == 2
    for shown in (cli("config").out, cli("config", "--approve").out):
        assert "command  targets.ours runs " in shown and "'an argument'" in shown
        assert "command  providers.openai runs ./fetch --all" in shown
    assert (runs(Path.cwd()), server.seen) == (0, [])
    assert (cli("ours", "-n", 1).code, sent_keys(server)) == (0, ["minted-token-1"])


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ('"no-such-tool get"', "(no-such-tool) was not found"),
        ('"sk-s3cret-pasted-here"', "(its program) was not found"),
        ('"PW=s3cret tool"', "(its program) was not found"),
        (python("import sys; print('s3cret'); sys.exit('s3cret')"), "exit code 1"),
        (python("pass"), "printed nothing"),
        (python("print('your s3cret is')"), "that no key has"),
        (python("while True: print('s3cret')"), "far more than a key"),
        ('"pass show s3cret | head -1"', "no shell"),
        ('"pass \'s3cret"', "not closed"),
        ("[]", "must be a program"),
        ('["s3cret", 1]', "must be a program"),
        ('{ words = ["s3cret"], folder = "/" }', "must be a program"),
        ('"tool"\nkey_env = "NAME"', "both"),
    ],
)
def test_a_command_that_gives_no_key_gets_one_line(cli, configure, closed_port, command, words):
    configure(f"http://127.0.0.1:{closed_port}", command)
    result = cli("acme:a")
    result.refused(2, "key_command", words)
    assert "s3cret" not in result.err


def test_a_command_that_hangs_is_ended(cli, configure, closed_port, monkeypatch):
    monkeypatch.setattr(key_commands, "PATIENCE_S", 0.1)
    configure(f"http://127.0.0.1:{closed_port}", python("import time; time.sleep(60)"))
    cli("acme:a").refused(2, "did not end in")


@pytest.mark.skipif(os.name == "nt", reason="it needs signals")
def test_a_renewal_that_hangs_does_not_outlive_the_run(launch, serve, configure, home):
    hangs = "import os, time\nif len(runs.read_text()) > 1: open('pid', 'w').write(str(os.getpid())); time.sleep(60)"
    configure(serve(takes_only("another")).url, python(MINT + hangs))
    process = launch("acme:a")
    pid = int(until(lambda: (home / "pid").exists() and (home / "pid").read_text()))
    process.kill()
    until(lambda: not alive(pid))


def test_a_line_is_split_into_words_and_no_shell_sees_it(tmp_path):
    command = key_commands.parse("op read 'op://a b/#key' $HOME;ls", tmp_path / "config.toml", "here")
    assert (command.words, command.folder) == (("op", "read", "op://a b/#key", "$HOME;ls"), str(tmp_path))


def resolved(home, text, **entry):
    (home / "config.toml").write_text(text)
    return endpoints.resolve("t", TargetEntry(model="m", **entry), load.load().config, priced=False)


@pytest.mark.parametrize(
    ("table", "code", "header"),
    [
        ('protocol = "anthropic"', "print('static')", {"x-api-key": "static"}),
        ('protocol = "anthropic"', AZ, {"authorization": "Bearer entra-token"}),
        ('protocol = "gemini"', "print('ya29.token')", {"authorization": "Bearer ya29.token"}),
        ('key_header = "api-key"', "print('static')", {"api-key": "static"}),
        ('key_header = "api-key"', AZ, {"authorization": "Bearer entra-token"}),
        ('key_header = "X-Token"', AZ, {"x-token": "entra-token"}),
    ],
)
def test_an_access_token_goes_as_a_bearer(home, table, code, header):
    text = f'[providers.acme]\nurl = "http://llm.test"\nkey_command = {python(code)}\n{table}'
    headers = resolved(home, text, provider="acme").headers
    assert {name: value for name, value in headers.items() if name != "anthropic-version"} == header


def test_which_key_a_target_gets(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-the-shell")
    monkeypatch.setenv("OWN_KEY", "its-own")
    text = f"[providers.openai]\nkey_command = {python(MINT)}"

    def key(**entry):
        return resolved(home, text, provider="openai", **entry).headers.get("authorization")

    assert (key(key_env="OWN_KEY"), key(url="http://elsewhere.test")) == ("Bearer its-own", None)
    assert (key(headers={"Authorization": "Mine"}), runs(home)) == ("Mine", 0)
    assert key() == "Bearer minted-token-1"
    for changes in ('url = "http://elsewhere.test"', 'key_env = "OWN_KEY"'):
        Path("other.toml").write_text(f"[providers.openai]\n{changes}")
        assert load.load(Path("other.toml")).config.providers["openai"].key_command is None


async def test_the_app_adds_a_model_and_goes_on_drawing_while_its_command_runs(serve, local_servers, home):
    waits = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)\nprint('picked-token')"
    server = serve(takes_only("picked-token"))
    local_servers(f'[targets.ours]\nmodel = "m"\nurl = "{server.url}"\nkey_command = {python(waits)}')
    app = app_of(Workspace(load.load().config))
    try:
        async with app.run_test(size=(120, 36)) as pilot:
            await press(pilot, "1", "a")
            await until_shown(pilot, "my config")
            await pilot.press("enter")
            await until_shown(pilot, "Waiting for key_command")
            (home / "go").touch()
            await until_shown(pilot, "Press space to start")
            await press(pilot, "space")
            await until_shown(pilot, "You sent Bearer [hidden]")
    finally:
        (home / "go").touch()
        for run in app.work.runs:
            run.seal()
