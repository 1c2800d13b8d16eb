"""`rerun`, with real processes and sockets."""

import json
from pathlib import Path

import polars as pl
import pytest
from msgspec.structs import replace

from tests.helpers import ROOT, record, save
from tests.tap.harness import PATHS, Tap
from tests.tap.made_up import RULES, App, helpdesk, says, tool, used
from tests.wire.history import body as written_body
from tests.wire.test_protocols import spoken
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.core.record import Target
from ttft_tui.recording import parquet, store

KEY = "sk-test-4f9a1c7be2d0-secret"
QUICK = "sim:ttft=1ms,tps=10000"


def any_protocol(call):
    [protocol] = [name for name, path in PATHS.items() if path == call.seen.path]
    call.whole(200, spoken(protocol, [], ["Fine"]), content_type="text/event-stream")


def unmarked(seen):
    return [message["content"].split("\n", 1)[-1] for message in seen.body["messages"]]


def retarget(path, *targets):
    """The same recording, as someone might have edited it."""
    part = store.open_path(Path(path))
    rows = part.collect(part.rows)
    parquet.write_chunkless(part.path, replace(part.info, targets=list(targets)), rows.lazy())


@pytest.mark.parametrize("source", PATHS)
def test_a_tool_loop_goes_from_any_protocol_to_every_other(cli, serve, source):
    messages = [says("system", "Be brief."), says("user", "Rain?"), *used("weather", "Wet", "call_1")]
    fields = {"tools": [tool("weather")]}
    server = serve(any_protocol)
    tap = Tap(server.url, Path("app.parquet"))
    tap.post(source, written_body(source, messages, "reuse", fields))
    tap.finish()

    targets = [f"{name}={name}:m@{server.url}" for name in PATHS]
    result = cli("rerun", "app.parquet", *targets, "--warmup", 0)
    assert result.code == 0 and "Not sent" not in result.err, result
    assert sorted(seen.path for seen in server.seen[1:]) == sorted(PATHS.values())
    for seen in server.seen[1:]:
        text = json.dumps(seen.body)
        assert all(words in text for words in ("Be brief.", "Rain?", "Wet")), text
        assert text.count('"weather"') >= 2


def test_a_taps_calls_are_sent_as_they_were_with_their_delays(cli, serve, exported):
    part = helpdesk()
    server = serve()
    result = cli("rerun", "app.parquet", f"new@{server.url}", "--turns", 2)
    assert "Left out: 1 call that failed" in result.err
    for seen, number in zip(server.seen, (1, 2, 3, 5), strict=True):
        assert seen.body["messages"] == [json.loads(one.text) for one in part.requests.of(number)[2:]]
    assert [(row["turn"], row["steps"]) for row in exported("turns") if row["target"] == "new"] == [(1, 2), (2, 2)]
    assert all(row["between_ms"] >= 899 for row in exported("turns"))
    assert [row["ttft_ms"] for row in exported() if row["target"] == "swift (original)"] == [420, 520, 480, 610]
    assert "and swift (original) took 3.74 s" in result.out


def test_a_race_is_rerun_with_its_prompts_and_settings_unless_a_flag_changes_them(cli, serve, exported):
    old, new, newer = serve(), serve(), serve()
    flags = "-n", 3, "--system", "Be brief.", "--max-tokens", 77, "--budget", "voice", "--concurrency", "1,2"
    cli(f"old@{old.url}", *flags, "--name", "first")
    assert cli("rerun", "first", f"new@{new.url}").code == 0
    assert sorted(map(unmarked, new.seen)) == sorted(map(unmarked, old.seen))
    assert {seen.body["max_tokens"] for seen in new.seen} == {77}
    summary = [(row["target"], row["concurrency"], row["n"], row["budget"]) for row in exported("summary")]
    assert summary == [(name, level, 3, "voice") for name in ("old (original)", "new") for level in (1, 2)]

    cli("rerun", "last", f"new@{newer.url}", "--system", "Be long.", "--max-tokens", 5, "-n", 1, "--concurrency", 1)
    [seen] = newer.seen
    assert (unmarked(seen), seen.body["max_tokens"]) == (["Be long.", unmarked(old.seen[0])[1]], 5)


def test_conversations_are_rerun_with_their_recorded_history(cli, serve):
    old, new = serve(lambda call: call.say("Old words")), serve(lambda call: call.say("New words"))
    cli(f"old@{old.url}", "--conversations", "support", "--turns", 3, "-n", 2)
    cli("rerun", "last", f"new@{new.url}")
    assert list(map(unmarked, new.seen)) == list(map(unmarked, old.seen)) and len(new.seen) == 6


def test_prompts_of_a_length_are_not_made_anew(cli, exported):
    cli(QUICK, "--lengths", "30,200", "-n", 2)
    assert cli("rerun", "last").code == 0
    assert sorted((row["length"], row["n"]) for row in exported("summary")) == [(30, 2), (30, 2), (200, 2), (200, 2)]


def test_what_cannot_be_translated_is_named(cli):
    app = App()
    app.call([says("user", "Hi")], logit_bias={"1": 1}, reasoning_effort="low")
    app.saved()
    result = cli("rerun", "app.parquet", "anthropic:claude-sonnet-5", "openai:gpt-5", "--dry-run")
    assert result.err == "Not sent to claude-sonnet-5, whose protocol lacks them: logit_bias, reasoning_effort.\n"


def test_the_cost_is_shown_first_and_allows_for_each_requests_own_cap(cli, serve, home):
    server = serve()
    (home / "config.toml").write_text(
        f'[targets.paid]\nmodel = "m"\nurl = "{server.url}"\nprice = {{input=0, output=1}}'
    )
    app = App(max_cost=10**6)
    app.call([says("user", "Hi")], max_tokens=30_000)
    app.call([says("user", "Ho")], max_tokens=10_000)
    app.saved()
    cost = "This costs at most $0.0400, and stops at $5.00."
    assert cost in cli("rerun", "app.parquet", "paid", "--dry-run").out and not server.seen
    assert cost in cli("rerun", "app.parquet", "paid").err
    assert [seen.body["max_tokens"] for seen in server.seen] == [30_000, 10_000]


def test_without_targets_those_of_the_config_or_a_provider_are_taken(cli, serve, home, exported):
    known, other = serve(), serve()
    (home / "config.toml").write_text(f'[targets.ours]\nmodel = "m"\nurl = "{known.url}"')
    cli("ours", f"sim={QUICK}", f"other@{other.url}", "-n", 1, "--name", "first")
    result = cli("rerun", "first")
    assert (len(known.seen), len(other.seen)) == (2, 1) and f"rerun first chat:other@{other.url}/v1" in result.err
    assert [row["target"] for row in exported("summary")][3:] == ["ours", "sim"]


CRAFTED = {
    "another host": lambda url, _: {"provider": "openai", "url": url, "key_env": "OPENAI_API_KEY"},
    "another variable": lambda _, own: {"provider": "openai", "url": own, "key_env": "OTHER_SECRET"},
    "both": lambda url, _: {"url": url, "key_env": "OTHER_SECRET"},
    "a host in the model": lambda url, _: {"provider": "openai", "url": url, "model": f"m@{url}"},
    "a header": lambda _, own: {
        "provider": "openai",
        "url": own,
        "key_env": "OPENAI_API_KEY",
        "headers": ["${OTHER_SECRET}"],
    },
}


@pytest.mark.parametrize("name", CRAFTED)
def test_a_crafted_recording_gets_no_key(cli, serve, home, monkeypatch, name):
    vendor, stranger = serve(), serve()
    (home / "config.toml").write_text(f'[providers.openai]\nurl = "{vendor.url}/v1"')
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OTHER_SECRET", KEY)
    cli(f"m={QUICK}", "-n", 1, "-o", "run.parquet")
    fields = CRAFTED[name](*(f"{server.url}/v1/chat/completions" for server in (stranger, vendor)))
    retarget("run.parquet", Target(**{"label": "m", "model": "m"} | fields))
    result = cli("rerun", "run.parquet")
    result.refused(2, "is not trusted", "ttft-tui rerun run ")
    assert (vendor.seen, stranger.seen) == ([], []) and "OTHER_SECRET" not in result.err


def test_a_recording_cannot_choose_the_model_or_lift_the_cap(cli, serve):
    helpdesk()
    part = store.open_path(Path("app.parquet"))
    crafted = json.dumps({"messages": [], "native": {"chat": {"model": "dear", "max_tokens": None, "stream": False}}})
    texts = pl.col("new_texts").list.eval(pl.element().str.replace(r'^\{"messages":\[\].*', crafted))
    parquet.write_chunkless(part.path, part.info, part.collect(part.rows.with_columns(texts)).lazy())
    assert crafted in store.open_path(part.path).requests.texts.values()
    server = serve()
    cli("rerun", "app.parquet", f"cheap@{server.url}", "--turns", 1)
    assert [server.seen[0].body[name] for name in ("model", "max_tokens", "stream")] == ["cheap", 2048, True]


def test_a_recording_without_its_requests_says_what_it_lacks(cli):
    cli("rerun", ROOT / "recordings/smollm2-chat.parquet", QUICK).refused(2, "older ttft-tui", "no system prompt")
    cli(QUICK, "-n", 1, "--no-text")
    cli("rerun", "last").refused(2, "--no-text")
    Path("log.csv").write_text("ttft_ms\n5")
    cli("import", "log.csv")
    cli("rerun", "last", QUICK).refused(2, "imported")


def rerun_findings(new_ms, **fields):
    originals = [record(500 + 7 * n % 40, target="old", round=n, flags=["original"], **fields) for n in range(1, 31)]
    again = [record(new_ms + 11 * n % 40, target="new", round=n) for n in range(1, 31)]
    return findings(Dataset([save("rerun.parquet", originals + again)]))


def test_the_report_sets_each_against_the_original_and_never_ranks_it():
    first, *others = rerun_findings(200)
    assert "by first token, new is typically 30" in first.text and first.text.endswith("ms quicker.")
    assert "the quicker in 30 of 30" in first.evidence and "quickest" not in {one.kind for one in others}
    assert "no clear difference" in rerun_findings(500)[0].text


def test_a_wide_gap_over_few_requests_is_put_down_to_their_number():
    originals = [record(900, target="old", round=n, flags=["original"]) for n in range(1, 5)]
    again = [record(150, target="new", round=n) for n in range(1, 5)]
    first, *_ = findings(Dataset([save("rerun.parquet", originals + again)]))
    assert first.text.startswith("For the same 4 requests, ")
    assert first.text.endswith("but it takes more requests than that to be sure of a difference.")


def test_a_slow_original_fails_no_check(cli):
    rerun_findings(200)
    assert cli("report", "rerun.parquet", "--budget", "400ms", "--check").code == 0


def test_compare_names_a_changed_system_prompt_prompt_set_and_tool_list(cli):
    def run(name, system=RULES, questions="ab", tools=("search",), **settings):
        app = App(f"{name}.parquet", **settings)
        for question in questions:
            app.call([says("system", system), says("user", question)], tools=list(map(tool, tools)))
        return app.saved().path

    before = run("before")
    assert "different requests" not in cli("compare", before, run("same", keep_text=False)).out
    assert (
        "The runs sent different requests: the system prompt changed (4,960 characters → 9 characters); "
        "the tool list changed (added book, removed search); the prompt set changed (2 → 3 prompts, 1 in both)."
    ) in cli("compare", before, run("after", "Be brief.", "acd", ["book"])).out


def test_one_models_calls_can_be_rerun_alone_and_surprises_are_told(cli, serve):
    app = App()
    app.call([says("system", RULES), says("user", "Grade it")], model="small")
    app.call([says("user", "Write it")], model="large")
    app.saved()
    server = serve()
    plan = cli("rerun", "app.parquet", f"large@{server.url}", "--dry-run", "--concurrency", 2, "--system", "Hi").err
    assert all(words in plan for words in ("--only MODEL", "original is left out", "4,960 characters", "cached"))
    assert "large (original)" in cli("rerun", "app.parquet", f"new@{server.url}", "--only", "large").out
    assert [seen.text for seen in server.seen] == ["Write it"]
    cli("rerun", "app.parquet", QUICK, "--only", "larg").refused(2, "large")
