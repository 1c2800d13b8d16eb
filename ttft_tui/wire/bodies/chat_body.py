"""A request to OpenAI Chat Completions."""

from ttft_tui.core.jsontext import Json
from ttft_tui.wire.messages import Draft


def write(draft: Draft) -> Json:
    return {"model": draft.model, "messages": draft.messages, **draft.take_all(), "stream": True}
