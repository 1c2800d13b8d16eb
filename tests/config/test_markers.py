"""Reasoning markers that a config file adds."""

import pytest

from tests.wire.test_think import halves
from ttft_tui.wire.markers import own_markers

PLAN = '[{ opening = "<plan>", closing = "</plan>" }]'
PLANNED = ("<pl", "an>", "Add.", "</plan>", "Four.")


def test_a_provider_s_markers_split_the_replies_of_the_models_that_they_are_for(cli, serve, exported, home):
    server = serve(lambda call: call.say(*PLANNED))
    (home / "config.toml").write_text(
        f"[providers.chat]\nmarkers = {PLAN}\n[[providers.sglang.models]]\nmatch = 'planner*'\nmarkers = {PLAN}\n"
    )
    targets = ["any=chat:m", "matched=sglang:planner-2", "other=sglang:m"]
    assert cli(*(f"{target}@{server.url}" for target in targets), "-n", 1).code == 0
    assert {row["target"]: (row["first_token_kind"], row["reasoning"], row["answer"]) for row in exported()} == {
        "any": ("reasoning", "Add.", "Four."),
        "matched": ("reasoning", "Add.", "Four."),
        "other": ("answer", "", "".join(PLANNED)),
    }


@pytest.mark.parametrize(
    ("opening", "closing", "text", "expected"),
    [
        ("\n<plan>", "</plan>", "\n<plan>a</plan>b", ("a", "\nb")),
        ("Plan:", "\n\nAnswer:", "Plan: a\n\nAnswer: b", (" a", " b")),
        ("~~~", "~~~", "~~~a~~~b", ("a", "b")),
        ("~~~", "~~~", "Run:\n~~~\nls\n~~~", ("", "Run:\n~~~\nls\n~~~")),
        ("<think>", "<done>", "<think>a</think>b<done>c", ("a</think>b", "c")),
        ("(.*", "[$", "(.*a[$b", ("a", "b")),
    ],
)
def test_a_marker_may_be_any_text(opening, closing, text, expected):
    markers = own_markers([(opening, closing)])
    assert halves([text], markers) == halves(list(text), markers) == expected


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ('[{ opening = "", closing = "b" }]', ["markers[0]", "blank"]),
        ('[{ opening = "a", closing = " \\u200b" }]', ["markers[0]", "blank"]),
        (f'[{{ opening = "{"a" * 201}", closing = "b" }}]', ["markers[0]", "at most 200"]),
        ('[{ opening = "a" }]', ["markers[0]", "'closing'"]),
        ('[{ open = "a", close = "b" }]', ["markers[0].open", "'opening'"]),
        ('["<a>", "</a>"]', ["markers[0]", "object"]),
    ],
)
def test_a_bad_marker_is_refused_by_its_place(cli, home, written, words):
    (home / "config.toml").write_text(f"[providers.vllm]\nmarkers = {written}\n")
    cli("vllm:m", "--dry-run").refused(2, "config.toml", "providers.vllm", *words)
