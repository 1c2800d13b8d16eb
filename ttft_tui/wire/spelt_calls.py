"""Tool calls that come as the answer's text, as they do from a server with no parser for its model's own syntax."""

import re
from collections.abc import Collection

# What chat templates put before a call.
OPENINGS = (
    "<tool_call>",  # Qwen, Hermes, GLM
    "<|tool_call",  # Granite, Kimi, Phi
    "<|python_tag|>",  # Llama
    "<function=",
    "[TOOL_CALLS]",  # Mistral
    "▁call▁begin",  # DeepSeek
    "<invoke name=",  # MiniMax
    "to=functions.",  # gpt-oss
)
# Others write the call as bare JSON, perhaps in a fence.
_STARTS_AS_JSON = re.compile(r"\s*(```\w*\s*)?[\[{]")
_HAS_ARGUMENTS = re.compile(r'"(arguments|parameters)"\s*:')


def spelt_call(answer: str, tools: Collection[str]) -> str | None:
    """The tool that this text calls. An answer that only speaks of a tool calls none."""
    is_marked = any(opening in answer for opening in OPENINGS)
    is_bare_call = _STARTS_AS_JSON.match(answer) and _HAS_ARGUMENTS.search(answer)
    if not (is_marked or is_bare_call):
        return None
    words = set(re.findall(r"[\w-]+", answer))
    return next((name for name in tools if name in words), None)
