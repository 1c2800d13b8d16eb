"""What differs from one model to another: reasoning switches and cache marks."""

import copy

import pytest

from ttft_tui.config import endpoints, grammar, load, reasoning
from ttft_tui.config.schema import TargetEntry
from ttft_tui.core.plan import Prompt
from ttft_tui.wire.protocols import request_body

SYSTEM = {"role": "system", "content": "S"}
USER = {"role": "user", "content": "U"}
TOOL = {"type": "function", "function": {"name": "weather"}}
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
CONTROL = {"cache_control": {"type": "ephemeral"}}


@pytest.fixture(autouse=True)
def project(monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "ours")


def resolved(text, **more):
    config = load.load().config
    _, named = grammar.parse(text, config)
    entry = TargetEntry(model=named.model, provider=named.provider, url="http://h.test", **more)
    return endpoints.resolve("t", entry, config, priced=False)


def effort(level):
    return {"reasoning_effort": level}


def adaptive(level):
    return {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": level}}


def gemini(**config):
    return {"generationConfig": {"thinkingConfig": {"includeThoughts": True, **config}}}


@pytest.mark.parametrize(
    ("target", "asked", "sent", "fields"),
    [
        ("openai:gpt-6.1-terra", "off", "off", effort("none")),
        ("openai:gpt-6-sol", "off", "off", effort("none")),
        ("openai:gpt-6-astra", "off", "low", effort("low")),
        ("openai:gpt-6.1-sol", "off", "low", effort("low")),
        ("azure:GPT-6.2-sol", "off", "low", effort("low")),
        ("openai:gpt-5-mini", "off", "minimal", effort("minimal")),
        ("openai:gpt-5.5-pro", "low", "medium", effort("medium")),
        ("openai:gpt-4.1", "off", "off", {}),
        ("openai:gpt-4.1", "high", "off", {}),
        ("responses:gpt-6.3-astra", "off", "low", {"reasoning": {"effort": "low", "summary": "auto"}}),
        ("bedrock:us.openai.gpt-6-astra", "off", "low", {"reasoning": {"effort": "low", "summary": "auto"}}),
        ("groq:openai/gpt-oss-120b", "off", "low", effort("low")),
        ("ollama:gpt-oss:20b", "off", "low", {"think": "low"}),
        ("anthropic:claude-sonnet-5", "off", "off", {"thinking": {"type": "disabled"}}),
        ("anthropic:claude-sonnet-5-5", "off", "off", {"thinking": {"type": "between_tools"}}),
        ("anthropic:claude-sonnet-5-5", "high", "high", adaptive("high")),
        ("anthropic:claude-sonnet-5-6", "off", "low", adaptive("low")),
        ("anthropic:claude-opus-5-5", "off", "low", adaptive("low")),
        ("anthropic:claude-opus-4-6", "low", "low", adaptive("low")),
        ("bedrock:anthropic.claude-fable-5-1", "off", "low", adaptive("low")),
        ("anthropic:claude-haiku-4-5", "low", "low", {"thinking": {"type": "enabled", "budget_tokens": 1024}}),
        ("openrouter:anthropic/claude-opus-5.5", "off", "low", {"reasoning": {"effort": "low"}}),
        ("gemini:gemini-2.5-flash", "low", "low", gemini(thinkingBudget=1024)),
        ("gemini:gemini-3.1-pro-preview", "off", "low", gemini(thinkingLevel="LOW")),
        ("gemini:models/gemini-3.5-flash-lite", "off", "minimal", gemini(thinkingLevel="MINIMAL")),
        ("vertex:gemini-4-argon", "medium", "medium", gemini(thinkingLevel="MEDIUM")),
        ("gemini:gemma-4-31b-it", "low", "minimal", gemini(thinkingLevel="MINIMAL")),
        ("gemini:gemma-4-31b-it", "medium", "high", gemini(thinkingLevel="HIGH")),
        ("xai:grok-4.7", "off", "low", effort("low")),
        ("xai:grok-4.3", "off", "off", effort("none")),
        ("mistral:mistral-small-latest", "low", "high", effort("high")),
        ("zai:glm-5.3", "off", "low", {"thinking": {"type": "enabled"}} | effort("low")),
        ("zai:glm-5.3", "medium", "high", {"thinking": {"type": "enabled"}} | effort("high")),
        ("moonshot:kimi-k3", "off", "low", effort("low")),
        ("moonshot:kimi-k2.7-code", "off", None, {}),
    ],
)
def test_the_switch(target, asked, sent, fields):
    stored = resolved(target, reasoning=asked).target
    assert (stored.reasoning_asked, stored.reasoning_sent, stored.body) == (asked, sent, fields)


def test_asking_for_reasoning_never_turns_it_off_if_it_can_be_on():
    assert reasoning.nearest("low", ["off", "high"]) == "high"


def test_a_level_that_the_body_overrides_is_not_claimed():
    stored = resolved("openai:gpt-6-astra", reasoning="off", body=effort("xhigh")).target
    assert (stored.reasoning_asked, stored.reasoning_sent, stored.body) == (None, None, effort("xhigh"))
    assert resolved("openai:gpt-6-astra", reasoning="off", body={"top_p": 1}).target.reasoning_sent == "low"


def test_a_switch_in_the_config_holds_for_every_model(home):
    (home / "config.toml").write_text("[providers.openai]\nreasoning.off = { think = false }")
    assert resolved("openai:gpt-6-astra", reasoning="off").body == {"think": False}


def test_the_user_s_rules_come_last(home, cli):
    (home / "config.toml").write_text('[[providers.openai.models]]\nMatch = "*-astra"\nlevels = ["HIGH"]')
    assert resolved("openai:gpt-6-astra", reasoning="off").body == effort("high")
    assert resolved("openai:gpt-6.1-sol", reasoning="off").body == effort("low")
    (home / "config.toml").write_text('[[providers.openai.models]]\nmatch = "*"\nlevel = ["high"]')
    cli("config").refused(2, "providers.openai.models[0].level", "Did you mean 'levels'")


def test_a_budget_must_fit_under_the_cap(cli):
    plan = "anthropic:claude-haiku-4-5", "--dry-run", "--reasoning"
    assert cli(*plan, "low").code == 0
    cli(*plan, "medium").refused(2, "8,192 tokens", "Raise --max-tokens")
    assert cli(*plan, "medium", "--max-tokens", 9000).code == 0


def test_another_level_is_said_and_recorded(cli, serve):
    server = serve()
    result = cli(f"openai:gpt-6-astra@{server.url}", "--reasoning", "off", "-n", 1)
    sentence = "gpt-6-astra has no reasoning level 'off', so it gets the nearest, 'low'."
    assert server.seen[0].body["reasoning_effort"] == "low"
    assert sentence in result.err
    assert sentence in " ".join(cli("report", "last").out.split())


def test_the_level_that_was_asked_for_needs_no_word(cli, serve):
    result = cli(f"openai:gpt-6-astra@{serve().url}", "--reasoning", "high", "-n", 1)
    assert result.code == 0 and "reasoning level" not in result.out + result.err


def sent(target, cache, *messages, **fields):
    prompt = Prompt(list(messages), fields)
    before = copy.deepcopy(prompt)
    body, _ = request_body(resolved(target), prompt, 9, cache)
    assert prompt == before
    return body


@pytest.mark.parametrize(
    ("target", "field", "kind", "mark"),
    [
        ("openai:gpt-5.6-sol", "messages", "text", BREAKPOINT),
        ("azure:gpt-6.1-terra", "messages", "text", BREAKPOINT),
        ("responses:gpt-6.1-terra", "input", "input_text", BREAKPOINT),
        ("bedrock:openai.gpt-6-luna", "input", "input_text", BREAKPOINT),
        ("openrouter:anthropic/claude-sonnet-5", "messages", "text", CONTROL),
        ("openrouter:openai/gpt-6.1-terra", "messages", "text", CONTROL),
    ],
)
def test_the_end_of_what_repeats_is_marked(target, field, kind, mark):
    def marked(message):
        return message | {"content": [{"type": kind, "text": message["content"], **mark}]}

    assert sent(target, "prefix", SYSTEM, SYSTEM, USER, SYSTEM)[field] == [SYSTEM, marked(SYSTEM), USER, SYSTEM]
    assert sent(target, "reuse", SYSTEM, USER)[field] == [SYSTEM, marked(USER)]
    assert sent(target, "bust", SYSTEM, USER)[field] == [SYSTEM, USER]
    assert sent(target, "prefix", USER)[field] == [USER]


@pytest.mark.parametrize("target", ["openai:gpt-5.5", "groq:openai/gpt-oss-120b", "openrouter:qwen/qwen3-32b"])
def test_other_models_get_no_mark(target):
    assert sent(target, "prefix", SYSTEM, USER)["messages"] == [SYSTEM, USER]


def test_only_anthropic_s_mark_stands_on_a_tool():
    assert sent("openrouter:anthropic/claude-sonnet-5", "prefix", USER, tools=[TOOL])["tools"] == [TOOL | CONTROL]
    assert sent("openai:gpt-6.1-terra", "prefix", USER, tools=[TOOL])["tools"] == [TOOL]
