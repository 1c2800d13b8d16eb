"""What makes a reply unusable, and what does not."""

import json
import socket
from pathlib import Path

import pytest

from tests.endpoint import Call, delta
from tests.engine.virtual_time import run
from tests.helpers import record, save
from ttft_tui.core.conversation import Expect
from ttft_tui.core.plan import Case, Endpoint, Prompt
from ttft_tui.core.record import Target

SCHEMA = {
    "type": "object",
    "required": ["city"],
    "properties": {"city": {"type": "string"}, "days": {"type": "array", "items": {"$ref": "#/$defs/day"}}},
    "$defs": {"day": {"type": "integer"}},
}


def offering(schema):
    return {"tools": [{"type": "function", "function": {"name": "weather", "parameters": schema}}]}


def call_to(name, arguments):
    return {"tool_calls": [{"index": 0, "id": "c", "function": {"name": name, "arguments": arguments}}]}


def judged(said, fields=None, item_expect=None, finish="stop", body=None, secrets=(), **settings):
    async def script(call):
        call.head()
        call.events(delta(finish, **said), "[DONE]")
        call.end()

    prompt = Prompt([{"role": "user", "content": "Rain?"}], fields or {}, expect=item_expect)
    endpoint = Endpoint(target=Target(label="a", model="a"), url="", body=body or {}, secrets=list(secrets))
    [one] = run(script, cases=[Case(prompts=[prompt])], endpoints=[endpoint], n=1, **settings).records
    assert one.status == "ok"
    return one.unusable


@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("weather", '{"city": "Oslo", "days": [1]}', None),
        ("search", "{}", "it called search, which was not offered"),
        ("weather", '{"city": "Os', "its arguments for weather are not JSON"),
        ("weather", "[1]", "its arguments for weather are not a JSON object"),
        ("weather", "", "its arguments for weather break its schema ('city' is a required property)"),
        (
            "weather",
            '{"city": "", "days": ["private"]}',
            "its arguments for weather break its schema (days.0 fails 'type')",
        ),
    ],
)
def test_a_call_is_held_to_its_tool(name, arguments, reason):
    assert judged(call_to(name, arguments), offering(SCHEMA)) == reason
    assert judged(call_to(name, arguments), offering(SCHEMA), finish="length") is None


def test_a_call_where_no_tool_was_offered():
    assert judged(call_to("weather", "{}")) == "it called a tool, and none was offered"


def test_tools_from_the_body_are_held_only_to_json():
    body = offering(SCHEMA)
    assert (judged(call_to("any", "{}"), body=body), bool(judged(call_to("any", "{"), body=body))) == (None, True)


@pytest.mark.parametrize("schema", [{"type": "dict"}, {"$ref": "#/nowhere"}, {"pattern": "("}, "object", None])
def test_a_faulty_schema_blames_nobody(schema):
    assert judged(call_to("weather", "{}"), offering(schema)) is None


def test_a_schemas_reference_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/schema"
        assert judged(call_to("weather", "{}"), offering({"$ref": address})) is None
        with pytest.raises(BlockingIOError):
            server.accept()


def test_expectations():
    said = {"content": "It rains.", "reasoning_content": "snow"}
    assert judged(said, expect="rain") is None
    assert judged(said, expect="snow") == "the answer does not match snow"
    assert judged(said, item_expect=Expect(text="^rain"), expect="rain") == "the answer does not match ^rain"
    assert judged(said, offering(SCHEMA), Expect(tool="weather")) == "it did not call weather"
    assert judged(said, expect="snow", finish="length") is None


def test_a_key_in_a_tools_name_is_hidden():
    key = "sk-test-0123456789abcdef"
    assert key not in judged(call_to(key, "{}"), offering(SCHEMA), secrets=[key])


def test_from_the_command_line_it_is_a_miss_with_the_status_ok(race, exported):
    lines = [{"prompt": "Hi", "expect": {"text": "Hello"}}, {"prompt": "Hi", "expect": "Bye"}]
    Path("items.jsonl").write_text("\n".join(map(json.dumps, lines)))
    result = race(Call.say, "--prompts", "items.jsonl", "--no-text", "--budget", "1m", n=2)
    assert [(row["status"], row["unusable"]) for row in result.requests] == [
        ("ok", None),
        ("ok", "the answer does not match Bye"),
    ]
    assert "expect" not in result.server.seen[0].body
    [row] = exported("summary")
    assert (row["failed"], row["unusable"], row["within_budget"]) == (0, 1, 0.5)


def test_a_bad_pattern_is_refused_before_anything_is_sent(cli):
    cli("sim:wren", "--expect", "(").refused(2, "--expect is not a regular expression")
    Path("items.jsonl").write_text('{"prompt": "Hi"}\n{"prompt": "Hi", "expect": {"words": "a"}}')
    cli("sim:wren", "--prompts", "items.jsonl").refused(2, "items.jsonl, line 2", '{"text": "REGEX"}')


def test_a_quick_unusable_target_does_not_win(cli):
    def race(labels):
        waits = {"broken": 50, "good": 300, "slow": 900}
        records = [
            record(waits[label] + n % 5, target=label, round=n, unusable="no" if label == "broken" else None)
            for n in range(1, 31)
            for label in labels
        ]
        return " ".join(cli("report", save("run.parquet", records, n=30).path).out.split())

    report = race(["broken", "good", "slow"])
    assert "Choose good" in report and "requests unusable) is ruled out" in report
    assert "Choose good, which typically takes" in race(["broken", "good"])


@pytest.mark.parametrize(
    ("answer", "is_a_call"),
    [
        ('One moment. <tool_call>{"name": "weather", "arguments": {}}</tool_call>', True),
        ('[TOOL_CALLS]weather[ARGS]{"city": "Oslo"}', True),
        ('```json\n{"name": "weather", "parameters": {"city": "Oslo"}}\n```', True),
        ("I could use the weather tool.", False),
        ('{"name": "weather", "value": "rain"}', False),
        ("Qwen writes <tool_call> before a call.", False),
    ],
)
def test_a_call_that_is_written_as_text(answer, is_a_call):
    reason = judged({"content": answer}, offering(SCHEMA))
    assert reason == ("it wrote its call to weather as text" if is_a_call else None)
