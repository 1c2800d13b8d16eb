"""What we send. scripts/check_requests.py sets the same bodies against the vendors' own types."""

import copy

import pytest

from ttft_tui.config import endpoints, load
from ttft_tui.config.schema import TargetEntry
from ttft_tui.core.plan import Prompt
from ttft_tui.wire.messages import marked
from ttft_tui.wire.protocols import address, request_body

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
WITH_TOOLS = Prompt(
    [
        {"role": "system", "content": "Be brief."},
        {
            "role": "user",
            "content": [{"type": "text", "text": "Rain?"}, {"type": "image_url", "image_url": {"url": "x"}}],
        },
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "dry"},
    ],
    {
        "tools": [{"type": "function", "function": {"name": "weather", "description": "Now", "parameters": SCHEMA}}],
        "tool_choice": "required",
        "temperature": 0.5,
        "logit_bias": {"1": 2},
    },
)
PLAIN = Prompt([{"role": "system", "content": "S"}, {"role": "user", "content": "U"}])


def body(provider, prompt=PLAIN, cache="bust", **entry):
    target = TargetEntry(model="m", provider=provider, url="http://127.0.0.1:1", **entry)
    return request_body(endpoints.resolve("t", target, load.load().config, priced=False), prompt, 99, cache)


@pytest.mark.parametrize(
    "url", ["http://h", "http://h/", "http://h/v1", "http://h/v1/", "http://u:p@h/v1/chat/completions"]
)
def test_every_spelling_is_one_address(url):
    assert address("chat", url, "/chat/completions") == "http://h/v1/chat/completions"


def test_a_path_and_a_query_are_kept():
    url = "https://r.example/openai/deployments/d?api-version=1"
    assert (
        address("chat", url, "/chat/completions")
        == "https://r.example/openai/deployments/d/chat/completions?api-version=1"
    )


@pytest.mark.parametrize(
    ("provider", "url", "variable", "header", "cap", "asks"),
    [
        ("openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "authorization", "max_completion_tokens", True),
        (
            "azure",
            "https://r.openai.azure.com/openai/v1",
            "AZURE_OPENAI_API_KEY",
            "api-key",
            "max_completion_tokens",
            True,
        ),
        ("digitalocean", "https://inference.do-ai.run/v1", "DIGITALOCEAN_TOKEN", "authorization", "max_tokens", True),
        ("deepseek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "authorization", "max_tokens", True),
        ("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "authorization", "max_tokens", False),
        ("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "authorization", "max_completion_tokens", False),
        ("mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "authorization", "max_tokens", False),
        ("xai", "https://api.x.ai/v1", "XAI_API_KEY", "authorization", "max_completion_tokens", True),
        ("moonshot", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "authorization", "max_completion_tokens", True),
        ("zai", "https://api.z.ai/api/paas/v4", "ZAI_API_KEY", "authorization", "max_tokens", False),
        ("together", "https://api.together.ai/v1", "TOGETHER_API_KEY", "authorization", "max_tokens", False),
        ("vllm", "http://localhost:8000/v1", "VLLM_API_KEY", "authorization", "max_tokens", True),
    ],
)
def test_chat_providers(provider, url, variable, header, cap, asks, monkeypatch):
    monkeypatch.setenv(variable, "the-key")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://r.openai.azure.com/")
    endpoint = endpoints.resolve("t", TargetEntry(model="m", provider=provider), load.load().config, priced=False)
    sent, _ = request_body(endpoint, PLAIN, 99, "bust")
    assert endpoint.url == f"{url}/chat/completions"
    metadata = {"x-openrouter-metadata": "enabled"} if provider == "openrouter" else {}
    assert endpoint.headers == {header: "Bearer " * (header == "authorization") + "the-key"} | metadata
    assert set(sent) == {"model", "messages", "stream", cap, *["stream_options"] * asks}


def test_every_provider_has_a_reasoning_switch_that_differs_from_off(monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "ours")
    for provider in set(load.load().config.providers) - {"sim", "hf"}:
        on, off, unset = (body(provider, reasoning=level)[0] for level in ("high", "off", None))
        assert on != off != unset != on, provider
        assert "{level}" not in str(on)


def test_chat_passes_everything_on():
    sent, lost = body("chat", WITH_TOOLS, body={"temperature": None, "stream_options": {"x": 1}})
    assert (sent["messages"], sent["tools"], lost) == (WITH_TOOLS.messages, WITH_TOOLS.fields["tools"], [])
    assert "temperature" not in sent
    assert sent["stream_options"] == {"include_usage": True, "x": 1}


def test_responses():
    sent, lost = body("responses", WITH_TOOLS)
    assert sent["input"][2:] == [
        {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": '{"city": "Oslo"}'},
        {"type": "function_call_output", "call_id": "c1", "output": "dry"},
    ]
    assert (sent["tools"][0]["name"], sent["max_output_tokens"], sent["store"]) == ("weather", 99, False)
    assert lost == ["image_url content", "logit_bias"]


def test_anthropic():
    sent, lost = body("anthropic", WITH_TOOLS, "prefix")
    assert sent["system"] == [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
    assert [m["content"][0]["type"] for m in sent["messages"]] == ["text", "tool_use", "tool_result"]
    assert (sent["tools"][0]["input_schema"], sent["tool_choice"]) == (SCHEMA, {"type": "any"})
    assert "temperature" in lost
    assert "cache_control" not in str(body("anthropic", WITH_TOOLS)[0])


def test_gemini():
    sent, _ = body("gemini", WITH_TOOLS, reasoning="off")
    assert sent["contents"][1] == {
        "role": "model",
        "parts": [
            {
                "functionCall": {"name": "weather", "args": {"city": "Oslo"}},
                "thoughtSignature": "skip_thought_signature_validator",
            }
        ],
    }
    assert sent["contents"][2]["parts"][0]["functionResponse"]["name"] == "weather"
    assert sent["generationConfig"] == {
        "maxOutputTokens": 99,
        "temperature": 0.5,
        "thinkingConfig": {"thinkingBudget": 0},
    }


def test_ollama():
    sent, lost = body("ollama", WITH_TOOLS)
    assert sent["messages"][2]["tool_calls"] == [{"function": {"name": "weather", "arguments": {"city": "Oslo"}}}]
    assert (sent["options"], "tool_choice" in lost) == ({"num_predict": 99, "temperature": 0.5}, True)


def test_where_the_marker_goes():
    def contents(cache):
        return [message["content"] for message in marked(PLAIN, cache, "M").messages]

    assert [contents(cache) for cache in ("bust", "prefix", "reuse")] == [["M\nS", "U"], ["S", "M\nU"], ["S", "U"]]
    before = copy.deepcopy(WITH_TOOLS)
    assert marked(WITH_TOOLS, "bust", "M").fields["tools"][0]["function"]["description"] == "M Now"
    assert marked(WITH_TOOLS, "prefix", "M").fields == before.fields
    assert before == WITH_TOOLS
