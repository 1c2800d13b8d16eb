"""The served simulator, as someone's own application calls it."""

import json

import httpx
import pytest

from tests.helpers import until

WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}


@pytest.fixture
def ask(launch):
    url = until(launch("demo", "--serve", 0).stdout.readline).strip()

    def post(settings, **fields):
        body = {"model": f"ttft=1ms,tps=5000,{settings}", "messages": [{"role": "user", "content": "Hi"}], **fields}
        return httpx.post(f"{url}/chat/completions", json=body, trust_env=False, timeout=60)

    return post


@pytest.mark.parametrize("fields", [{}, {"stream": False}])
def test_a_reply_that_was_not_asked_to_stream_comes_whole(ask, fields):
    reply = ask("think=2ms", **fields).json()
    [choice] = reply["choices"]
    assert (reply["object"], choice["finish_reason"]) == ("chat.completion", "stop")
    assert choice["message"]["content"] and choice["message"]["reasoning_content"]
    assert reply["usage"]["completion_tokens"] > 1


def test_a_whole_reply_can_call_a_tool(ask):
    [choice] = ask("calls=1", tools=[WEATHER]).json()["choices"]
    [call] = choice["message"]["tool_calls"]
    assert (choice["finish_reason"], call["function"]["name"]) == ("tool_calls", "weather")
    assert isinstance(json.loads(call["function"]["arguments"]), dict)


def test_a_reply_streams_when_asked(ask):
    assert ask("think=2ms", stream=True).text.endswith("data: [DONE]\n\n")
