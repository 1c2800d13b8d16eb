import pytest
from hypothesis import given
from hypothesis import strategies as st

from ttft_tui import UsageError
from ttft_tui.config import endpoints, grammar, load
from ttft_tui.config.schema import TargetEntry


@pytest.fixture
def config():
    return load.load().config


@pytest.mark.parametrize(
    ("text", "label", "provider", "model", "url"),
    [
        ("openai:gpt-5", "gpt-5", "openai", "gpt-5", None),
        ("ollama:qwen3:8b", "qwen3:8b", "ollama", "qwen3:8b", None),
        ("llama-3@http://localhost:8000", "llama-3", "chat", "llama-3", "http://localhost:8000"),
        ("via=anthropic:c@2025@https://u:p@g.example/?a=b", "via", "anthropic", "c@2025", "https://u:p@g.example/?a=b"),
        ("sim:ttft=300ms,total=20s", "ttft=300ms,total=20s", "sim", "ttft=300ms,total=20s", None),
        ("org/m@http://[::1]:80", "org/m", "chat", "org/m", "http://[::1]:80"),
    ],
)
def test_targets(config, text, label, provider, model, url):
    assert grammar.parse(text, config) == (label, TargetEntry(model=model, provider=provider, url=url))


def test_repeats_are_numbered(config):
    assert list(grammar.parse_all(["openai:a", "groq:a", "a-2=xai:b", "xai:a"], config)) == ["a", "a-2", "a-2-2", "a-3"]


@given(
    st.from_regex(r"[\w.-]{0,8}", fullmatch=True),
    st.sampled_from(["chat", "openai", "ollama"]),
    st.text("ab/:@=.-", min_size=1).filter(lambda model: "://" not in f":{model}"),
    st.sampled_from([None, "http://h", "https://u:p@h:1/x@http://y"]),
)
def test_what_is_written_is_read_back(config, label, provider, model, url):
    text = f"{label}=" * bool(label) + f"{provider}:{model}" + f"@{url}" * bool(url)
    assert grammar.parse(text, config) == (label or model, TargetEntry(model=model, provider=provider, url=url))


@given(
    st.lists(
        st.sampled_from(
            ["chat:", "@", "http://", "=", ":", "[", "]", "?", "%", "é", " ", "\x1b", "m", "9", ".", "\udcff"]
        )
    )
)
def test_any_text_is_a_target_or_a_usage_error(config, atoms):
    try:
        label, entry = grammar.parse("".join(atoms), config)
        url = endpoints.resolve(label, entry, config).url
    except UsageError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert url.startswith("http://") and "/chat/completions" in url


@pytest.mark.parametrize(
    ("given_host", "url"),
    [("0.0.0.0", "http://127.0.0.1:11434"), (":9", "http://localhost:9"), ("https://gpu.test", "https://gpu.test")],
)
def test_ollama_host(config, monkeypatch, given_host, url):
    monkeypatch.setenv("OLLAMA_HOST", given_host)
    assert endpoints.resolve("m", TargetEntry(model="m", provider="ollama"), config).url == f"{url}/api/chat"
