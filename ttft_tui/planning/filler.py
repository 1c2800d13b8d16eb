"""Readable prose of any length, the same for the same seed."""

import itertools
import random
import re
from collections.abc import Iterator
from pathlib import Path

from ttft_tui.core import limits
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import disk

WHO = (
    "the harbour master", "a young surveyor", "the village baker", "an old ferryman", "the night porter",
    "a travelling printer", "the schoolteacher", "the keeper of the mill", "a quiet carpenter", "the town clerk",
    "the gardener", "a visiting doctor", "the signalman", "the owner of the inn", "a retired pilot",
)  # fmt: skip
DID = (
    "counted", "repaired", "sketched", "weighed", "inspected", "borrowed", "labelled", "carried home", "set aside",
    "asked about", "made a list of", "found room for", "went looking for", "wrote a letter about",
)  # fmt: skip
WHAT = (
    "the winter stores", "three crates of apples", "the tide tables", "a box of brass hinges", "the spare lanterns",
    "the yearly accounts", "the maps of the valley", "a coil of new rope", "the seed potatoes", "the broken shutters",
    "two sacks of flour", "the oldest books", "the tools in the shed", "a bundle of willow rods",
)  # fmt: skip
WHEN = (
    "Before the rain came", "On the first warm morning", "Late in the autumn", "After the market closed",
    "While the others slept", "Once the road was clear", "Towards evening", "In the week of the fair",
    "When the fog had lifted", "Some days later", "As the bells were ringing", "With an hour to spare",
)  # fmt: skip
WHY = (
    "because nobody else had thought to", "and was glad to have it done", "though the light was poor",
    "so that the work could start on time", "and then walked back along the river", "without saying why",
    "as had been agreed in the spring", "while the kettle came to the boil", "which took longer than expected",
    "and left a note on the door", "in case the bridge should be closed", "before anyone could object",
)  # fmt: skip
# One sentence in six ends its paragraph.
AFTER_SENTENCE = ("\n", " ", " ", " ", " ", " ")

# A corpus is cut at the ends of sentences and lines, or after 400 characters that have none.
CORPUS_PIECE = r"(?s).{1,400}?(?:[.!?。]\s*|\n\s*|$)|.{400}"


def _sentences(seed: int) -> Iterator[str]:
    """No apostrophes: a model's own tokenizer and its GGUF copy can split them differently."""
    pick = random.Random(seed).choice
    while True:
        yield f"{pick(WHEN)}, {pick(WHO)} {pick(DID)} {pick(WHAT)}, {pick(WHY)}.{pick(AFTER_SENTENCE)}"


def _corpus(path: Path) -> list[str]:
    text = disk.read_text(path).strip()
    if not text:
        raise UsageError(f"--corpus {path} is empty. Give it some text to fill prompts with.")
    usable = text[: limits.PROMPT_BYTES]  # no prompt is longer
    return re.findall(CORPUS_PIECE, usable + "\n\n")


class Filler:
    """An endless text. A corpus that is too short is repeated."""

    def __init__(self, seed: int, corpus: Path | None = None) -> None:
        self._source = itertools.cycle(_corpus(corpus)) if corpus else _sentences(seed)
        self._text = ""
        self._starts: list[int] = []

    def text(self, chars: int) -> str:
        """The first so many characters."""
        pieces = [self._text]
        size = len(self._text)
        while size < chars:
            self._starts.append(size)
            sentence = next(self._source)
            pieces.append(sentence)
            size += len(sentence)
        self._text = "".join(pieces)
        return self._text[:chars]

    def start_of(self, sentence: int) -> int:
        """The character at which the sentence with this index starts."""
        while len(self._starts) <= sentence:
            self.text(len(self._text) + 1)
        return self._starts[sentence]
