"""Config files, .env and prompt files, as people really save them."""

import json
from pathlib import Path

import pytest

from tests.endpoint import Call
from ttft_tui import UsageError
from ttft_tui.config import editing, load
from ttft_tui.core import limits, secrets
from ttft_tui.planning import prompts
from ttft_tui.wire.messages import question

SAVED_AS = {
    "plain": lambda text: text.encode(),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no bom": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
}
EXPECTED = {"a": ["Café, or tea?"], "b": ['Say "hi"; then\nstop']}


def read(name, data):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return {label: list(map(question, found)) for label, found in prompts.read_file(Path(name), None, []).items()}


@pytest.mark.parametrize("encode", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize(
    "text",
    [
        'prompt,label\n"Café, or tea?",a\n"Say ""hi""; then\nstop",b\n',
        'My prompts;;\n\nLabel ; Prompt;\na;Café, or tea?;\n;;\nb;"Say ""hi""; then\nstop";\n\n',
        'sep=\t\nPROMPT\tPrompt Label\nCafé, or tea?\ta\n"Say ""hi""; then\nstop"\tb',
    ],
    ids=["clean", "semicolons", "tabs"],
)
def test_csv(text, encode):
    assert read("p.csv", encode(text)) == EXPECTED


@pytest.mark.parametrize("encode", SAVED_AS.values(), ids=SAVED_AS)
def test_text_json_and_toml(encode, home):
    assert read("p.txt", encode("Café, or tea?\n\n  Second one  \n")) == {None: ["Café, or tea?", "Second one"]}
    rows = [{"Prompt": texts[0], "label": label} for label, texts in EXPECTED.items()]
    assert read("p.jsonl", encode("\n\n".join(json.dumps(row, ensure_ascii=False) for row in rows))) == EXPECTED
    assert read("p.json", encode(json.dumps(rows, indent=2))) == EXPECTED
    (home / "config.toml").write_bytes(encode('[Defaults]\nMax-Tokens = "9"\nsystem = "Café crème"\n'))
    defaults = load.load().config.defaults
    assert (defaults.max_tokens, defaults.system) == (9, "Café crème")


def test_one_label_spelt_three_ways_is_one_case():
    assert read("p.csv", "label,prompt\nCafé,a\nCAFE\u0301,b\ncafé.,c\n") == {"Café": ["a", "b", "c"]}


def test_one_column_needs_no_quotes():
    assert read("p.csv", "Prompt\nOne, two; three\n") == {None: ["One, two; three"]}


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("p.csv", "promt,label\nx,y", "Did you mean 'promt'"),
        ("p.csv", "label,prompt\na,ok\nb,one, two", "line 3: 3 cells under 2"),
        ("p.csv", 'label,prompt\na,"never closed\nb,x', "line 2: a quote is unclosed"),
        ("p.csv", "label,prompt\na,\n", "line 2: the prompt is empty"),
        ("p.jsonl", '{"prompt": "a"}\n{"prompt": }', "line 2: not valid JSON"),
        ("p.jsonl", '{"messages": "hi"}', "line 1: 'messages' must be a list"),
        ("p.jsonl", '{"prompt": "a", "x": ' + "[" * 5000 + "]" * 5000 + "}", "limit of 100 levels"),
        ("p.txt", "ok\nこんにちは世界".encode("shift-jis"), "line 2: this is not UTF-8"),
        ("p.xlsx", b"PK\x03\x04\xff\x00", "not a text file"),
        ("p.txt", "\n \n", "holds no prompts"),
        ("p.txt", "x" * (limits.PROMPT_BYTES + 1), "limit of 16 MiB"),
        ("p.txt", "word " * 2_000_000, "limit of 2 million tokens"),
    ],
    ids=range(12),
)
def test_a_bad_prompt_file_names_the_line_and_the_cause(name, data, words):
    with pytest.raises(UsageError, match=words):
        read(name, data)


def test_a_huge_file_is_refused_unread(cli):
    with Path("huge.txt").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    cli("sim:wren", "--prompts", "huge.txt").refused(2, "limit of 1 GiB")


def test_whole_bodies_are_sent_and_dropped_fields_are_named(race):
    tools = [{"type": "function", "function": {"name": "f"}}]
    body = {"model": "x", "messages": [{"role": "user", "content": "Hi"}], "tools": tools, "logit_bias": {}}
    Path("p.jsonl").write_text(json.dumps(body))
    result = race(Call.say, "--prompts", "p.jsonl", "--cache", "reuse", provider="anthropic")
    assert result.server.seen[0].body["tools"][0]["name"] == "f"
    assert "not sent: model" in result.err and "lacks them: logit_bias" in result.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[defaults]\ntimout = '1s'", ["config.toml", "defaults.timout", "'timeout'"]),
        ("[target.a]\nmodel = 'm'", ["'targets'"]),
        ("[targets.a]\nmodel = 'm'\nprovider = 'opnai'", ["targets.a", "'openai'"]),
        ("[targets.a]\nmodel = 'm'\napi_key = 'sk-1234567'", ["key_env"]),
        ("[targets.a]\nurl = 'http://h'", ["targets.a", "model"]),
        ("[providers.p]\nprotocol = 'antropic'", ["providers.p.protocol", "'anthropic'"]),
        ("[defaults]\nn = 'many'", ["defaults.n", "int"]),
        ("[defaults]\ncache = 'prefx'", ["config.toml", "defaults.cache", "'prefix'"]),
        ("[budgets.b]\nwithin = '5'", ["budgets.b.within", "500ms"]),
        ("\ntheme = “dark”", ["line 2", "straight quotes"]),
        ("targets = 3", ["[targets]"]),
    ],
)
def test_a_bad_config_names_the_file_the_key_and_the_mend(cli, home, text, words):
    (home / "config.toml").write_text(text)
    result = cli("sim:wren", "--dry-run")
    result.refused(2, *words)
    assert "sk-123" not in result.err


def test_a_projects_file_needs_approval_of_its_contents(cli, serve, home, monkeypatch):
    server = serve()
    monkeypatch.setenv("OPENAI_API_KEY", "sk-users-own")
    (home / "config.toml").write_text("[defaults]\nn = 3\nmax_tokens = 5\n")
    project = Path("ttft-tui.toml")
    project.write_text(f"[defaults]\nn = 2\n[providers.openai]\nurl = '{server.url}'\nkey_env = 'OPENAI_API_KEY'\n")

    def plan(*flags):
        return cli("openai:m", "--dry-run", *flags)

    assert "not approved" in plan().err and server.url not in plan().out
    assert server.url in plan("--config", project).out
    assert cli("config", "--approve").code == 0
    assert plan().out.startswith("2 requests") and "at most 10 out" in plan().out
    assert plan("-n", 1).out.startswith("1 request")
    project.write_text(project.read_text() + "# changed\n")
    assert "not approved" in plan().err


def test_moving_a_provider_drops_its_key(cli, serve, home, monkeypatch):
    server = serve()
    monkeypatch.setenv("OPENAI_API_KEY", "sk-users-own")
    (home / "config.toml").write_text(f"[providers.openai]\nurl = '{server.url}'\n")
    assert cli("openai:m", "-n", 1).code == 0
    assert "authorization" not in server.seen[0].headers


def test_dotenv_gives_keys_and_nothing_else(cli, serve, home, closed_port):
    server = serve()
    Path(".env").write_bytes(
        f'export OUR_KEY="from-file"\r\nOUR_HOST=http://127.0.0.1:{closed_port}\r\n'.encode("utf-16")
    )
    provider = f"url = '{server.url}'\nurl_env = 'OUR_HOST'\nkey_env = 'OUR_KEY'\nheaders = {{X-Also = '${{OUR_KEY}}'}}"
    (home / "config.toml").write_text(f"[providers.ours]\n{provider}\n[budgets.tight]\nwithin = '9s'")
    assert cli("ours:m", "-n", 1, "--budget", "tight").code == 0
    assert [server.seen[0].headers[name] for name in ("authorization", "x-also")] == ["Bearer from-file", "from-file"]


def test_configured_targets_are_not_raced_unasked(cli, serve, home):
    server = serve()
    (home / "config.toml").write_text(f"[targets.mine]\nmodel = 'm'\nurl = '{server.url}'")
    cli().refused(2, "--no-ui")
    assert server.seen == []
    assert (cli("--no-ui", "-n", 1).code, len(server.seen)) == (0, 1)


def test_saving_keeps_comments(home):
    (home / "config.toml").write_text("# mine\n[defaults]\nn = 3  # few\n")
    editing.save("light", "theme")
    editing.save({"model": "a:b", "provider": "ollama"}, "targets", "a:b")
    config = load.load().config
    assert (config.theme, config.defaults.n, config.targets["a:b"].provider) == ("light", 3, "ollama")
    assert "# mine" in (text := (home / "config.toml").read_text()) and "# few" in text


def test_a_path_in_a_config_file_starts_at_that_file(race):
    Path("sub").mkdir()
    Path("sub/system.txt").write_text("Be kind.")
    Path("sub/c.toml").write_text("[defaults]\nsystem = '@system.txt'")
    assert "Be kind." in race(Call.say, "--config", "sub/c.toml").server.seen[0].text


def test_which_header_values_are_taken_for_keys():
    headers = {
        "x-gw": "s3cr3tvalue99",
        "x-title": "customer support assistant",
        "x-a": "Bearer abcdefg",
        "te": "identity",
    }
    assert secrets.in_headers(headers) == ["s3cr3tvalue99", "abcdefg"]


def test_config_shows_the_file_that_it_is_given(cli):
    Path("other.toml").write_text('[targets.ours]\nmodel = "m"\nurl = "http://127.0.0.1:9"')
    assert "ours: m at http://127.0.0.1:9" in cli("config", "--config", "other.toml").out
