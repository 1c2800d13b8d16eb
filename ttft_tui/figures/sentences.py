"""Where a streamed answer's sentences end, and how soon that can be known.

A full stop does not prove that a sentence is over: it may belong to "Dr." or to "3.5". So the text is looked at when
the first character after a stop comes, and once more when that word is whole. sentencex then decides. Pipecat feeds
its voices by this rule, and `scripts/check_sentences.py` holds the two together.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from sentencex import segment

from ttft_tui.core.record import Record

# The English rules know the stops of other scripts too.
LANGUAGE = "en"
LATIN_STOPS = ".!?;…"
# Of Chinese and Japanese, the Indic scripts, Arabic, Burmese, Khmer, Tibetan, Armenian and Ethiopic.
# No abbreviation or number holds one, so they always end a sentence.
SURE_STOPS = "。？！；．｡।॥؟؛۔؏၊။។៕།༎։።፧፨"
STOPS = LATIN_STOPS + SURE_STOPS
# An end is not sought this far behind the last look, or a reply that has none would cost the square of its length.
LOOK_BACK_CHARS = 120
# What sentencex is shown before that, so that it does not take half a word for an initial.
CONTEXT_CHARS = 40

# A stop, with whatever adds nothing to it: more stops, and white space.
_STOP = re.compile(rf"[{STOPS}][{STOPS}\s]*+")
_WHOLE_WORD = re.compile(rf"(?:[^\w{STOPS}]|_)*+[^\s{STOPS}]++(?=[\s{STOPS}])")
# As in "3.5", "os.path" and "a; b". sentencex ends no sentence there.
_HARMLESS_STOP = re.compile(r"\.[a-z0-9]|;\s*\w")
_SURE_STOP = re.compile(f"[{SURE_STOPS}]+")
_CLOSERS = re.compile("[”’」』）]+")
# sentencex can panic on white space of several bytes near an initial.
_WIDE_SPACE = re.compile(r"[^\S\x00-\x7f]")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Sentence(NamedTuple):
    """It is `text[start:end]` of the answer, and was known to be whole once `text[shown_by]` had come."""

    start: int
    end: int
    shown_by: int


class _Look(NamedTuple):
    """The text before `until` is worth a look, now that the character at `shown_by` has come."""

    until: int
    shown_by: int


class Splitter:
    """Takes an answer as it comes. The sentences are the same however the text is cut into pieces."""

    def __init__(self) -> None:
        self.text = ""
        self._start = 0
        self._searched = 0
        self._last_stop = 0
        self._looked = 0
        self._doubted_word: int | None = None

    def add(self, more: str) -> Iterator[Sentence]:
        """The sentences that are now known to be whole. One with no letter or digit is passed over."""
        self.text += more
        return self._sentences()

    def rest(self) -> Sentence | None:
        """What the end of the reply makes a sentence of."""
        return self._cut(len(self.text), shown_by=len(self.text))

    def _sentences(self) -> Iterator[Sentence]:
        while look := self._after_word() or self._after_stop():
            for end in self._ends_before(look.until):
                self._doubted_word = None
                if sentence := self._cut(end, look.shown_by):
                    yield sentence

    def _cut(self, end: int, shown_by: int) -> Sentence | None:
        start = self._start
        self._start = end
        can_be_said = _LETTER_OR_DIGIT.search(self.text, start, end)
        return Sentence(start, end, shown_by) if can_be_said else None

    def _after_word(self) -> _Look | None:
        """The second look at a stop. "I. D" may go on as "I. Did" or as "I. Douglas"."""
        if self._doubted_word is None:
            return None
        word = _WHOLE_WORD.match(self.text, self._doubted_word)
        if word is None:
            return None
        self._doubted_word = None
        return _Look(until=word.end(), shown_by=word.end())

    def _after_stop(self) -> _Look | None:
        text = self.text
        for stop in _STOP.finditer(text, self._searched):
            follower = stop.end()
            if follower == len(text):
                self._searched = stop.start()
                return None
            worth_a_look = self._may_show_an_end(stop.start(), follower)
            self._last_stop = follower
            if worth_a_look:
                self._searched = follower
                self._doubted_word = follower
                return _Look(until=follower + 1, shown_by=follower)
        self._searched = len(text)
        return None

    def _may_show_an_end(self, stop: int, follower: int) -> bool:
        """A heading or a list's item ends with its line, and any later stop brings that to light."""
        if not _HARMLESS_STOP.fullmatch(self.text, stop, follower + 1):
            return True
        return self.text.find("\n", self._last_stop, follower) >= 0

    def _ends_before(self, until: int) -> list[int]:
        settled = max(self._start, self._looked - LOOK_BACK_CHARS)
        first = max(self._start, settled - CONTEXT_CHARS)
        self._looked = until
        return [first + end for end in _ends(self.text[first:until]) if first + end > settled]


def _pieces(text: str) -> list[str]:
    """sentencex's sentences, which together are as long as the text."""
    plain = text if text.isascii() else _WIDE_SPACE.sub(" ", text)
    try:
        pieces: list[str] = segment(LANGUAGE, plain)
    except BaseException as error:
        # No reply may end a run. Rust's panic is no Exception, and its class cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        return [text]
    return pieces


def _ends(text: str) -> list[int]:
    """Where sentences end in the text. Its last one is still going on."""
    ends = []
    start = 0
    for piece in _pieces(text):
        if words := piece.rstrip():
            ends.append(start + len(words))
        start += len(piece)
    ends = ends[:-1]
    if not ends and (sure := _SURE_STOP.search(text)):
        ends = [sure.end()]
    return [_past_closers(text, end) for end in ends]


def _past_closers(text: str, end: int) -> int:
    closers = _CLOSERS.match(text, end)
    return closers.end() if closers else end


def first_ns(texts: Sequence[str], times_ns: Sequence[int], ended_well_ns: int | None) -> int | None:
    """When the first sentence of these pieces was known to be whole. A reply that was cut off ends no sentence."""
    splitter = Splitter()
    first = next(splitter.add("".join(texts)), None)
    if first is None:
        return ended_well_ns if splitter.rest() else None
    lengths_so_far = accumulate(map(len, texts))
    return next(at_ns for at_ns, length in zip(times_ns, lengths_so_far, strict=True) if length > first.shown_by)


def first_of_reply(record: Record) -> int | None:
    """Reasoning and tool calls are never spoken."""
    answer = [chunk for chunk in record.chunks if chunk.kind == "answer"]
    return first_ns(
        texts=[chunk.text or "" for chunk in answer],
        times_ns=[chunk.at_ns for chunk in answer],
        ended_well_ns=record.end_ns if record.status == "ok" else None,
    )


def warm_up() -> None:
    """sentencex builds its rules on first use, which takes milliseconds in which nothing would be stamped."""
    _ends('Dr. Who said "yes" (twice).\n\n- One\n- Two. 好。好')
