"""What is sent, and when."""

import threading
from itertools import pairwise
from pathlib import Path

import pytest

from tests.endpoint import Call


def test_a_round_leaves_together_with_one_prompt_behind_different_markers(cli, serve):
    both = threading.Barrier(2, timeout=20)
    server = serve(lambda call: (both.wait(), call.say()))
    assert cli(f"a@{server.url}", f"b@{server.url}", "-n", 3).code == 0
    markers, questions = zip(*(seen.text.split("\n") for seen in server.seen), strict=True)
    assert (len(set(markers)), len(set(questions)), questions[::2]) == (6, 3, questions[1::2])


def test_one_seed_gives_the_same_prompts_behind_new_markers(race):
    first, second = (race(Call.say, "--seed", 7, "--system", "Be kind.", n=4).server.seen for _ in range(2))
    assert [seen.body["messages"][1] for seen in first] == [seen.body["messages"][1] for seen in second]
    systems = [seen.body["messages"][0]["content"] for seen in first + second]
    assert len(set(systems)) == 8 and all(text.endswith("]\nBe kind.") for text in systems)


@pytest.mark.parametrize("targets", [("a", "b", "--serial"), ("llamacpp:a", "llamacpp:b")])
def test_serial_requests_never_overlap(cli, serve, exported, targets):
    server = serve(lambda call: call.say(wait=0.05))
    assert cli(*(t if t.startswith("-") else f"{t}@{server.url}" for t in targets), "-n", 8, "--seed", 1).code == 0
    assert all(later.at - earlier.at >= 0.05 for earlier, later in pairwise(server.seen))
    rows = exported()
    assert {row["target"] for row in rows[::2]} == {"a", "b"}
    assert sum("warmup" in row["flags"] for row in rows) == 2 * (len(targets) == 2)
    assert [row["n"] for row in exported("summary")] == [8, 8]


def test_each_label_and_concurrency_is_a_case(race, exported):
    Path("prompts.csv").write_text("label,prompt\nshort,Hi\nlong,Hello there\n")
    race(Call.say, "--prompts", "prompts.csv", "--concurrency", "1,3", "--tag", "site=lab", n=3)
    cases = [(row["prompt_label"], row["concurrency"], row["n"], row["tag_site"]) for row in exported("summary")]
    assert cases == [("long", 1, 3, "lab"), ("long", 3, 3, "lab"), ("short", 1, 3, "lab"), ("short", 3, 3, "lab")]


def test_flags_shape_only_the_target_they_name(cli, serve, monkeypatch):
    monkeypatch.setenv("B_KEY", "key-for-b")
    a, b = serve(), serve()
    shaping = ["--key-env", "b=B_KEY", "--header", "a=X-Team: x=1", "--body", '{"top_p": 0.5}', "--reasoning", "b=low"]
    assert cli(f"a@{a.url}", f"b@{b.url}", "-n", 1, "--max-tokens", 7, *shaping).code == 0
    assert [s.seen[0].headers.get("authorization") for s in (a, b)] == [None, "Bearer key-for-b"]
    assert [s.seen[0].headers.get("x-team") for s in (a, b)] == ["x=1", None]
    assert [s.seen[0].body.get("reasoning_effort") for s in (a, b)] == [None, "low"]
    assert [(s.seen[0].body["top_p"], s.seen[0].body["max_tokens"]) for s in (a, b)] == [(0.5, 7)] * 2


def test_the_run_stops_at_its_cost_cap(cli, serve, exported, home):
    server = serve(lambda call: call.say(counts=(1000, 100)))
    (home / "config.toml").write_text(
        f"[targets.dear]\nmodel='m'\nurl='{server.url}'\nprice={{input=1000, output=5000}}"
    )
    result = cli("dear", "--max-cost", 4)
    assert (result.code, len(server.seen), "--max-cost" in result.err) == (0, 3, True)
    assert exported("summary")[0]["cost_usd"] == 4.5


def test_a_dry_run_sends_nothing_and_needs_no_key(cli, serve, home):
    server = serve()
    result = cli("openai:gpt-4o", f"mine@{server.url}", "-n", 10, "--max-tokens", 1000, "--dry-run")
    assert (result.code, server.seen, list(home.iterdir())) == (0, [], [])
    assert "at most $0.10" in result.out and "No price is known for mine" in result.out


def test_no_text_keeps_lengths_only(race, exported, home):
    result = race(lambda call: call.say("secret", " words"), "--no-text", "-p", "private question", "--name", "quiet")
    assert [result.first[column] for column in ("prompt", "reasoning", "answer")] == [None] * 3
    assert [row["text"] for row in exported("chunks", "qui")] == [None, None]
    assert result.first["first_answer_ms"] > 0


def test_check_fails_only_when_it_is_sure(race):
    assert race(lambda call: call.say(wait=0.05), "--check", "--budget", "10ms", n=3).code == 3
    assert race(lambda call: call.say(wait=0.05), "--budget", "10ms", n=3).code == 0
    assert race(lambda call: call.say(wait=0.6 * (call.number == 1)), "--check", "--budget", "500ms", n=5).code == 0


@pytest.mark.parametrize("name", ["audit", "opening", "reasoning"])
def test_each_demo_runs_and_says_that_it_is_simulated(cli, exported, name):
    result = cli("demo", name, "-n", 1, "--max-tokens", 5, "--seed", 1)
    assert (result.code, "(simulated data)" in result.out.splitlines()[0]) == (0, True)
    assert {(row["status"], "simulated" in row["flags"]) for row in exported()} == {("ok", True)}
    assert all("simulated" in row["recording"] for row in exported("chunks"))


def test_a_simulated_model_keeps_to_its_settings(cli, exported):
    assert cli("sim:ttft=300ms,think=200ms,total=1s", "-n", 1).code == 0
    row = exported()[0]
    assert 300 <= row["ttft_ms"] < row["first_answer_ms"] < row["total_ms"] and row["total_ms"] >= 1000
    assert (row["reasoning_tokens"], row["output_tokens"]) == (10, 36)
