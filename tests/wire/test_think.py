import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.wire.reading import cut, gather
from ttft_tui.figures.chunks import joined
from ttft_tui.wire.markers import EMPTY_BLOCKS, MARKERS, WRAPPERS, Marker
from ttft_tui.wire.think import MOST_TAGS, ThinkSplitter

TAGS = [*(marker.opening for marker in MARKERS), *(marker.closing for marker in MARKERS), *WRAPPERS, *EMPTY_BLOCKS]
HARMONY = "<|channel|>analysis<|message|>a<|end|><|start|>assistant"


def split(pieces, own_markers=()):
    splitter = ThinkSplitter(own_markers)
    for at, text in enumerate(pieces):
        if text:
            splitter.feed(at, "answer", text)
    splitter.flush()
    return gather(splitter.take())


def halves(pieces, own_markers=()):
    chunks = split(pieces, own_markers)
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
        ("<think>a</think><think>b</think>c", ("ab", "c")),
        ("<think>a</think><reason>b</reason>", ("a", "<reason>b</reason>")),
        ('I will say "Hi"</think>Hi', ('I will say "Hi"', "Hi")),
        ("Say hi. </think> Hi", ("Say hi. ", " Hi")),
        ("Try\n```\nx\n```\n</think>b", ("Try\n```\nx\n```\n", "b")),
        ("<think> is 7 prime? Yes.</think>b", ("<think> is 7 prime? Yes.", "b")),
        ("<|channel>thought\na<channel|>b", ("\na", "b")),
        (HARMONY + "<|channel|>final<|message|>b<|return|>", ("a", "b")),
        (HARMONY + "<|channel|>analysis<|message|>b<|end|><|start|>assistant<|channel|>final<|message|>c", ("ab", "c")),
        (HARMONY + "<|channel|>commentary to=tide<|message|>{}<|call|>", ("a", " to=tide{}")),
        ("<|channel|>final<|message|>b", ("", "b")),
        ("analysisa.assistantfinalb", ("analysisa.", "b")),
        ("a<|END_THINKING|><|START_TEXT|>b<|END_TEXT|>", ("a", "b")),
        ("a<|close|>think<|sep|><|open|>response<|sep|>b<|close|>response<|sep|>", ("a", "b")),
        ("a\n[BEGIN FINAL RESPONSE]b[END FINAL RESPONSE]", ("a\n", "b")),
        ("Here is my thought process: a. Here is my response: b", ("Here is my thought process: a. ", " b")),
    ],
)
def test_whole_and_a_character_at_a_time(text, expected):
    assert halves([text]) == halves(list(text)) == expected


@pytest.mark.parametrize("marker", [marker for marker in MARKERS if not marker.is_prose], ids=lambda m: m.opening)
def test_each_marker_sets_reasoning_apart(marker):
    text = f"{marker.opening}Hm{marker.closing}So"
    assert halves([text]) == halves(list(text)) == ("Hm", "So")


@pytest.mark.parametrize(
    "text",
    [
        "The </think> tag ends the reasoning.",
        "End it with `</think>`.",
        'It prints "</think>" last.',
        "结束标记是“</think>”。",
        "Like this:\n```\nhm\n</think>\n```",
        "<think> is the tag that opens it.",
        "<think> and </think> go around it.",
        'In XML: <thought id="1">Tides.</thought>',
        "<verdict>no</verdict><reason>Too late.</reason>",
        "Too late.</reason>",
        "Four.<|end|>",
        "Harmony uses <|channel|>analysis<|message|> and <|end|>.",
        "Here is my thought process: add them. That makes four.",
        "Dear Sir. Here is my response: no.",
        "analysis of tides",
        "Here",
    ],
)
def test_an_answer_that_mentions_a_marker_stays_an_answer(text):
    assert halves([text]) == halves(list(text)) == ("", text)


def test_an_empty_block_leaves_only_the_time_of_its_first_token():
    chunks = split(["<think>", "\n\n", "</think>", "\n\n", "So"])
    assert [(c.at_ns, c.kind, c.text) for c in chunks] == [(1, "reasoning", ""), (4, "answer", "So")]


def test_a_first_word_that_might_begin_a_marker_keeps_its_time_and_is_not_split():
    assert [(c.at_ns, c.text) for c in split(["Here", " is", " data"])] == [(0, "Here"), (1, " is"), (2, " data")]


@pytest.mark.parametrize("text", ["<plan>a</plan>b", "a</plan>b", "<think>a</think>b", "Here's my thought process:a~b"])
def test_own_markers_add_to_ours_and_come_first(text):
    assert halves(list(text), (Marker("<plan>", "</plan>"), Marker("Here's my thought process:", "~"))) == ("a", "b")


def test_tags_without_end_become_text():
    assert halves(["<|message|>" * (MOST_TAGS + 1)]) == ("", "<|message|>")


@given(
    st.lists(st.sampled_from(TAGS) | st.sampled_from(["<", "</", "think", ">", " ", "a", "`", "\n", " is "])), st.data()
)
def test_cutting_changes_nothing_and_time_never_runs_back(atoms, data):
    text = "".join(atoms)
    pieces = cut(text, data.draw(st.lists(st.integers(0, len(text)))))
    assert halves(pieces) == halves([text])
    chunks = split(pieces)
    assert [chunk.at_ns for chunk in chunks] == sorted(chunk.at_ns for chunk in chunks)
    assert all(chunk.text in pieces[chunk.at_ns] for chunk in chunks)
