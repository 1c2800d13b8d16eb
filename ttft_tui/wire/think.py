"""Splits inline reasoning out of answer text, keeping each piece's own arrival time."""

import re
from collections import deque
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from ttft_tui.core.record import Chunk, Kind
from ttft_tui.core.text import first_visible
from ttft_tui.wire.markers import EMPTY_BLOCKS, MARKERS, WORDS_ABOUT_A_TAG, WRAPPERS, Marker
from ttft_tui.wire.tags import Found, Tags

# A reply has a handful. Each costs a pass over the text that is held, so any beyond these are ordinary text.
MOST_TAGS = 100
FENCE = "```"
# Text that ends so is in the middle of a sentence, or has just opened a quotation.
_LEADS_TO_A_MENTION = re.compile(r"""(?:[^\W\d][,:]?[ ]|(?:^|[\s(])[`'"*(]+|[“‘«「])\Z""")
_LEAD_CHARS = 8


class Relabel(NamedTuple):
    """Stands among the chunks where a lone closing tag was: the answer before it was reasoning."""

    at_ns: int


Piece = Chunk | Relabel


class _State(Enum):
    START = auto()  # nothing but white space yet
    THINKING = auto()
    UNSURE = auto()  # looks like an answer, but a closing tag would show that it was reasoning
    BETWEEN = auto()  # the reasoning is over, and the answer has no word yet
    ANSWER = auto()  # markers are ordinary text from here on


class _Vocabulary:
    """What each tag means, for one list of markers. Of two with the same opening, the later holds."""

    def __init__(self, markers: tuple[Marker, ...]) -> None:
        by_opening = {marker.opening: marker for marker in markers}
        self.openings = {opening: marker for opening, marker in by_opening.items() if not marker.is_prose}
        self.doubtful_openings = {opening: marker for opening, marker in by_opening.items() if marker.is_prose}
        for opening, marker in self.openings.items():
            for words in WORDS_ABOUT_A_TAG:
                self.doubtful_openings[opening + words] = marker
        self.lone_closings = {marker.closing: marker for marker in markers if marker.may_open_in_prompt}
        self.at_start = Tags([*self.openings, *self.doubtful_openings, *self.lone_closings, *EMPTY_BLOCKS, *WRAPPERS])
        self.when_unsure = Tags(self.lone_closings)


@cache
def _vocabulary(own_markers: tuple[Marker, ...]) -> _Vocabulary:
    return _Vocabulary(MARKERS + own_markers)


@cache
def _tags(*tags: str) -> Tags:
    return Tags(tags)


# Built as the engine starts, and not while its first request is on the clock.
_vocabulary(())


def _only_mentions(before: str, marker: Marker | None) -> bool:
    """Whether a closing tag that follows this text is something that an answer talks about or shows."""
    was_opened_in_the_answer = marker is not None and marker.opening.removesuffix(">") in before
    is_in_a_code_block = before.count(FENCE) % 2 == 1
    return was_opened_in_the_answer or is_in_a_code_block or bool(_LEADS_TO_A_MENTION.search(before[-_LEAD_CHARS:]))


class ThinkSplitter:
    """Text goes in with `feed` and comes out of `take`. What may be the start of a tag is held until that is known."""

    def __init__(self, own_markers: tuple[Marker, ...] = ()) -> None:
        self._vocabulary = _vocabulary(own_markers)
        self._ready: list[Piece] = []
        self._held: deque[tuple[int, str]] = deque()
        self._said: list[str] = []
        self._tags_met = 0
        self._is_wrapped = False
        self._marker: Marker | None = None
        self._enter(_State.START, self._vocabulary.at_start)

    def feed(self, at_ns: int, kind: Kind, text: str) -> None:
        if kind != "answer":
            if self._held or self._may_be_inline:
                self._settle()
            self._ready.append(Chunk(at_ns, kind, text, len(text)))
        elif self._held or self._before_a_word or not self._tag_starts.isdisjoint(text):
            self._held.append((at_ns, text))
            self._look_for_tags(is_whole=False)
        else:
            self._said.append(text)
            self._ready.append(Chunk(at_ns, self._kind, text, len(text)))

    def flush(self) -> None:
        """No more text is coming to complete a tag."""
        self._look_for_tags(is_whole=True)

    def take(self) -> list[Piece]:
        ready = self._ready
        self._ready = []
        return ready

    @property
    def met_tags(self) -> bool:
        return self._tags_met > 0

    def _enter(self, state: _State, tags: Tags) -> None:
        """`tags` are those that mean something in this state. The rest is worked out once, as each token needs it."""
        self._state = state
        self._tags = tags if self._tags_met < MOST_TAGS else _tags()
        self._tag_starts = self._tags.first_characters
        self._before_a_word = state in (_State.START, _State.BETWEEN)
        self._may_be_inline = state in (_State.START, _State.UNSURE)
        self._kind: Kind = "reasoning" if state is _State.THINKING else "answer"

    def _enter_the_answer(self) -> None:
        self._enter(_State.ANSWER, _tags(*WRAPPERS) if self._is_wrapped else _tags())

    def _settle(self) -> None:
        """Reasoning or a tool call came in a field of its own, so a lone closing tag means nothing."""
        self.flush()
        if self._may_be_inline:
            self._enter_the_answer()

    def _look_for_tags(self, is_whole: bool) -> None:
        while self._held:
            text = "".join([text for _, text in self._held])
            found = self._next_tag(text, is_whole)
            if found is None:
                self._release(len(text))
                return
            self._release(found.place)
            if not found.tag:
                return  # the next text will tell
            self._tags_met += 1
            self._meet(found.tag)

    def _next_tag(self, text: str, is_whole: bool) -> Found | None:
        if self._before_a_word:
            place = first_visible(text)
            if place is None:
                return None
            if found := self._tags.at(text, place, is_whole):
                return found
            self._meet_a_word()
        return self._tags.first_in(text, is_whole)

    def _meet_a_word(self) -> None:
        if self._state is _State.START and not self._is_wrapped:
            self._enter(_State.UNSURE, self._vocabulary.when_unsure)
        else:
            self._enter_the_answer()

    def _meet(self, tag: str) -> None:
        """The tag is at the front of what is held."""
        vocabulary = self._vocabulary
        if self._state is _State.THINKING:
            self._close(tag)
        elif self._state is _State.UNSURE:
            self._meet_a_lone_closing(tag)
        elif self._state is _State.ANSWER:
            self._drop_a_wrapper(tag)
        elif tag in vocabulary.openings:
            self._open(vocabulary.openings[tag])
        elif tag in vocabulary.doubtful_openings:
            self._open_in_doubt(vocabulary.doubtful_openings[tag])
        elif tag in EMPTY_BLOCKS:
            self._pass_an_empty_block(tag)
        elif tag in WRAPPERS:
            self._drop_a_wrapper(tag)
        else:
            self._meet_a_lone_closing(tag)

    def _open(self, marker: Marker) -> None:
        self._pop(len(marker.opening))
        self._marker = marker
        self._enter(_State.THINKING, _tags(marker.closing))

    def _open_in_doubt(self, marker: Marker) -> None:
        """The opening passes for the answer's first words, until the closing comes."""
        self._release(len(marker.opening))
        self._said.clear()
        self._enter(_State.UNSURE, _tags(marker.closing))

    def _pass_an_empty_block(self, block: str) -> None:
        """A chunk with no text keeps the time of its first blank line, which was the model's first token."""
        self._pop(block.index("\n"))
        first_token_ns, _ = self._held[0]
        self._ready.append(Chunk(first_token_ns, "reasoning", "", 0))
        self._close(block[block.index("\n") :])

    def _meet_a_lone_closing(self, tag: str) -> None:
        if _only_mentions("".join(self._said), self._vocabulary.lone_closings.get(tag)):
            self._enter_the_answer()
        else:
            self._ready.append(Relabel(self._close(tag)))

    def _close(self, tag: str) -> int:
        """Returns when the tag was complete. A model may go straight on to a second block of the same kind."""
        ended_ns, _ = self._pop(len(tag))[-1]
        if tag in WRAPPERS:
            self._is_wrapped = True
        reopenings = [self._marker.opening] if self._marker else []
        self._enter(_State.BETWEEN, _tags(*reopenings, *WRAPPERS))
        return ended_ns

    def _drop_a_wrapper(self, tag: str) -> None:
        self._pop(len(tag))
        self._is_wrapped = True
        self._enter(self._state, self._tags)  # this may have been the last tag that counts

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
            self._said.append(text)
            self._ready.append(Chunk(at_ns, self._kind, text, len(text)))
