"""How a reply would be heard. The voice is ideal: it starts a sentence once that is whole, and keeps an even pace."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ttft_tui.core.record import Chunk, Record
from ttft_tui.core.text import estimate_tokens
from ttft_tui.core.units import MS
from ttft_tui.figures.sentences import Sentence, Splitter

# About 160 words of English a minute.
SPEECH_NS_PER_TOKEN = 280 * MS
# A shorter gap between two sentences passes for a breath.
SHORTEST_SILENCE_NS = 100 * MS


class Ready(NamedTuple):
    """A sentence, and when it was known to be whole."""

    text: str
    at_ns: int


class Utterance(NamedTuple):
    """A sentence as it is heard, after the silence that comes before it."""

    text: str
    silence_ns: int
    start_ns: int
    end_ns: int

    def heard_chars(self, at_ns: int) -> int:
        share = (at_ns - self.start_ns) / (self.end_ns - self.start_ns)
        return round(len(self.text) * min(1, max(0, share)))


class Listener:
    """Finds the sentences of one reply, reading each chunk only once however often it is asked."""

    def __init__(self) -> None:
        self._splitter = Splitter()
        self._ready: list[Ready] = []
        self._chunks_read = 0

    def catch_up(self, chunks: Sequence[Chunk], record: Record | None) -> list[Ready]:
        """With the `record` of a reply that ended well, what is left of it is a sentence too."""
        for chunk in chunks[self._chunks_read :]:
            if chunk.kind == "answer" and chunk.text:
                self._note(self._splitter.add(chunk.text), chunk.at_ns)
        self._chunks_read = len(chunks)
        if record and record.status == "ok" and (rest := self._splitter.rest()):
            self._note([rest], record.end_ns)
        return self._ready

    def _note(self, sentences: Iterable[Sentence], at_ns: int) -> None:
        for sentence in sentences:
            self._ready.append(Ready(self._splitter.text[sentence.start : sentence.end].strip(), at_ns))


def spoken(sentences: Iterable[Ready]) -> list[Utterance]:
    utterances: list[Utterance] = []
    quiet_from_ns = 0
    for sentence in sentences:
        start_ns = max(quiet_from_ns, sentence.at_ns)
        silence_ns = start_ns - quiet_from_ns
        is_a_breath = bool(utterances) and silence_ns < SHORTEST_SILENCE_NS
        quiet_from_ns = start_ns + SPEECH_NS_PER_TOKEN * estimate_tokens(sentence.text)
        utterances.append(Utterance(sentence.text, 0 if is_a_breath else silence_ns, start_ns, quiet_from_ns))
    return utterances
