"""The content of a message, as Chat, Responses and Anthropic all write it: text, or a list of typed parts."""

from typing import Any

from ttft_tui.core.jsontext import Json, as_objects
from ttft_tui.wire.asked.reader import image_part, text_part
from ttft_tui.wire.images import image_in


def listed(content: Any) -> list[Json]:
    return [text_part(content)] if isinstance(content, str) else as_objects(content)


def plain(part: Json) -> Json:
    """Without its cache mark, which moves from one request to the next."""
    if "text" in part or "refusal" in part:
        return text_part(part.get("text") or part.get("refusal"))
    if image := image_in(part):
        return image_part(image.url)
    return {key: value for key, value in part.items() if key not in ("cache_control", "prompt_cache_breakpoint")}


def parts_of(content: Any) -> list[Json]:
    return [plain(part) for part in listed(content)]
