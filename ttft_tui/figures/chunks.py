"""What the chunks of a reply say: its text, its tokens and its pace. They may be only the chunks so far."""

from collections.abc import Sequence

from msgspec.structs import replace

from ttft_tui.core.record import Chunk
from ttft_tui.core.text import estimate_tokens, first_visible
from ttft_tui.core.units import MS

# No model streams 10,000 tokens a second to one user: such a reply was held back and sent at once.
BURST_NS_PER_TOKEN = MS // 10
# A token is about four characters, so chunks that average less than this hold one each.
CHARS_OF_SEVERAL_TOKENS = 7


def starts_answer(chunk: Chunk) -> bool:
    """A tool call does, and so does answer text that is not blank."""
    if chunk.kind == "answer":
        return chunk.text is not None and first_visible(chunk.text) is not None
    return chunk.kind == "tool"


def relabel(chunks: Sequence[Chunk]) -> list[Chunk]:
    """The same chunks, with what passed for the answer marked as reasoning."""
    return [replace(chunk, kind="reasoning") if chunk.kind == "answer" else chunk for chunk in chunks]


def joined(chunks: Sequence[Chunk], *kinds: str) -> str:
    """The text of these kinds, or with no kinds all of it."""
    if kinds:
        chunks = [chunk for chunk in chunks if chunk.kind in kinds]
    return "".join([chunk.text for chunk in chunks if chunk.text])


def tokens_so_far(chunks: Sequence[Chunk]) -> int:
    """A guess for the screen, before usage arrives."""
    text = joined(chunks)
    if len(text) < CHARS_OF_SEVERAL_TOKENS * len(chunks):
        return len(chunks)
    return estimate_tokens(text)


def spread_tokens(chunks: Sequence[Chunk], tokens: int) -> list[float]:
    """How many tokens each chunk holds: one, and a share of the rest by its length."""
    lengths = [chunk.chars for chunk in chunks]
    each = min(1.0, tokens / len(chunks))
    rest = tokens - each * len(chunks)
    per_char = rest / max(1, sum(lengths))
    return [each + per_char * length for length in lengths]


def time_per_token(chunks: Sequence[Chunk], tokens: Sequence[float]) -> int | None:
    """None when the reply came all at once, as there was then no pace to measure."""
    first_ns = chunks[0].at_ns
    span_ns = chunks[-1].at_ns - first_ns
    later_tokens = sum([count for chunk, count in zip(chunks, tokens, strict=True) if chunk.at_ns > first_ns])
    came_in_a_burst = span_ns < max(MS, later_tokens * BURST_NS_PER_TOKEN)
    if came_in_a_burst or not later_tokens:
        return None
    return round(span_ns / later_tokens)
