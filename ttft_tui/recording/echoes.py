"""Hides a key that a reply echoes, however it is cut into chunks. Every chunk keeps its time and its kind."""

from collections.abc import Sequence

from msgspec.structs import replace

from ttft_tui.core.record import Chunk
from ttft_tui.core.secrets import HIDDEN, SHORTEST
from ttft_tui.figures.chunks import joined

# A reply that ends in this much of a key was cut off in the middle of it.
CUT_KEY_CHARS = 12


def without_keys(chunks: list[Chunk], secrets: Sequence[str]) -> list[Chunk]:
    """For a whole reply. A key may run from one kind of text into the next, or have another kind in its middle."""
    chunks = _hide(chunks, secrets)
    kinds = sorted({chunk.kind for chunk in chunks})
    if len(kinds) == 1:
        return chunks
    for kind in kinds:
        hidden = iter(_hide([chunk for chunk in chunks if chunk.kind == kind], secrets))
        chunks = [next(hidden) if chunk.kind == kind else chunk for chunk in chunks]
    return chunks


class Withholder:
    """For a reply on screen. Text that may be a key is held until that is known.

    A key's first few characters get through, or any word that ends like them would be shown late.
    """

    def __init__(self, secrets: Sequence[str]) -> None:
        self._secrets = secrets
        self._held: list[Chunk] = []
        self._shown_last = ""

    def feed(self, chunk: Chunk) -> list[Chunk]:
        """The chunks that may be shown."""
        self._held.append(chunk)
        text = self._shown_last + joined(self._held)
        if any(_unfinished(secret, text, SHORTEST) for secret in self._secrets):
            return []
        return self.flush()

    def flush(self) -> list[Chunk]:
        released = _hide(self._held, self._secrets, before=self._shown_last)
        self._held = []
        self._shown_last = (self._shown_last + joined(released))[-SHORTEST:]
        return released


def _unfinished(secret: str, text: str, shortest: int) -> int:
    """How much of the secret the text ends in, if that is not all of it and not under `shortest`. Otherwise 0."""
    tail = text[-len(secret) + 1 :]
    place = tail.find(secret[:shortest])
    while place >= 0:
        if secret.startswith(tail[place:]):
            return len(tail) - place
        place = tail.find(secret[:shortest], place + 1)
    return 0


def _secret_places(text: str, secrets: Sequence[str]) -> set[int]:
    places: set[int] = set()
    for secret in secrets:
        start = text.find(secret)
        while start >= 0:
            places.update(range(start, start + len(secret)))
            start = text.find(secret, start + len(secret))
        places.update(range(len(text) - _unfinished(secret, text, CUT_KEY_CHARS), len(text)))
    return places


def _hide(chunks: list[Chunk], secrets: Sequence[str], before: str = "") -> list[Chunk]:
    """The word that stands for a key goes in the chunk where the key starts. It may start in the text `before`."""
    text = before + joined(chunks)
    places = _secret_places(text, secrets)
    if not places:
        return chunks

    def shown_at(place: int) -> str:
        if place not in places:
            return text[place]
        starts_a_key = place == len(before) or place - 1 not in places
        return HIDDEN if starts_a_key else ""

    hidden = []
    end = len(before)
    for chunk in chunks:
        start = end
        end += len(chunk.text or "")
        shown = "".join(map(shown_at, range(start, end)))
        hidden.append(replace(chunk, text=shown, chars=len(shown)))
    return hidden
