"""Conversations, the timeline, where the time went and why the cache missed, on planted causes."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import in_memory, record
from tests.tap.made_up import RULES, App, helpdesk, says, tool, used
from ttft_tui.analysis.changes import Changes
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.analysis.findings.app_time import where_the_time_went
from ttft_tui.core.units import MS, SECOND
from ttft_tui.replay.player import Player

ASK = says("user", "Why?")


def found(part, kind):
    return [finding for finding in findings(Dataset([part])) if finding.kind == kind]


def test_a_request_that_extends_another_joins_its_conversation():
    app = App()
    app.call([ASK], calls="search")
    app.call([says("user", "Something else")])
    app.call([ASK, *used("search", "Found")], status=500)
    app.call([ASK, *used("search", "Found")])
    app.call([says("system", "New"), ASK, *used("search", "Found"), says("assistant", "So."), says("user", "And?")])
    app.call([ASK])
    records = app.saved().records
    places = [(one.conversation, one.turn, one.step) for one in records]
    assert places == [(1, 1, 1), (2, 1, 1), (1, 1, 2), (1, 1, 3), (1, 2, 1), (3, 1, 1)]
    assert [one.request for one in records if "retry" in one.flags] == [4]


def test_the_planted_delay_and_retry_are_recovered():
    [finding] = found(helpdesk(), "time_spent")
    assert finding.text == (
        "7 calls took 10.2 s: 3.3 s between calls, 3.3 s waiting for first tokens, 2.0 s streaming, "
        "0.9 s thinking and 0.7 s on retries."
    )
    assert "The longest gap was 900 ms" in finding.evidence and "came to 2.70 s" in finding.evidence


def test_calls_that_overlap_share_their_time():
    app = App()
    app.call([ASK], at=0, wait=1000, stream=1000)
    app.call([says("user", "Other")], at=0, wait=2000, stream=1000)
    [finding] = found(app.saved(), "time_spent")
    assert finding.text == "2 calls took 3.00 s: 1.50 s waiting for first tokens and 1.50 s streaming."


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 20_000), st.integers(1, 3000), st.integers(0, 3)), min_size=1, max_size=8))
def test_the_seconds_add_up_to_the_whole(calls):
    records = [record(wait, at_ns=at * MS, thoughts=["Hm"] * thoughts, gap_ms=133) for at, wait, thoughts in calls]
    [finding] = where_the_time_went(Dataset([in_memory(records, tapped=True)]))
    whole, *parts = (float(number) for number in re.findall(r"([\d.]+) s\b", finding.text))
    span_ns = max(one.start_ns + one.end_ns for one in records) - min(one.began_ns for one in records)
    assert sum(parts) == pytest.approx(whole) and whole == pytest.approx(span_ns / SECOND, abs=0.051)


def test_a_clock_in_the_system_prompt_is_found_and_never_quoted(cli):
    [finding] = found(helpdesk(), "cache_break")
    assert finding.text.startswith("The cache missed in 5 of 6 calls, as the system prompt changes at character")
    assert finding.text.endswith("where it has a date or a time.")
    assert re.match(r"In call \d, the change came ahead of [\d,]+ characters that were sent before", finding.evidence)
    for form in ("md", "html", "json"):
        page = cli("export", "app.parquet", "--format", form).out
        assert "handbook" not in page and "It is 09" not in page
    assert "system prompts of 4,976 characters" in cli("report", "app.parquet").out


def test_without_text_the_block_that_changes_is_still_named():
    [finding] = found(helpdesk(keep_text=False), "cache_break")
    assert finding.text.endswith("as the system prompt changes.")


SYSTEM = says("system", RULES)
LONG = says("user", "Here is my contract. " * 40)
ANSWERED = [says("assistant", "Noted. " * 30), ASK]
CAUSES = {
    "the list of tools changes its order": [
        ([SYSTEM, ASK], {"tools": [tool("a"), tool("b")]}),
        ([SYSTEM, ASK], {"tools": [tool("b"), tool("a")]}),
    ],
    "the list of tools changes from 1 to 2 tools": [
        ([SYSTEM, ASK], {"tools": [tool("a")]}),
        ([SYSTEM, ASK], {"tools": [tool("a"), tool("b")]}),
    ],
    "the system prompt changes at character 9, where it has an id": [
        ([says("system", f"Session {one}. {RULES}"), ASK], {}) for one in ("0c1f7a52-9d3e-4b60", "f44b09e1-27aa-4c81")
    ],
    "message 1, from the user, changes at character 1": [
        ([SYSTEM, says("user", first), *ANSWERED], {}) for first in ("One", "Two")
    ],
    "old messages are dropped, from message 1": [
        ([SYSTEM, says("user", "First"), says("assistant", "Yes"), LONG, *ANSWERED], {}),
        ([SYSTEM, LONG, *ANSWERED, says("assistant", "So."), says("user", "And?")], {}),
    ],
    None: [([SYSTEM, says("user", question)], {}) for question in ("Why?", "How?", "When?")],
}


@pytest.mark.parametrize("cause", CAUSES)
def test_each_cause_is_named_and_a_new_question_is_none(cause):
    app = App()
    for messages, fields in CAUSES[cause]:
        app.call(messages, **fields)
    texts = [finding.text for finding in found(app.saved(), "cache_break")]
    assert texts == ([f"No cache could serve the whole prompt in 1 of 2 calls, as {cause}."] if cause else [])


def test_it_is_silent_for_a_steady_prompt_two_agents_and_a_cache_that_held():
    assert found(helpdesk(clock=False), "cache_break") == []

    app = App("two.parquet")
    for number in range(6):
        app.call(
            [says("system", ["Plan the work. " * 99, "Check the work? " * 99][number % 2]), says("user", str(number))]
        )
    assert found(app.saved(), "cache_break") == []

    app = App("held.parquet")
    for who in "ab":
        app.call([says("system", who + RULES), ASK], cached=0.99)
    assert found(app.saved(), "cache_break") == []


def test_what_changed_since_the_call_before():
    part = helpdesk(clock=False)
    changes = Changes(part.records, part.requests)
    assert [str(changes.of(one)) for one in part.records[1:5:3]] == [
        "Since call 1, it has 2 new messages of 93 characters.",
        "The same request as call 4.",
    ]


def test_a_taps_models_are_not_ranked():
    app = App()
    for number in range(30):
        app.call([says("user", f"Route {number}")], wait=100, model="small")
        app.call([says("user", f"Write {number}")], wait=900, model="large")
    assert not {"choice", "quickest", "tie", "no_choice"} & {one.kind for one in findings(Dataset([app.saved()]))}


def test_a_replay_keeps_the_gaps_and_shortens_only_a_long_one_between_turns():
    app = App()
    app.call([ASK], calls="search")
    app.call([ASK, *used("search", "Found")], after=30_000)
    app.call([says("user", "Later")], after=3_000)
    app.call([says("user", "Much later")], after=600_000)
    player = Player.of([app.saved()])
    calls = player.board.calls.calls
    assert [call.gap_ns for call in calls] == [None, 30 * SECOND, 3 * SECOND, 600 * SECOND]
    assert [call.began_ns // MS for call in calls] == [0, 30_300, 33_600, 43_900]


def test_each_message_is_stored_once():
    app = App()
    history = []
    for turn in range(40):
        history += [says("assistant", f"Reply {turn}"), says("user", f"Question {turn}")]
        app.call([SYSTEM, *history])
    requests = app.saved().requests
    assert len(requests.texts) == 2 + 80 and [one.words for one in requests.of(40)[2:]] == [
        m["content"] for m in history
    ]


def test_compare_shows_what_a_fix_saved(cli):
    helpdesk("before.parquet")
    helpdesk("after.parquet", clock=False)
    report = cli("compare", "before.parquet", "after.parquet").out
    assert (
        "7 calls took 10.2 s before, and 7 took 10.2 s after: " in report and "between calls 3.30 s → 3.30 s" in report
    )
    assert "The prompts no longer spoil the cache." in report


def test_calls_that_never_asked_for_a_stream_are_not_called_buffered():
    app = App()
    for number in range(9):
        app.call([says("user", str(number))], answer="word " * 60, stream=0)
    part = app.saved()
    assert "buffered" in part.records[0].flags and not any(
        "gateway" in one.evidence for one in findings(Dataset([part]))
    )
