"""One recorded request, as the events that a live run saw of it."""

from collections.abc import Callable, Iterator
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from ttft_tui.core import events
from ttft_tui.core.record import Chunk, Record
from ttft_tui.figures import metrics
from ttft_tui.recording.store import Stored

BLOCK = "▒"


class Clip(Struct, gc=False):
    """A request, with its instants and round moved to the timeline's. `part.whole(index)` has its text."""

    record: Record
    part: Stored
    index: int
    mask: Callable[[str], str] | None = None

    @property
    def end_ns(self) -> int:
        return self.record.start_ns + self.record.end_ns

    def moved(self, at_ns: int, number: int) -> "Clip":
        """The same request with its clock starting at `at_ns`, to be shown whatever its slot was."""
        record = replace(self.record, began_ns=at_ns, start_ns=at_ns, round=number, slot=0, rest_ns=None)
        return Clip(record, self.part, self.index, self.mask)

    def events(self, label: str) -> Iterator[tuple[int, events.OfRequest]]:
        """What the live run saw of this request, each with its time."""
        record, whole = self.record, self.part.whole(self.index)
        number, start, warmup = record.request, record.start_ns, "warmup" in record.flags
        prompt = self.mask(whole.prompt) if self.mask and whole.prompt else whole.prompt
        yield record.began_ns, events.Began(label, number, record.round, 0, record.began_ns, prompt, warmup)
        yield start, events.Sent(label, number, start)
        chunks = _masked(playable(whole), self.mask) if self.mask else playable(whole)
        unsure = 0
        if record.relabel_ns is not None:
            unsure = sum(chunk.kind == "reasoning" and chunk.at_ns <= record.relabel_ns for chunk in chunks)
            for chunk in chunks[:unsure]:
                yield start + chunk.at_ns, events.Streamed(label, number, replace(chunk, kind="answer"))
            yield start + record.relabel_ns, events.Relabelled(label, number)
        for chunk in chunks[unsure:]:
            yield start + chunk.at_ns, events.Streamed(label, number, chunk)
        yield self.end_ns, events.Ended(label, number, record)


def _masked(chunks: list[Chunk], mask: Callable[[str], str]) -> list[Chunk]:
    """Masks the joined text, as a word may be spread over chunks. `mask` keeps the length."""
    text = mask(metrics.joined(chunks))
    ends = accumulate(len(chunk.text or "") for chunk in chunks)
    return [replace(c, text=text[end - len(c.text or "") : end]) for c, end in zip(chunks, ends, strict=True)]


def playable(record: Record) -> list[Chunk]:
    """The chunks, with blocks where no text was kept. An import with no token times gets an even pace."""
    chunks, first = record.chunks, record.first_token_ns
    if not chunks and first is not None:
        span = (record.last_token_ns or first) - first
        count = min(record.output_tokens or 50, 2000) if span else 1
        chunks = [Chunk(first + span * i // max(1, count - 1), "answer", None, 5) for i in range(count)]
    answer_ns = record.first_answer_ns if record.chunks else first

    def blocks(chunk: Chunk) -> str:
        if chunk.kind == "answer" and (answer_ns is None or chunk.at_ns < answer_ns):
            return " " * chunk.chars
        return " " + BLOCK * (chunk.chars - 1) if chunk.chars > 2 else BLOCK * chunk.chars

    return [chunk if chunk.text is not None else replace(chunk, text=blocks(chunk)) for chunk in chunks]
