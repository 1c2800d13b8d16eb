"""Splits inline think tags out of answer text, keeping each piece's own arrival time."""

import re
from enum import Enum, auto
from functools import cache

from ttft_tui.core.record import Chunk, Kind

PAIRS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<mm:think>": "</mm:think>",
    "<|channel>": "<channel|>",
}
ALL_TAGS = (*PAIRS, *PAIRS.values())


class Relabel:
    """Stands among the chunks where a lone closing tag was: the answer before it was reasoning."""


class _State(Enum):
    START = auto()  # nothing but white space yet
    THINKING = auto()
    UNSURE = auto()  # looks like an answer, but the opening tag may have been in the prompt
    ANSWER = auto()  # tags are ordinary text from here on


@cache
def _pattern(tags: tuple[str, ...]) -> re.Pattern[str]:
    """Matches a whole tag, or at the very end the start of one."""
    starts = {tag[:size] for tag in tags for size in range(1, len(tag))}
    whole, partial = ("|".join(map(re.escape, sorted(group))) for group in (tags, starts))
    return re.compile(f"({whole})|(?:{partial})\\Z")


class ThinkSplitter:
    def __init__(self) -> None:
        self._state = _State.START
        self._tags: tuple[str, ...] = ALL_TAGS
        self._held: list[tuple[int, str]] = []

    def settle(self) -> list[Chunk]:
        """Reasoning or a tool call came in a field of its own, so a lone closing tag means nothing."""
        chunks = self.flush()
        if self._state in (_State.START, _State.UNSURE):
            self._state = _State.ANSWER
        return chunks

    def flush(self) -> list[Chunk]:
        return self._release(sum(len(text) for _, text in self._held))

    def feed(self, at_ns: int, text: str) -> list[Chunk | Relabel]:
        if not self._held and self._state is not _State.START and not _pattern(self._tags).search(text):
            # Nearly every token goes this way, and the longer one below was a tenth of all parsing.
            return [Chunk(at_ns, "reasoning" if self._state is _State.THINKING else "answer", text, len(text))]
        self._held.append((at_ns, text))
        out: list[Chunk | Relabel] = []
        while self._state is not _State.ANSWER:
            found = _pattern(self._tags).search("".join([piece for _, piece in self._held]))
            if not found:
                break
            out += self._release(found.start())
            tag = found[1]
            if not tag:
                return out
            if tag in PAIRS and self._state is _State.UNSURE:
                self._state = _State.ANSWER
                break
            self._take(len(tag))
            if tag in PAIRS:
                self._state, self._tags = _State.THINKING, (PAIRS[tag],)
                continue
            if self._state is not _State.THINKING:
                out.append(Relabel())
            self._state = _State.ANSWER
        return [*out, *self.flush()]

    def _take(self, size: int) -> list[tuple[int, str]]:
        taken = []
        while size:
            at_ns, text = self._held.pop(0)
            if len(text) > size:
                self._held.insert(0, (at_ns, text[size:]))
            taken.append((at_ns, text[:size]))
            size -= len(taken[-1][1])
        return taken

    def _release(self, size: int) -> list[Chunk]:
        kind: Kind = "reasoning" if self._state is _State.THINKING else "answer"
        pieces = self._take(size)
        if self._state is _State.START and any(text.strip() for _, text in pieces):
            self._state = _State.UNSURE
        return [Chunk(at_ns, kind, text, len(text)) for at_ns, text in pieces]
