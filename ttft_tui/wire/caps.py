"""How much a request lets the model write, which `--body` may have changed."""

from ttft_tui.core.jsontext import Json, as_count, as_object
from ttft_tui.core.plan import Endpoint, Prompt
from ttft_tui.wire.protocols import request_body

# A body may hold several of these, and servers differ on which of them wins.
CAP_FIELDS = (
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxOutputTokens",
    "max_new_tokens",
    "num_predict",
    "n_predict",
)
REPLIES_FIELDS = ("n", "best_of", "candidateCount")
# Besides the body itself, the objects in it that hold such fields.
HOLDERS = ("generationConfig", "generation_config", "options")

ANY_PROMPT = Prompt([{"role": "user", "content": "Hello"}])


def _values(body: Json, names: tuple[str, ...]) -> list[object]:
    holders = [body, *(as_object(body.get(name)) for name in HOLDERS)]
    return [holder[name] for holder in holders for name in names if name in holder]


def output_cap(endpoint: Endpoint, max_tokens: int) -> int | None:
    body, _ = request_body(endpoint, ANY_PROMPT, max_tokens, "bust")
    return cap_in(body)


def cap_in(body: Json) -> int | None:
    """The most tokens that one request can be charged for. None if the cap was taken out, or lifted with -1."""
    caps = [as_count(value) for value in _values(body, CAP_FIELDS)]
    limits = [cap for cap in caps if cap]
    if not limits or len(limits) < len(caps):
        return None
    replies = [as_count(value) or 1 for value in _values(body, REPLIES_FIELDS)]
    return max(limits) * max(replies, default=1)
