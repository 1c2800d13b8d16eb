"""Real models on real servers."""

import os
import signal

import pytest

from tests.helpers import alive, children, until
from tests.real.servers import MODELS

pytestmark = pytest.mark.real
SMALL = "smollm2-135m"


def check_measured(rows):
    """A model this small now and then ends its reply before it has begun, which is no fault of ours."""
    assert {row["status"] for row in rows} - {"empty"} == {"ok"}, rows
    for row in (row for row in rows if row["answer"].strip()):
        assert 0 < row["ttft_ms"] <= row["first_answer_ms"] <= row["total_ms"]
        assert 0 < row["output_tokens"] <= 24 and row["input_tokens"] > 15
        assert not {"estimated_tokens", "unterminated", "simulated"} & set(row["flags"].split())


@pytest.mark.parametrize("provider", ["chat", "responses", "anthropic", "ollama"])
def test_each_protocol_that_ollama_serves(cli, exported, ollama, provider):
    result = cli(f"{provider}:{SMALL}@{ollama}", "-n", 3, "--max-tokens", 24, "--system", "Be brief.")
    assert result.code == 0, result
    check_measured(rows := exported())
    assert sum(row["connect_ms"] is not None for row in rows) == 1
    if provider == "ollama":
        assert all(0 < row["server_prefill_ms"] < row["ttft_ms"] for row in rows if row["ttft_ms"])


@pytest.mark.parametrize("provider", ["chat", "responses", "anthropic", "ollama"])
def test_an_unknown_model_stops_at_once(cli, exported, ollama, provider):
    result = cli(f"{provider}:no-such-model@{ollama}")
    assert (result.code, len(exported()), "Check the model" in result.err) == (1, 1, True)


def test_models_lists_what_ollama_has(cli, ollama, local_servers):
    local_servers(ollama=ollama)
    assert all(f"ollama:{name}" in cli("models").out for name in MODELS)


def test_llamacpp(cli, exported, llamacpp):
    assert cli(f"llamacpp:{SMALL}@{llamacpp}", "-n", 3, "--max-tokens", 24, "--reasoning", "off").code == 0
    check_measured(rows := exported())
    assert all(0 < row["server_prefill_ms"] < row["ttft_ms"] for row in rows if row["ttft_ms"])


def test_transformers_serve_starts_and_stops_by_itself(cli, exported):
    before = set(children(os.getpid()))
    result = cli(f"hf:{MODELS[SMALL]}", "-n", 2, "--max-tokens", 24)
    assert result.code == 0, result
    check_measured(exported())
    assert not any(map(alive, set(children(os.getpid())) - before))


def test_transformers_serve_does_not_outlive_a_kill(launch):
    process = launch(f"hf:{MODELS[SMALL]}")
    helpers = until(lambda: found if len(found := children(process.pid)) == 2 else None)
    process.send_signal(signal.SIGKILL)
    until(lambda: not any(map(alive, helpers)), 30)
