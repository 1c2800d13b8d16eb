"""A key that a server echoes in its reply is neither stored nor shown, however it is cut."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.endpoint import delta, sse
from tests.recording.test_recorder import at, started
from tests.wire.exchange import KEY, STEP_MS, exchange
from tests.wire.reading import cut
from ttft_tui.core import events
from ttft_tui.core.record import Chunk
from ttft_tui.core.secrets import SHORTEST
from ttft_tui.core.units import MS
from ttft_tui.figures.chunks import joined
from ttft_tui.recording.echoes import Withholder, without_keys


def in_fours(text):
    return cut(text, range(4, len(text), 4))


def chunks_of(texts):
    return [Chunk(at_ns, "answer", text, len(text)) for at_ns, text in enumerate(texts)]


def test_a_key_in_chunks_of_four_is_in_no_output(race, cli, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    result = race(lambda call: call.say(*in_fours(f"Got {call.seen.headers['authorization']}.")), "--key-env", "MY_KEY")
    assert result.first["answer"] == "Got Bearer [hidden]."
    assert "hunt" not in cli("export", "last", "--table", "chunks", "--format", "json", "--text").out


def test_hiding_moves_no_time():
    record, _ = exchange(*(sse(delta(content=text)) for text in in_fours(KEY)))
    assert [chunk.text for chunk in record.chunks] == ["[hidden]", "", "", "", ""]
    assert (record.first_answer_ns, record.longest_gap_ns) == (STEP_MS * MS, STEP_MS * MS)


@pytest.mark.parametrize(
    ("deltas", "texts"),
    [
        ([{"reasoning": KEY[:9]}, {"content": KEY[9:] + "!"}], ("[hidden]", "!")),
        ([{"content": KEY[:9]}, {"reasoning": "Hm"}, {"content": KEY[9:]}], ("Hm", "[hidden]")),
        ([{"content": "It is "}, {"content": KEY[:-1]}], ("", "It is [hidden]")),
        ([{"content": "Keys start with "}, {"content": KEY[:8]}], ("", "Keys start with sk-hunte")),
    ],
)
def test_a_key_across_kinds_or_cut_off_by_the_cap(deltas, texts):
    assert exchange(*(sse(delta(**fields)) for fields in deltas)).texts == texts


@given(st.lists(st.sampled_from([KEY, KEY[:10], "s", "Yes", " "]), max_size=6), st.lists(st.integers(0, 80)))
def test_any_cut_gives_the_same_text(words, places):
    text = " ".join([*words, "end"])
    chunks = chunks_of(cut(text, sorted(places)))
    stored = without_keys(chunks, [KEY])
    assert joined(stored) == text.replace(KEY, "[hidden]")
    withholder = Withholder([KEY])
    shown = [released for chunk in chunks for released in withholder.feed(chunk)]
    assert [chunk.at_ns for chunk in shown] == [chunk.at_ns for chunk in stored] == list(range(len(chunks)))
    assert f"{KEY[:SHORTEST]}[" not in joined(shown) and KEY[10:] not in joined(shown)
    if KEY not in text:
        assert shown == chunks


def test_a_word_that_ends_as_a_key_starts_is_shown_at_once():
    [chunk] = chunks_of(["Yes"])
    assert Withholder([KEY]).feed(chunk) == [chunk]


@pytest.mark.parametrize(
    ("texts", "shown"), [(["Use hunt", "er", "22."], "Use hunt[hidden]."), (["A hun", "ter"], "A hunter")]
)
def test_the_screen_gets_all_but_the_key(texts, shown):
    told = []
    recorder = started(emit=told.append)
    recorder.on_body([at(300, sse(delta(content=text))) for text in texts])
    recorder.finish("Why?")
    assert joined([event.chunk for event in told if isinstance(event, events.Streamed)]) == shown
