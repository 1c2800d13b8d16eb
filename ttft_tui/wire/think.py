"""Splits inline think tags out of answer text, keeping each piece's own arrival time."""

import re
from collections import deque
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from ttft_tui.core.record import Chunk, Kind

PAIRS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<mm:think>": "</mm:think>",
    "<|channel>": "<channel|>",
}
ALL_TAGS = (*PAIRS, *PAIRS.values())


class Relabel(NamedTuple):
    """Stands among the chunks where a lone closing tag was: the answer before it was reasoning."""

    at_ns: int


Piece = Chunk | Relabel


class _State(Enum):
    START = auto()  # nothing but white space yet
    THINKING = auto()
    UNSURE = auto()  # looks like an answer, but the opening tag may have been in the prompt
    ANSWER = auto()  # tags are ordinary text from here on


@cache
def _pattern(tags: tuple[str, ...]) -> re.Pattern[str]:
    """Matches a whole tag as its first group, or at the very end the start of one."""
    starts = {tag[:size] for tag in tags for size in range(1, len(tag))}
    whole = "|".join(re.escape(tag) for tag in sorted(tags))
    partial = "|".join(re.escape(start) for start in sorted(starts))
    return re.compile(f"({whole})|(?:{partial})\\Z")


@cache
def _first_characters(tags: tuple[str, ...]) -> frozenset[str]:
    return frozenset(tag[0] for tag in tags)


class ThinkSplitter:
    """Text goes in with `feed` and comes out of `take`. What may be the start of a tag is held until that is known."""

    def __init__(self) -> None:
        self._ready: list[Piece] = []
        self._held: deque[tuple[int, str]] = deque()
        self._enter(_State.START, ALL_TAGS)

    def feed(self, at_ns: int, kind: Kind, text: str) -> None:
        if kind != "answer":
            self._settle()
            self._ready.append(Chunk(at_ns, kind, text, len(text)))
        elif self._held or self._at_start or not self._tag_starts.isdisjoint(text):
            self._held.append((at_ns, text))
            self._look_for_tags()
        else:
            self._ready.append(Chunk(at_ns, self._kind, text, len(text)))

    def flush(self) -> None:
        """What is held was no tag."""
        self._release(sum(len(text) for _, text in self._held))

    def take(self) -> list[Piece]:
        ready = self._ready
        self._ready = []
        return ready

    def _enter(self, state: _State, tags: tuple[str, ...] = ()) -> None:
        """`tags` are those that mean something in this state. The rest is worked out once, as each token needs it."""
        self._state = state
        self._tags = tags
        self._tag_starts = _first_characters(tags)
        self._at_start = state is _State.START
        self._kind: Kind = "reasoning" if state is _State.THINKING else "answer"

    def _settle(self) -> None:
        """Reasoning or a tool call came in a field of its own, so a lone closing tag means nothing."""
        if self._held:
            self.flush()
        if self._tags is ALL_TAGS:
            self._enter(_State.ANSWER)

    def _look_for_tags(self) -> None:
        while self._tags:
            found = _pattern(self._tags).search("".join([text for _, text in self._held]))
            if not found:
                break
            self._release(found.start())
            tag = found[1]
            if not tag:
                return  # the next text will tell
            self._meet(tag)
        self.flush()

    def _meet(self, tag: str) -> None:
        """The tag is at the front of what is held."""
        opens = tag in PAIRS
        if opens and self._state is _State.UNSURE:  # an answer that talks about tags
            self._enter(_State.ANSWER)
            return
        ended_ns, _ = self._pop(len(tag))[-1]
        if opens:
            self._enter(_State.THINKING, (PAIRS[tag],))
            return
        if self._state is not _State.THINKING:
            self._ready.append(Relabel(ended_ns))
        self._enter(_State.ANSWER)

    def _pop(self, size: int) -> list[tuple[int, str]]:
        popped = []
        while size:
            at_ns, text = self._held.popleft()
            if len(text) > size:
                self._held.appendleft((at_ns, text[size:]))
                text = text[:size]
            popped.append((at_ns, text))
            size -= len(text)
        return popped

    def _release(self, size: int) -> None:
        for at_ns, text in self._pop(size):
            self._ready.append(Chunk(at_ns, self._kind, text, len(text)))
            if self._at_start and text.strip():
                self._enter(_State.UNSURE, ALL_TAGS)
