"""Sets the message that we send back against what each vendor's SDK makes of the same stream.

    python -m scripts.check_history FOLDER

It needs the environment of scripts/check_requests.py. The folder has one of recorded streams for each protocol.
Nothing is sent: each client's transport answers with the recording.
"""

import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anthropic
import httpx
import httpx2
import ollama
import openai
from google import genai
from google.genai import types
from openai.lib.streaming.chat import ChatCompletionStreamState

from scripts.sdk_calls import ASKED, KEY, QUESTION
from tests.wire import history

# What an SDK adds for its own caller, and what says nothing to a server.
NOT_SENT = {"parsed", "parsed_arguments", "parsed_output", "index", "logprobs", "status"}


def _client(stream: bytes) -> httpx2.Client:
    response = httpx2.Response(200, content=stream, headers={"content-type": "text/event-stream"})
    return httpx2.Client(transport=httpx2.MockTransport(lambda _: response), trust_env=False)


def _chat(stream: bytes) -> Any:
    state = ChatCompletionStreamState()
    client = openai.OpenAI(api_key=KEY, http_client=_client(stream))
    for chunk in client.chat.completions.create(model="m", messages=ASKED, stream=True):
        state.handle_chunk(chunk)
    message = state.current_completion_snapshot.choices[0].message.to_dict(warnings=False)
    return message | {"role": "assistant"}  # it joins a role that every frame repeats


def _responses(stream: bytes) -> Any:
    with openai.OpenAI(api_key=KEY, http_client=_client(stream)).responses.stream(model="m", input=QUESTION) as events:
        return [item.to_dict(warnings=False) for item in events.get_final_response().output]


def _anthropic(stream: bytes) -> Any:
    client = anthropic.Anthropic(api_key=KEY, http_client=_client(stream))
    with client.messages.stream(model="m", messages=ASKED, max_tokens=9) as events:
        return {"role": "assistant", "content": [block.to_dict() for block in events.get_final_message().content]}


def _gemini(stream: bytes) -> Any:
    """Its chat keeps a message for each frame. Sent in a row, they are one."""
    client = genai.Client(api_key=KEY, vertexai=False, http_options=types.HttpOptions(httpx_client=_client(stream)))
    chat = client.chats.create(model="m")
    list(chat.send_message_stream(QUESTION))
    return _joined_parts([part for content in chat.get_history()[1:] for part in content.parts])


def _joined_parts(parts: list[types.Part]) -> list[dict]:
    joined: list[dict] = []
    for part in (part.model_dump(exclude_none=True) for part in parts):
        last = joined[-1] if joined else {}
        if "text" in part and set(part) == set(last) <= {"text", "thought"}:
            last["text"] += part["text"]
        elif any(part.values()):
            joined.append(part)
    return joined


def _ollama(stream: bytes) -> Any:
    """It accumulates nothing, and leaves its caller to join the frames."""
    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=stream))
    frames = [frame.message for frame in ollama.Client(transport=transport).chat("m", ASKED, stream=True)]
    return {
        "role": "assistant",
        "content": "".join(frame.content or "" for frame in frames),
        "thinking": "".join(frame.thinking or "" for frame in frames),
        "tool_calls": [call.model_dump() for frame in frames for call in frame.tool_calls or []],
    }


SDKS: dict[str, Callable[[bytes], Any]] = {
    "chat": _chat,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "ollama": _ollama,
}


def ours(protocol: str, stream: bytes) -> Any:
    sent = history.sent_back(protocol, history.said(protocol, [stream]))
    if protocol == "gemini":
        return _joined_parts(types.Content.model_validate_json(json.dumps(sent)).parts)
    return sent


def bare(value: Any) -> Any:
    if isinstance(value, list):
        return [bare(item) for item in value]
    if isinstance(value, dict):
        return {key: bare(item) for key, item in value.items() if key not in NOT_SENT and item not in (None, "", [])}
    return value


def differences(sent: Any, made: Any, place: str = "") -> list[str]:
    if isinstance(sent, dict) and isinstance(made, dict):
        keys = dict.fromkeys([*sent, *made])
        return [line for key in keys for line in differences(sent.get(key), made.get(key), f"{place}.{key}")]
    if isinstance(sent, list) and isinstance(made, list) and len(sent) == len(made):
        pairs = enumerate(zip(sent, made, strict=True))
        return [line for at, pair in pairs for line in differences(*pair, f"{place}[{at}]")]
    return [] if sent == made else [f"{place}: we send {sent!r:.100}, and it has {made!r:.100}"]


def main(folder: Path) -> None:
    for path in sorted(path for path in folder.glob("*/*") if path.suffix != ".json"):
        protocol = path.parent.name.removeprefix("openai-")
        stream = path.read_bytes()
        try:
            made = SDKS[protocol](stream)
        except Exception as error:  # such as a stream that ends in an error
            print(f"{path.name}: the SDK gives no message ({error!r:.100})")
            continue
        found = differences(bare(ours(protocol, stream)), bare(made))
        print(f"{path.name}: {'differs' if found else 'equal'}", *found, sep="\n    ")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # OpenAI's types do not fit what other servers send
    main(Path(sys.argv[1]))
