"""The names of models: those that we give as examples, and those that a server does not know."""

import re

import pytest

from tests.helpers import ROOT
from ttft_tui.config import load
from ttft_tui.core import examples
from ttft_tui.session.misnamed import advice

# When a vendor shuts one down, replace it here, and the test finds every page that names it.
CURRENT = {
    examples.HOSTED,
    "anthropic:claude-sonnet-5",
    "groq:openai/gpt-oss-120b",
    "bedrock:anthropic.claude-sonnet-5",
    "bedrock:openai.gpt-6.1-terra",
    "bedrock:openai.gpt-oss-120b",
    "vertex:gemini-3.8-flash",
    "vertex:claude-sonnet-5",
}


def test_examples_name_only_current_models():
    providers = load.load().config.providers
    hosted = [name for name, provider in providers.items() if (provider.url or "").startswith("https:")]
    target = re.compile(rf"\b(?:{'|'.join(hosted)}):[a-z][\w./-]*\w")
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("ttft_tui/**/*.py")]
    named = {found for path in files for found in target.findall(path.read_text("utf-8"))}
    assert named == CURRENT


@pytest.mark.parametrize(
    ("model", "listed", "mend"),
    [
        ("claude-sonnet-4-5", ["claude-opus-5", "claude-sonnet-4-6"], "Did you mean 'claude-sonnet-4-6'?"),
        ("qwen3-8b", ["Qwen/Qwen3-8B", "qwen3-4b"], "Did you mean 'Qwen/Qwen3-8B'?"),
        ("phi", ["phi:3.8b-instruct-q4", "pho"], "Did you mean 'phi:3.8b-instruct-q4'?"),
        ("llama", ["x", "y"], "It has: x, y."),
        ("llama", list("uvwxyz"), "`ttft-tui models` can print the 6 that it has."),
    ],
)
def test_the_advice(model, listed, mend):
    assert advice(model, listed) == f"The server lists no model '{model}'. {mend}"


def test_no_advice_for_a_listed_model_or_without_a_list():
    assert advice("m", ["m", "m2"]) is None
    assert advice("m", []) is None


def test_an_unknown_model_is_offered_the_nearest(cli, serve, exported, monkeypatch):
    def script(call):
        if call.command == "GET":
            return call.whole(200, {"data": [{"id": "tiny-2"}, {"id": "other"}]})
        return call.whole(404, {"error": {"message": "No such model"}})

    server = serve(script)
    monkeypatch.setenv("OUR_KEY", "the-key")
    result = cli(f"tiny-1@{server.url}", "--key-env", "OUR_KEY", "-n", 3)
    assert result.code == 1
    assert result.err.index("HTTP 404") < result.err.index("no model 'tiny-1'. Did you mean 'tiny-2'?")
    assert [(seen.path, seen.headers["authorization"]) for seen in server.seen] == [
        ("/v1/chat/completions", "Bearer the-key"),
        ("/v1/models", "Bearer the-key"),
    ]
    assert len(exported()) == 1
