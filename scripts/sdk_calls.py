"""One request, as a user of each vendor's SDK would write it. Every client has a made-up key and a given transport."""

from collections.abc import Callable
from typing import Any, NamedTuple

import anthropic
import httpx
import httpx2
import ollama
import openai
from google import genai
from google.genai import types
from google.oauth2.credentials import Credentials
from openai.providers import bedrock

KEY = "not-a-real-key"
PROJECT = "our-project"
QUESTION = "Rain?"
CAP = 2048
ASKED = [{"role": "user", "content": QUESTION}]
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
ADAPTIVE_LOW = {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": "low"}}


class Transports(NamedTuple):
    """Ollama's client is built on httpx, and the others on httpx2."""

    old: httpx.BaseTransport
    new: httpx2.BaseTransport

    def client(self) -> httpx2.Client:
        return httpx2.Client(transport=self.new, trust_env=False)


Call = Callable[[Transports, str], Any]


def _openai(transports: Transports, on_bedrock: str | None) -> openai.OpenAI:
    where = {"provider": bedrock(endpoint=on_bedrock, api_key=KEY)} if on_bedrock else {"api_key": KEY}
    return openai.OpenAI(http_client=transports.client(), max_retries=0, **where)


def chat(on_bedrock: str | None = None, marked: bool = True, **fields: Any) -> Call:
    content = [{"type": "text", "text": QUESTION, **BREAKPOINT}] if marked else QUESTION
    cap = {"max_tokens" if on_bedrock else "max_completion_tokens": CAP}
    fields |= {"messages": [{"role": "user", "content": content}], "stream_options": {"include_usage": True}, **cap}
    return lambda transports, model: _openai(transports, on_bedrock).chat.completions.create(
        model=model, stream=True, **fields
    )


def responses(on_bedrock: str | None = None, **fields: Any) -> Call:
    asked = [{"role": "user", "content": [{"type": "input_text", "text": QUESTION, **BREAKPOINT}]}]
    return lambda transports, model: _openai(transports, on_bedrock).responses.create(
        model=model, input=asked, stream=True, store=False, max_output_tokens=CAP, **fields
    )


def claude(cloud: str | None = None, **fields: Any) -> Call:
    kind, credentials = {
        None: (anthropic.Anthropic, {"api_key": KEY}),
        "bedrock": (anthropic.AnthropicBedrockMantle, {"api_key": KEY}),
        "vertex": (anthropic.AnthropicVertex, {"access_token": KEY, "project_id": PROJECT}),
    }[cloud]
    asked = [{"role": "user", "content": [{"type": "text", "text": QUESTION, "cache_control": {"type": "ephemeral"}}]}]
    return lambda transports, model: kind(
        http_client=transports.client(), max_retries=0, **credentials
    ).messages.create(model=model, messages=asked, max_tokens=CAP, stream=True, **fields)


def gemini(region: str | None = None, **thinking: Any) -> Call:
    """With a region, on Vertex AI. Otherwise the client chooses its key from the environment."""

    def call(transports: Transports, model: str) -> Any:
        http: dict[str, Any] = {"httpx_client": transports.client()}
        if region:
            where = {"vertexai": True, "project": PROJECT, "location": region, "credentials": Credentials(KEY)}
        else:
            where = {"vertexai": False}
            http["api_version"] = "v1beta"  # which alone has the `-latest` names
        config = types.GenerateContentConfig(
            max_output_tokens=CAP,
            thinking_config=types.ThinkingConfig(include_thoughts=True, **thinking),
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        client = genai.Client(http_options=types.HttpOptions(**http), **where)
        return list(client.models.generate_content_stream(model=model, contents=QUESTION, config=config))

    return call


def ollama_chat(**fields: Any) -> Call:
    return lambda transports, model: list(
        ollama.Client(transport=transports.old, trust_env=False).chat(
            model, ASKED, stream=True, options={"num_predict": CAP}, **fields
        )
    )
