"""One recorded request, as the events that a live run saw of it."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from ttft_tui.core import events
from ttft_tui.core.record import Chunk, Record
from ttft_tui.figures.chunks import joined
from ttft_tui.figures.turns import TurnKey, is_over_with, turn_key, whole_turn
from ttft_tui.recording.store import Stored

BLOCK = "▒"
# A chunk this long is drawn as a word of its own, with a space first, so that rows of blocks wrap as text does.
SHORTEST_WORD = 3

# An import may lack its tokens. These stand in for them: a short reply of average words, and never too many to draw.
ASSUMED_TOKENS = 50
ASSUMED_TOKEN_CHARS = 5
MOST_ASSUMED_TOKENS = 2000

Mask = Callable[[str], str]
"""Hides parts of a text, and keeps its length."""

Cue = tuple[int, events.OfRequest]
"""An event, after its time on the timeline."""


class Clip(Struct, gc=False):
    """A request, with its instants and round moved to the timeline's. `part.whole(index)` has its text."""

    record: Record
    part: Stored
    index: int
    mask: Mask | None = None

    @property
    def began_ns(self) -> int:
        return self.record.began_ns

    @property
    def end_ns(self) -> int:
        return self.record.start_ns + self.record.end_ns

    def moved(self, at_ns: int, number: int) -> "Clip":
        """The same request with its clock starting at `at_ns`, to be shown whatever its slot was."""
        record = replace(self.record, began_ns=at_ns, start_ns=at_ns, round=number, slot=0, rest_ns=None)
        return replace(self, record=record)

    def events(self, label: str) -> Iterator[Cue]:
        """What the live run saw of this request, each with its time."""
        record = self.record
        whole = self.part.whole(self.index)
        prompt = whole.prompt
        chunks = playable(whole)
        if self.mask:
            chunks = _masked(chunks, self.mask)
            if prompt:
                prompt = self.mask(prompt)

        began = replace(events.Began.of(record, prompt), target=label, slot=0)
        yield record.began_ns, began
        yield record.start_ns, events.Sent(label, record.request, record.start_ns)
        yield from _stream(label, record, chunks)
        yield self.end_ns, events.Ended(label, record.request, record)


class Passage(Struct, gc=False):
    """What one pane plays in one round: a request, or the steps of a turn."""

    clips: list[Clip]

    @property
    def record(self) -> Record:
        return whole_turn([clip.record for clip in self.clips])

    @property
    def began_ns(self) -> int:
        return self.clips[0].began_ns

    @property
    def end_ns(self) -> int:
        return self.clips[-1].end_ns

    def moved(self, at_ns: int, number: int) -> list[Clip]:
        """The steps stay as far apart as they were."""
        shift_ns = at_ns - self.clips[0].record.start_ns
        return [clip.moved(clip.record.start_ns + shift_ns, number) for clip in self.clips]

    def masked(self, mask: Mask) -> "Passage":
        return Passage([replace(clip, mask=mask) for clip in self.clips])


def passages(clips: Iterable[Clip]) -> list[Passage]:
    """Of one recording's clips, in order of time."""
    found = []
    unfinished: dict[TurnKey, Passage] = {}
    for clip in clips:
        key = turn_key(clip.record)
        passage = unfinished.pop(key, None)
        if passage is None:
            passage = Passage([])
            found.append(passage)
        passage.clips.append(clip)
        if not is_over_with(clip.record):
            unfinished[key] = passage
    return found


def _stream(label: str, record: Record, chunks: list[Chunk]) -> Iterator[Cue]:
    """Reasoning that only a closing tag gave away is played as it first looked, which is as the answer."""

    def streamed(chunk: Chunk) -> Cue:
        return record.start_ns + chunk.at_ns, events.Streamed(label, record.request, chunk)

    mistaken = 0
    if record.relabel_ns is not None:
        mistaken = sum(chunk.kind == "reasoning" and chunk.at_ns <= record.relabel_ns for chunk in chunks)
        for chunk in chunks[:mistaken]:
            yield streamed(replace(chunk, kind="answer"))
        yield record.start_ns + record.relabel_ns, events.Relabelled(label, record.request)
    for chunk in chunks[mistaken:]:
        yield streamed(chunk)


def _masked(chunks: list[Chunk], mask: Mask) -> list[Chunk]:
    """Masks the joined text, as a word may be spread over chunks."""
    text = mask(joined(chunks))
    masked = []
    start = 0
    for chunk in chunks:
        end = start + len(chunk.text or "")
        masked.append(replace(chunk, text=text[start:end]))
        start = end
    return masked


def playable(record: Record) -> list[Chunk]:
    """The chunks, with blocks where no text was kept. An import with no token times gets an even pace."""
    if record.chunks:
        return [_with_text(chunk, record.first_answer_ns) for chunk in record.chunks]
    return [_with_text(chunk, record.first_token_ns) for chunk in _evenly_paced(record)]


def _evenly_paced(record: Record) -> list[Chunk]:
    first_ns = record.first_token_ns
    if first_ns is None:
        return []
    span_ns = record.last_token_ns - first_ns if record.last_token_ns else 0
    count = min(record.output_tokens or ASSUMED_TOKENS, MOST_ASSUMED_TOKENS) if span_ns else 1
    gaps = max(1, count - 1)
    return [
        Chunk(at_ns=first_ns + span_ns * place // gaps, kind="answer", text=None, chars=ASSUMED_TOKEN_CHARS)
        for place in range(count)
    ]


def _with_text(chunk: Chunk, first_answer_ns: int | None) -> Chunk:
    if chunk.text is not None:
        return chunk
    before_the_answer = first_answer_ns is None or chunk.at_ns < first_answer_ns
    if chunk.kind == "answer" and before_the_answer:
        text = " " * chunk.chars  # it did not start the answer, so it was white space
    elif chunk.chars >= SHORTEST_WORD:
        text = " " + BLOCK * (chunk.chars - 1)
    else:
        text = BLOCK * chunk.chars
    return replace(chunk, text=text)
