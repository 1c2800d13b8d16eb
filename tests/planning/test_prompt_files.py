"""Prompt files in the shapes and formats that data sets are published in."""

import csv
import datetime
import gzip
import io
import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.endpoint import Call
from tests.helpers import shared
from tests.wire.test_requests import body
from ttft_tui import UsageError
from ttft_tui.planning import items, prompts
from ttft_tui.wire.messages import marked, question
from ttft_tui.wire.protocols import PROTOCOLS

FUNCTION = {"name": "weather", "parameters": {"type": "object"}}
TOOLS = [{"type": "function", "function": FUNCTION}]
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}


def system(text):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def assistant(text, **more):
    return {"role": "assistant", "content": text, **more}


def sharegpt(*pairs):
    return [{"from": speaker, "value": text} for speaker, text in pairs]


def as_lines(rows):
    return "\n".join(json.dumps(row) for row in rows).encode()


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    for row in rows:
        writer.writerow({name: cell if isinstance(cell, str) else json.dumps(cell) for name, cell in row.items()})
    return text.getvalue().encode("utf-8-sig")


def as_parquet(rows):
    file = io.BytesIO()
    pl.DataFrame(rows).write_parquet(file)
    return file.getvalue()


FORMATS = {
    "p.jsonl": as_lines,
    "p.json": lambda rows: json.dumps(rows, indent=1).encode(),
    "p.csv": as_csv,
    "p.parquet": as_parquet,
    "p.jsonl.gz": lambda rows: gzip.compress(as_lines(rows)),
    "P.CSV.GZ": lambda rows: gzip.compress(as_csv(rows)),
}
CHAT = [user("Hi"), assistant("Hello"), user("Café?")]
# The rows of each shape, and the messages of the one prompt that they make.
SHAPES = {
    "alpaca": ([{"instruction": "Add.", "input": "1, 2", "output": "3"}], [user("Add.\n\n1, 2")]),
    "alpaca with no input": ([{"instruction": "Add.", "input": "", "output": "3"}], [user("Add.")]),
    "alpaca with history": (
        [{"instruction": "Café?", "system": "Be kind.", "history": [["Hi", "Hello"]]}],
        [system("Be kind."), *CHAT],
    ),
    "dolly": ([{"instruction": "Who?", "context": "Ann did.", "response": "Ann"}], [user("Who?\n\nAnn did.")]),
    "question": ([{"Question": "Why?", "answer": "So."}], [user("Why?")]),
    "turns": ([{"question_id": 1, "turns": ["First", "Second"]}], [user("First")]),
    "turns as objects": ([{"turns": [{"content": "First"}, {"content": "Second"}]}], [user("First")]),
    "a count of turns": ([{"turns": 2, "question": "Why?"}], [user("Why?")]),
    "sharegpt": (
        [{"conversations": sharegpt(("human", "Hi"), ("gpt", "Hello"), ("user", "Café?"), ("bing", "Yes"))}],
        CHAT,
    ),
    "a chat log": ([{"model": "m", "conversation": [turn | {"toxic": False} for turn in CHAT]}], CHAT),
    "fine-tuning": ([{"messages": [user("Hi"), assistant("Hello", weight=0), user("Café?"), assistant("Yes")]}], CHAT),
    "a request": ([{"messages": CHAT}], CHAT),
    "a row for each message": ([{"conversation_id": "a", **turn} for turn in [*CHAT, assistant("Yes")]], CHAT),
    "bare messages": (CHAT, CHAT),
    "a prompt beside other columns": ([{"prompt": "A", "instruction": "B", "context": "C"}], [user("A")]),
}


def read(rows, name="p.jsonl", columns=(), system=None):
    """The prompts, and the notices as one text."""
    Path(name).write_bytes(rows if isinstance(rows, bytes) else FORMATS[name](rows))
    notices = []
    found = prompts.read_file(Path(name), system, notices, columns)
    return [prompt for case in found.values() for prompt in case], "\n".join(notices)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("rows", "expected"), SHAPES.values(), ids=SHAPES)
def test_each_shape_reads_the_same_in_each_format(rows, expected, name):
    [prompt], _ = read(rows, name)
    assert (prompt.messages, prompt.fields) == (expected, {})


def test_gzipped_text():
    found, _ = read(gzip.compress(b"One\n\nTwo\n"), "p.txt.gz")
    assert list(map(question, found)) == ["One", "Two"]


def test_an_answer_is_cut_off_with_its_tool_steps_and_a_notice():
    steps = [assistant(None, tool_calls=[CALL]), {"role": "tool", "tool_call_id": "c1", "content": "dry"}]
    answered = {"messages": [user("Rain?"), *steps, assistant("No.")], "tools": TOOLS}
    waiting = {"messages": [user("Rain?"), *steps]}
    (cut, whole), notices = read([answered, waiting], system="Be kind.")
    assert (cut.messages, cut.fields) == ([system("Be kind."), user("Rain?")], {"tools": TOOLS})
    assert whole.messages[1:] == waiting["messages"]
    assert "ends 1 item, so each is cut after its last user turn" in notices
    assert '"prefill": true' in notices


@pytest.mark.parametrize(
    "row",
    [
        {"messages": [user("Hi"), assistant("{")], "prefill": True},
        {"messages": [user("Hi"), assistant("{", prefix=True)]},
        {"messages": [user("Hi"), assistant("{", partial=True)]},
        {"messages": [user("Hi"), assistant("{")], "continue_final_message": True},
        {"custom_id": "1", "body": {"messages": [user("Hi"), assistant("{")]}},
        {"messages": [system("Write JSON."), assistant("{")]},
        {"conversations": sharegpt(("human", "Hi"), ("gpt", "{")), "prefill": True},
    ],
)
def test_a_deliberate_prefill_is_sent(row):
    [prompt], notices = read([row])
    assert prompt.messages[-1]["content"] == "{"
    assert "prefill" not in prompt.fields
    assert "cut" not in notices


def test_a_requests_unknown_fields_are_sent_as_spelt_and_named():
    row = {"Messages": [user("Hi")], "Top P": 0.5, "providerOptions": {"onlyFrom": 1}, "x-Tier": 2, "subset": "a"}
    [prompt], notices = read([row])
    assert prompt.fields == {"top_p": 0.5, "providerOptions": {"onlyFrom": 1}, "x-Tier": 2, "subset": "a"}
    assert "not in OpenAI's API" in notices
    assert ": providerOptions, subset, x-Tier." in notices


def test_the_notices_mend_leaves_a_field_out(race):
    Path("p.jsonl").write_bytes(as_lines([{"messages": [user("Hi")], "subset": "a"}]))
    result = race(Call.say, "--prompts", "p.jsonl", "--body", '{"subset": null}')
    assert """--body '{"subset": null}'""" in result.err
    assert "subset" not in result.server.seen[0].body


def test_a_data_sets_own_fields_are_named_and_not_sent():
    row = {"messages": [user("Hi"), assistant("Hello")], "subSet": "a", "metadata": {}, "temperature": 0, "top_k": 5}
    [prompt], notices = read([row])
    assert prompt.fields == {"temperature": 0, "top_k": 5}
    assert "not sent: metadata, subSet." in notices


def test_a_system_field_gives_way_to_a_system_message():
    rows = [{"system": "A", "messages": [user("Hi")]}, {"system": "A", "messages": [system("B"), user("Hi")]}]
    found, notices = read(rows, system="C")
    assert [prompt.messages for prompt in found] == [[system("A"), user("Hi")], [system("B"), user("Hi")]]
    assert "not sent: system." in notices


def test_sharegpts_tool_calls_become_openais():
    calls = json.dumps([{"name": "weather", "arguments": {"city": city}} for city in ("Oslo", "Łódź")])
    turns = sharegpt(("human", "Rain?"), ("function_call", calls), ("observation", "dry"), ("observation", "wet"))
    [prompt], _ = read([{"conversations": turns, "tools": json.dumps([FUNCTION])}])
    _, calling, *results = prompt.messages
    assert [call["function"]["arguments"] for call in calling["tool_calls"]] == ['{"city": "Oslo"}', '{"city": "Łódź"}']
    assert [result["tool_call_id"] for result in results] == [call["id"] for call in calling["tool_calls"]]
    assert results[0]["tool_call_id"] != results[1]["tool_call_id"]
    assert prompt.fields == {"tools": TOOLS}


def test_items_that_ask_nothing_are_skipped_and_counted():
    turns = [sharegpt(("human", "Hi"), ("gpt", "Hello")), [], sharegpt(("gpt", "Hello"))]
    found, notices = read([{"conversations": one} for one in turns], "p.json")
    assert list(map(question, found)) == ["Hi"]
    assert "skipped 2 items with no user turn, the first at item 2" in notices


def test_an_item_keeps_the_whole_conversation_and_its_place():
    results = [{"tool_call_id": "c1", "content": "dry"}]
    rows = [
        {"conversation_id": 1, **user("Rain?"), "system": "Be kind.", "tools": TOOLS, "label": "weather"},
        {"conversation_id": 2, **user("Hi")},
        {"conversation_id": 1, "role": "assistant", "tool_calls": [CALL]},
        {"conversation_id": 1, "role": "tool", "tool_results": results, "delay_seconds": 0.2},
        {"conversation_id": 1, **assistant("No.")},
    ]
    Path("p.jsonl").write_bytes(as_lines(rows))
    first, second = items.read(Path("p.jsonl"), items.Columns(), [])
    assert [message.sent["role"] for message in first.messages] == ["system", "user", "assistant", "tool", "assistant"]
    sent, extras, place = first.messages[3]
    assert (sent, extras, str(place)) == ({"role": "tool", **results[0]}, {"delay_seconds": 0.2}, "p.jsonl, line 4")
    assert (first.label, first.fields, str(second.place)) == ("weather", {"tools": TOOLS}, "p.jsonl, line 2")


def test_parquets_own_types_do_no_harm():
    rows = [{"question": "Why?", "label": datetime.date(2026, 1, 2), "image": {"bytes": b"\xff"}}]
    Path("p.parquet").write_bytes(as_parquet(rows))
    notices = []
    assert list(prompts.read_file(Path("p.parquet"), None, notices)) == ["2026-01-02"]
    assert notices == ["p.parquet: these fields are not sent: image."]


@pytest.mark.parametrize("name", FORMATS)
def test_an_unknown_column_is_listed_and_can_be_named(name):
    rows = [{"topic": "sky", "User Text": "Why is it blue, and not green?", "doc": "Air.", "persona": "Be kind."}]
    with pytest.raises(UsageError, match=r"(?i)It has: topic, user.text, doc, persona\..*--column prompt=NAME"):
        read(rows, name)
    columns = ["prompt=User Text", "context=doc", "system=persona", "label=topic"]
    [prompt] = prompts.read_file(Path(name), None, [], columns)["sky"]
    assert prompt.messages == [system("Be kind."), user("Why is it blue, and not green?\n\nAir.")]


def test_a_named_column_may_be_nested_or_hold_turns():
    rows = [{"prompt": "no", "data": {"chosen": [user("Hi"), assistant("Hello")]}}]
    [prompt], _ = read(rows, columns=["prompt=data.chosen"])
    assert prompt.messages == [user("Hi")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Question\nOne, two, three\n", ["One, two, three"]),
        ("Exam;;\n\nid;question\n1;One, two, three, four\n", ["One, two, three, four"]),
        ("prompt,label\nA,question\nB,instruction\n", ["A", "B"]),
    ],
)
def test_the_header_is_told_from_titles_and_data(text, expected):
    assert list(map(question, read(text.encode(), "p.csv")[0])) == expected


@pytest.mark.parametrize(
    ("rows", "name", "columns", "words"),
    [
        (b"kind,text\npoem,Write one.\nquestion,Why?\nriddle,Who?", "p.csv", [], "It has: kind, text."),
        (b"text\nWhy is the sky blue, and grass green?", "p.csv", [], "It has: text."),
        ([{"id": 1, "text": "a", "meta": {"query": "b"}}], "p.jsonl", [], "line 1: .* It has: text, meta.query."),
        ([{"text": "a"}], "p.jsonl", ["prompt=txet"], "no 'txet', which --column names. It has: text."),
        ([{"prompt": "a"}], "p.csv", ["label=topic"], "no 'topic', which --column names. It has: prompt."),
        ([{"text": "a"}], "p.jsonl", ["text"], "not FIELD=COLUMN"),
        ([{"text": "a"}], "p.jsonl", ["promt=text"], "Did you mean 'prompt'"),
        ([{"question": "a"}, {"question": " "}], "p.json", [], "item 2: the prompt is empty"),
        ([{"question": "a"}, {"question": ""}], "p.parquet", [], "row 2: the prompt is empty"),
        ([{"conversations": sharegpt(("narrator", "a"))}], "p.jsonl", [], "from 'narrator'"),
        ([{"conversations": [{"human": "a"}]}], "p.jsonl", [], "each turn must be text, or an object"),
        ([{"role": "guest", "content": "a"}, assistant("b")], "p.csv", [], "no item has .* the role 'user'"),
        (b"\n", "p.csv", [], "holds no prompts"),
        (b"turns\n['a' 'b']", "p.csv", [], "line 2: 'turns' must be a list .* as JSON"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d\nsize 9\n", "p.parquet", [], "Git LFS pointer"),
    ],
    ids=range(15),
)
def test_a_refusal_names_the_place_and_the_mend(rows, name, columns, words):
    with pytest.raises(UsageError, match=words):
        read(rows, name, columns)


def test_a_guessed_code_page_is_said():
    [prompt], notices = read("Wyjaśnij, jak działa sieć neuronowa.".encode("cp1250"), "p.txt")
    assert question(prompt) == "Wyjaśnij, jak działa sieć neuronowa."
    assert "read as Windows-1250. If 'Wyjaśnij, jak działa" in notices
    assert read("Wyjaśnij.".encode(), "p.txt")[1] == ""


@pytest.mark.parametrize(
    ("name", "count", "roles", "start"),
    [
        ("mt-bench.jsonl", 80, ["user"], "Compose an engaging"),
        ("sharegpt.json", 500, ["user", "assistant", "user"], "Have a nice day!"),
        ("agentic-coding.jsonl", 3, ["system", "user"], "<pr_description>"),
    ],
)
def test_public_files(name, count, roles, start):
    found = prompts.read_file(shared(f"public/{name}"), None, [])[None]
    assert (len(found), [message["role"] for message in found[0].messages]) == (count, roles)
    assert question(found[0]).startswith(start)
    assert all(prompt.messages[-1]["role"] == "user" for prompt in found)
    assert all(("tools" in prompt.fields) == ("agentic" in name) for prompt in found)


NAMES = st.sampled_from(
    "prompt messages conversations turns instruction input history question role content from value system label "  # noqa: SIM905
    "tools tool_calls tool_results conversation_id prefill body name type text image_url url".split()
)
WORDS = st.sampled_from(["user", "assistant", "tool", "human", "gpt", "function_call", "image_url", "", "[", "[{}]"])
VALUES = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(0, 2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)
TURNS = st.lists(
    st.fixed_dictionaries({"role": WORDS | VALUES}, optional={"content": VALUES, "tool_calls": VALUES})
    | st.fixed_dictionaries({"from": WORDS, "value": VALUES}),
    max_size=3,
)
ROWS = st.lists(st.dictionaries(NAMES, VALUES | TURNS, max_size=4), min_size=1, max_size=2)


@given(ROWS | TURNS | TURNS.map(lambda turns: [{"messages": turns}]), st.sampled_from(["p.jsonl", "p.csv"]))
def test_any_rows_are_refused_or_can_be_sent_on_every_protocol(rows, name):
    try:
        found, _ = read(rows, name)
    except UsageError:
        return
    for prompt in found:
        assert prompt.messages
        for protocol in PROTOCOLS:
            json.dumps(body(protocol, marked(prompt, "bust", "M"))[0])


@settings(max_examples=30)
@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), min_size=1, max_size=5))
def test_any_conversation_is_sent_up_to_its_last_question(texts):
    speakers = [("human", "gpt")[index % 2] for index in range(len(texts))]
    asked = texts if speakers[-1] == "human" else texts[:-1]
    for name in ("p.jsonl.gz", "p.parquet"):
        [prompt], _ = read([{"conversations": sharegpt(*zip(speakers, texts, strict=True))}], name)
        assert [message["content"] for message in prompt.messages] == asked
