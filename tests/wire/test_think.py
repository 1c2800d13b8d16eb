import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.wire.reading import cut, gather
from ttft_tui.figures.chunks import joined
from ttft_tui.wire.think import PAIRS, ThinkSplitter


def split(pieces):
    splitter = ThinkSplitter()
    for at, text in enumerate(pieces):
        if text:
            splitter.feed(at, "answer", text)
    splitter.flush()
    return gather(splitter.take())


def halves(pieces):
    chunks = split(pieces)
    return joined(chunks, "reasoning"), joined(chunks, "answer")


def test_a_tag_over_three_chunks_shows_nowhere_and_text_keeps_its_time():
    chunks = split(["<th", "in", "k>one <", "b two</", "think>three <", "4"])
    assert [(c.at_ns, c.kind[0], c.text) for c in chunks] == [
        (2, "r", "one "), (2, "r", "<"), (3, "r", "b two"), (4, "a", "three <"), (5, "a", "4"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n<think>a</think>b", ("a", "\nb")),
        ("a</think>b", ("a", "b")),
        ("<think>cut off </thi", ("cut off </thi", "")),
        ("Use <think> and </think> tags", ("", "Use <think> and </think> tags")),
        ("<think>a</think>b<think>c</think>", ("a", "b<think>c</think>")),
        ("[THINK]a</think>[/THINK]b", ("a</think>", "b")),
        ("1 <", ("", "1 <")),
    ],
)
def test_whole_and_a_character_at_a_time(text, expected):
    assert halves([text]) == halves(list(text)) == expected


@given(st.lists(st.sampled_from([*PAIRS, *PAIRS.values(), "<", "</", "think", ">", " ", "a", "[", "\n"])), st.data())
def test_cutting_changes_nothing_and_time_never_runs_back(atoms, data):
    text = "".join(atoms)
    pieces = cut(text, data.draw(st.lists(st.integers(0, len(text)))))
    assert halves(pieces) == halves([text])
    chunks = split(pieces)
    assert [chunk.at_ns for chunk in chunks] == sorted(chunk.at_ns for chunk in chunks)
    assert all(chunk.text in pieces[chunk.at_ns] for chunk in chunks)
