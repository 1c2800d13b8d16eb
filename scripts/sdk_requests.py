"""Our address, headers and body, beside those that a vendor's SDK sends for the same request.

A case with a variable that moves the provider is sent by both sides to a server on loopback. For the vendors' own
hosts nothing is sent: the SDK gets a transport that only takes notes, and our side is the plan.
"""

import contextlib
import json
import os
import tempfile
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple
from unittest import mock

import anthropic
import httpx
import httpx2
import ollama
import openai
from google.genai import errors
from pydantic.alias_generators import to_camel

import ttft_tui
from scripts import sdk_calls as sdk
from tests.endpoint import Endpoint
from ttft_tui.config import endpoints, grammar, load
from ttft_tui.config.shaping import shape
from ttft_tui.core.options import Options
from ttft_tui.core.plan import Prompt
from ttft_tui.wire.protocols import request_body

# Every request is refused, as only what was sent matters.
REFUSED = 401
REFUSALS = (openai.APIStatusError, anthropic.APIStatusError, errors.APIError, ollama.ResponseError)
COMPARED_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key", "anthropic-version")
# Stands for the loopback server's host and port.
HERE = "{here}"
VARIABLES = {
    **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "OLLAMA_API_KEY"], sdk.KEY),
    **dict.fromkeys(["AWS_BEARER_TOKEN_BEDROCK", "CLOUDSDK_AUTH_ACCESS_TOKEN"], sdk.KEY),
    "GEMINI_API_KEY": "the-key-that-loses",
    "AWS_REGION": "eu-west-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "GOOGLE_CLOUD_PROJECT": sdk.PROJECT,
    "CLOUD_ML_REGION": "us-east5",
}


class Case(NamedTuple):
    target: str
    level: str
    call: sdk.Call
    variables: tuple[str, ...] = ()


class Sent(NamedTuple):
    url: str
    headers: dict[str, str]
    body: dict[str, Any]


DISABLED = {"thinking": {"type": "disabled"}}
BUDGET = {"thinking": {"type": "enabled", "budget_tokens": 1024}}
LOW_WITH_SUMMARY = {"reasoning": {"effort": "low", "summary": "auto"}}
CHAT_OFF = Case("openai:gpt-6.1-terra", "off", sdk.chat(reasoning_effort="none"))
RESPONSES = Case("responses:gpt-6.3-astra", "off", sdk.responses(**LOW_WITH_SUMMARY))
CLAUDE = Case("anthropic:claude-sonnet-5", "off", sdk.claude(**DISABLED))
GEMINI = Case("gemini:gemini-3.8-flash", "off", sdk.gemini(thinking_level="LOW"))
OLLAMA = Case("ollama:qwen3:8b", "off", sdk.ollama_chat(think=False))
BEDROCK_GPT = Case("bedrock:openai.gpt-6.1-terra", "low", sdk.responses("mantle", **LOW_WITH_SUMMARY))
BEDROCK_CLAUDE = Case("bedrock:anthropic.claude-sonnet-5", "low", sdk.claude("bedrock", **sdk.ADAPTIVE_LOW))
VERTEX_GEMINI = Case("vertex:gemini-3.8-flash", "high", sdk.gemini("global", thinking_level="HIGH"))
VERTEX_CLAUDE = Case("vertex:claude-sonnet-5", "off", sdk.claude("vertex", **DISABLED))


def _with(case: Case, variable: str) -> Case:
    return case._replace(variables=(variable,))


CASES = [
    CHAT_OFF,
    Case("openai:gpt-6.2-sol", "off", sdk.chat(reasoning_effort="low")),
    Case("openai:gpt-5.5", "high", sdk.chat(marked=False, reasoning_effort="high")),
    _with(CHAT_OFF, f"OPENAI_BASE_URL=http://{HERE}"),
    _with(CHAT_OFF, f"OPENAI_BASE_URL=http://{HERE}/gateway/v1/"),
    RESPONSES,
    _with(RESPONSES, f"OPENAI_BASE_URL=http://{HERE}/v1"),
    CLAUDE,
    Case("anthropic:claude-sonnet-5-5", "off", sdk.claude(thinking={"type": "between_tools"})),
    Case("anthropic:claude-opus-5-6", "off", sdk.claude(**sdk.ADAPTIVE_LOW)),
    Case("anthropic:claude-haiku-4-5", "low", sdk.claude(**BUDGET)),
    _with(CLAUDE, f"ANTHROPIC_BASE_URL=http://{HERE}/anthropic"),
    GEMINI,
    Case("gemini:gemini-3.5-flash-lite", "off", sdk.gemini(thinking_level="MINIMAL")),
    Case("gemini:gemini-2.5-flash", "low", sdk.gemini(thinking_budget=1024)),
    _with(GEMINI, f"GOOGLE_GEMINI_BASE_URL=http://{HERE}/google"),
    _with(OLLAMA, f"OLLAMA_HOST={HERE}/path"),
    _with(OLLAMA, "OLLAMA_HOST=gpu.example/path"),
    _with(OLLAMA, "OLLAMA_HOST=https://ollama.com"),
    _with(OLLAMA, "OLLAMA_HOST=[::1]"),
    BEDROCK_GPT,
    Case("bedrock:global.openai.gpt-6-astra", "off", sdk.responses("runtime", **LOW_WITH_SUMMARY)),
    Case("bedrock:openai.gpt-oss-120b-1:0", "off", sdk.chat("runtime", marked=False, reasoning_effort="low")),
    _with(BEDROCK_GPT, f"AWS_BEDROCK_BASE_URL=http://{HERE}/openai/v1"),
    BEDROCK_CLAUDE,
    _with(BEDROCK_CLAUDE, f"ANTHROPIC_BEDROCK_MANTLE_BASE_URL=http://{HERE}/anthropic"),
    VERTEX_GEMINI,
    Case("vertex:gemini-4-argon", "off", sdk.gemini("eu", thinking_level="LOW"), ("GOOGLE_CLOUD_LOCATION=eu",)),
    _with(VERTEX_GEMINI, f"GOOGLE_VERTEX_BASE_URL=http://{HERE}/vertex"),
    VERTEX_CLAUDE,
    _with(VERTEX_CLAUDE, "CLOUD_ML_REGION=global"),
    _with(VERTEX_CLAUDE, "CLOUD_ML_REGION=us"),
    Case("vertex:claude-haiku-4-5@20251001", "low", sdk.claude("vertex", **BUDGET)),
    _with(VERTEX_CLAUDE, f"ANTHROPIC_VERTEX_BASE_URL=http://{HERE}/v1"),
]


def _sent(url: object, headers: Any, body: dict[str, Any]) -> Sent:
    compared = {name: headers[name] for name in COMPARED_HEADERS if name in headers}
    return Sent(str(httpx.URL(str(url))), compared, body)


def _call_sdk(case: Case, transports: sdk.Transports) -> None:
    _, _, model = case.target.partition(":")
    with contextlib.suppress(*REFUSALS):
        case.call(transports, model)


def _on_loopback(case: Case, server: Endpoint) -> tuple[Sent, Sent]:
    server.seen.clear()
    ttft_tui.measure(case.target, n=1, warmup=0, prompt=sdk.QUESTION, cache="reuse", reasoning=case.level)
    _call_sdk(case, sdk.Transports(httpx.HTTPTransport(), httpx2.HTTPTransport()))
    ours, theirs = (_sent(server.url + seen.path, seen.headers, seen.body) for seen in server.seen)
    return ours, theirs


def _on_paper(case: Case) -> tuple[Sent, Sent]:
    noted = []

    def noting(library: Any) -> Any:
        def refuse(request: Any) -> Any:
            noted.append(_sent(request.url, request.headers, json.loads(request.read())))
            return library.Response(REFUSED, json={"error": {"message": "noted"}})

        return library.MockTransport(refuse)

    _call_sdk(case, sdk.Transports(noting(httpx), noting(httpx2)))
    config = load.load().config
    [(label, entry)] = shape(grammar.parse_all([case.target], config), Options(reasoning=case.level), config).items()
    endpoint = endpoints.resolve(label, entry, config, priced=False)
    body, _ = request_body(endpoint, Prompt(sdk.ASKED), sdk.CAP, "reuse")
    return _sent(endpoint.url, endpoint.headers, body), noted[0]


def _as_we_mean_to_send(theirs: Sent, provider: str) -> Sent:
    """The SDK's request, with the differences that we keep on purpose."""
    url, headers, body = theirs
    # Anthropic's later version refuses a temperature in --body, and gateways know the earlier one and its key header.
    if "anthropic-version" in headers:
        headers["anthropic-version"] = "2023-06-01"
    if "anthropic_version" in body:
        body["anthropic_version"] = "vertex-2023-10-16"
    if provider == "anthropic":
        headers["x-api-key"] = headers.pop("authorization").removeprefix("Bearer ")
    # Google takes both spellings of a field, and its SDK mixes them.
    if config := body.get("generationConfig"):
        config["thinkingConfig"] = {to_camel(name): value for name, value in config["thinkingConfig"].items()}
    if body.get("tools") == []:
        del body["tools"]
    return Sent(url, headers, body)


@contextlib.contextmanager
def _alone_with(variables: dict[str, str]) -> Iterator[None]:
    """Neither side sees the user's keys, profiles, proxies or config."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings(action="ignore"):
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        with mock.patch.dict(os.environ, kept | variables | {"HOME": folder, "TTFT_TUI_HOME": folder}, clear=True):
            yield


def _differences(case: Case, server: Endpoint) -> list[str]:
    own = dict(written.replace(HERE, f"127.0.0.1:{server.port}").split("=", 1) for written in case.variables)
    with _alone_with(VARIABLES | own):
        ours, theirs = _on_paper(case)
        # Should a side ignore its variable, it would call the vendor. So both must first be seen to follow it.
        if ours.url.startswith(server.url) and theirs.url.startswith(server.url):
            ours, theirs = _on_loopback(case, server)
    provider, _, _ = case.target.partition(":")
    meant = _as_we_mean_to_send(theirs, provider)
    parts = zip(Sent._fields, ours, meant, strict=True)
    return [f"{name}: we send {our}, and the SDK {their}" for name, our, their in parts if our != their]


def compare() -> int:
    """Prints what differs, and returns the number of such cases."""
    failures = 0
    with contextlib.closing(Endpoint(lambda call: call.whole(REFUSED, {"error": {"message": "noted"}}))) as server:
        for case in CASES:
            if differences := _differences(case, server):
                failures += 1
                print(case.target, *case.variables, *differences, sep="\n  ")
    print(f"{len(CASES) - failures}/{len(CASES)} requests are as the SDKs send them")
    return failures
