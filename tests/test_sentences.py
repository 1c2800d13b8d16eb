"""The first sentence, and how a reply would be heard."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.endpoint import Call
from tests.helpers import ROOT, record, timed_out
from ttft_tui import load
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import MS, SECOND
from ttft_tui.figures import metrics, speech
from ttft_tui.figures.sentences import Splitter

SPEECH = Budget("speech", "first_sentence", SECOND)


def sentences(pieces):
    splitter = Splitter()
    found = [one for piece in pieces for one in splitter.add(piece)]
    return [(splitter.text[one.start : one.end].strip(), one.shown_by) for one in found]


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("Hello there.", " How are you?"),
        ("Dr. Okafor is in at 3.30 today.", " Call then."),
        ("It costs $4.50, i.e. not much!", " Buy it."),
        ("**Yes**, it does.", " See below."),
        ("- Open the lid.", "\n- Pour."),
        ("今天天气很好。", "我们去公园吧。"),
        ("... Well, yes.", " Sorry."),
    ],
)
def test_a_sentence_is_whole_at_the_first_character_after_it(first, rest):
    text = first + rest
    sentence, shown_by = sentences(text)[0]
    assert (sentence.lstrip(". "), shown_by) == (first.lstrip(". "), len(text) - len(rest.lstrip()))


@given(st.lists(st.sampled_from([*'aZ1 .?。\n*"', "Dr.", "I. ", "e.g. ", "\u3000", "Word "]), max_size=30))
def test_the_sentences_are_the_same_however_the_text_is_cut(pieces):
    text = "".join(pieces)
    assert sentences(pieces) == sentences([text]) == sentences(text)


def test_reasoning_is_not_spoken_and_the_last_sentence_ends_with_the_reply():
    assert record(100, thoughts=["Hm.", " Yes."], words=["Hi", ".", " ", "Bye", "."]).first_sentence_ns == 200 * MS
    one = record(100, words=["Hi", "."])
    assert one.first_sentence_ns == one.end_ns
    assert record(100, words=["Hi"], status="truncated").first_sentence_ns is None


def test_the_speech_budget():
    late = record(900, words=["It", " is", " a", " long", " one", ".", " Yes"])
    assert [metrics.within(one, SPEECH) for one in (record(900), late, record(words=["…"]))] == [True, False, False]
    assert metrics.wait(timed_out(5), "first_sentence") == (5 * SECOND, True)


def test_it_is_measured_with_no_text_kept(race):
    assert race(Call.say, "--no-text").first["first_sentence_ms"] > 0


def test_an_older_recording_gets_it_from_its_text():
    requests = load(ROOT / "tests/samples/format-1.parquet").requests(text=True)
    spoke = requests.filter(status="ok").filter(requests.filter(status="ok")["first_token_kind"] != "tool")
    assert len(spoke) and (spoke["first_sentence_ms"] >= spoke["first_answer_ms"]).all(ignore_nulls=False)


def test_an_import_cannot_tell(cli, exported, tmp_path):
    (tmp_path / "log.csv").write_text("ttft_ms\n100\n")
    cli("import", tmp_path / "log.csv", "--budget", "speech")
    assert exported("summary")[0]["verdict"] is None


def test_a_silence_is_heard_only_when_the_voice_runs_dry():
    ready = [speech.Ready("Just a moment.", 500 * MS), speech.Ready("Still here.", 600 * MS)]
    first, second, third = speech.spoken([*ready, speech.Ready("Done.", 9 * SECOND)])
    assert (first.silence_ns, second.silence_ns, second.start_ns) == (500 * MS, 0, first.end_ns)
    assert third.silence_ns == 9 * SECOND - second.end_ns
    assert [first.heard_chars(at) for at in (0, (first.start_ns + first.end_ns) // 2, SECOND * 5)] == [0, 7, 14]
