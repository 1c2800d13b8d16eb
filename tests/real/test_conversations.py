"""Conversations on real servers."""

from itertools import pairwise

import pytest

from tests.real import servers

pytestmark = pytest.mark.real
SMALL = "smollm2-135m"
# A model this small may end a reply before it begins, which would end the conversation.
STEADY = ["--max-tokens", 16, "--body", '{"temperature": 0}', "-n", 1]


def long_talk(cli, url):
    """Its prompts pass 1,024 tokens, below which a miss is not counted."""
    system = "You help with broadband. Be brief, and ask one question at a time. " * 70
    result = cli(f"llamacpp:{SMALL}@{url}", "--conversations", "support", "--turns", 5, "--system", system, *STEADY)
    assert result.code == 0, result
    return " ".join(result.out.split())


def test_llamacpp_caches_more_with_each_turn(cli, exported, llamacpp):
    report = long_talk(cli, llamacpp)
    rows = [row for row in exported() if row["turn"]]
    assert [row["turn"] for row in rows] == [1, 2, 3, 4, 5] and rows[0]["cached_tokens"] < 50
    assert all(later["cached_tokens"] >= earlier["input_tokens"] - 5 for earlier, later in pairwise(rows))
    assert "The history was cached" in report and "afresh" not in report


def test_with_its_cache_off_the_misses_are_found(cli, ollama):
    with servers.llamacpp(ollama, "--no-cache-prompt") as url:
        assert "read its history afresh in 4 of 4 requests" in long_talk(cli, url)


@pytest.mark.parametrize("provider", ["chat", "responses", "anthropic", "ollama"])
def test_each_protocol_that_ollama_serves(cli, exported, ollama, provider):
    cold = '{"options": {"temperature": 0}}' if provider == "ollama" else '{"temperature": 0}'
    flags = ["--conversations", "support", "--turns", 3, "--system", "Be brief.", "--max-tokens", 16, "--body", cold]
    assert cli(f"{provider}:{SMALL}@{ollama}", "-n", 1, *flags).code == 0
    rows = [row for row in exported() if row["turn"]]
    assert [(row["turn"], row["status"]) for row in rows] == [(1, "ok"), (2, "ok"), (3, "ok")]
    assert all(later["input_tokens"] > earlier["input_tokens"] + 10 for earlier, later in pairwise(rows))
    assert all(row["first_sentence_ms"] > row["ttft_ms"] for row in rows)


def test_outgrowing_llamacpps_context_ends_each_conversation_in_its_words(cli, exported, ollama):
    with servers.llamacpp(ollama, "-c", "768", "-np", "1") as url:
        result = cli(f"llamacpp:{SMALL}@{url}", "--conversations", "support", *STEADY, "-n", 2)
    [row] = exported("summary")
    assert (row["failed"], row["n"] + row["unreached"]) == (2, 24) and row["n"] > 2
    assert "context size" in result.err and "Shorten the prompt or the conversation" in result.err
