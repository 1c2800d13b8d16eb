"""Prompts of an exact number of tokens, with the marker and the chat template counted."""

import os
import string
from bisect import bisect_left
from collections import Counter
from functools import cache
from typing import Any, NamedTuple

from ttft_tui.core.choices import Cache
from ttft_tui.core.errors import UsageError
from ttft_tui.core.plan import Prompt
from ttft_tui.core.text import one_line, shorten
from ttft_tui.planning.filler import Filler
from ttft_tui.wire.messages import MARKER_LETTERS, marked, text_of

QUESTION = "Sum this up briefly."
LETTERS = string.ascii_letters
# Each is usually one token, for the last step to an exact count.
PADDING = (" so", " a", ".", " 1")
MOST_PROMPTS = 20
MOST_TOKENS_HELD = 1_000_000


class Layout(NamedTuple):
    """Where the filler goes. As a `prefix` it is the system prompt, which a cache can hold."""

    system: str | None = None
    prefix: bool = False
    own_system: bool = False
    question: str = QUESTION

    def prompt(self, filler: str) -> Prompt:
        system, user = self.system or "", "\n".join(filter(None, [filler, self.question]))
        if self.prefix:
            system, user = "\n".join(filter(None, [system, filler])), self.question or "Go on."
        opening = [{"role": "system", "content": system}] * bool(system or self.own_system)
        return Prompt([*opening, {"role": "user", "content": user}])


@cache
def load_tokenizer(name: str) -> Any:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from transformers import AutoTokenizer

    problem: Exception | None = None
    for local in (True, False):
        try:
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, local_files_only=local)
        except Exception as error:  # the hub, the disk and the tokenizer's own format each have their own
            problem = error
        else:
            if tokenizer.vocab_size > 100:  # a folder with no vocabulary loads as an empty tokenizer
                return tokenizer
    cause = shorten(one_line(str(problem or "it has no vocabulary").partition("\n")[0]), 160).rstrip(".")
    raise UsageError(f"Cannot load the tokenizer '{name}' ({cause}). Check the name, or leave it out to calibrate.")


class Ruler:
    """Counts and cuts prompts with one tokenizer."""

    def __init__(self, tokenizer: Any, filler: Filler, layout: Layout) -> None:
        self._tokenizer, self._filler, self._layout = tokenizer, filler, layout
        self._text = ""
        self._ends: list[int] = []
        plain = layout.prompt("So.")
        try:
            usual = self.count(plain, "bust")
        except Exception as error:  # templates raise what they like
            raise UsageError(
                f"The tokenizer's template refuses this prompt ({one_line(str(error))}). Try it with no system prompt."
            ) from None
        # Some templates add a long system prompt of their own, and servers differ on whether they do.
        try:
            if self.count(layout._replace(own_system=True).prompt("So."), "bust") < usual:
                self._layout = layout._replace(own_system=True)
        except Exception:
            pass  # this template has no system role
        sizes = {letter: self.count(plain, "bust", letter) for letter in LETTERS}
        commonest = Counter(sizes.values()).most_common(1)[0][0]
        self.letters = "".join(letter for letter, size in sizes.items() if size == commonest)
        self._letter = self.letters[0]

    def count(self, prompt: Prompt, mode: Cache, letter: str = "k") -> int:
        messages, tokenizer = marked(prompt, mode, " ".join(letter * MARKER_LETTERS)).messages, self._tokenizer
        if tokenizer.chat_template:
            text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
            return len(tokenizer.encode(text, add_special_tokens=False))
        return len(tokenizer.encode("\n".join(map(text_of, messages))))

    def _cut(self, start: int, tokens: int) -> str:
        """About so many tokens of filler from that character on. The filler is encoded only once."""
        while (last := bisect_left(self._ends, start + 1) + tokens) >= len(self._ends):
            per_token = len(self._text) / len(self._ends) if self._ends else 5
            self._text = self._filler.text(max(int((last + 1500) * per_token * 1.02), int(len(self._text) * 1.1)))
            encoded = self._tokenizer(self._text, add_special_tokens=False, return_offsets_mapping=True)
            self._ends = [end for _, end in encoded["offset_mapping"]]
        return self._text[start : self._ends[last - 1]].rstrip() if tokens > 0 else ""

    def build(self, length: int, mode: Cache, variant: int = 0) -> tuple[Prompt, int]:
        """The prompt and its count, which is over `length` only if no prompt can be that short."""
        layout, start = self._layout, self._filler.start_of(variant * 3)

        def measure(filler: str) -> tuple[Prompt, int]:
            return (prompt := layout.prompt(filler)), self.count(prompt, mode, self._letter)

        if measure("So")[1] > length:
            layout = layout._replace(question="")
        shortest = measure("So")
        if shortest[1] >= length:
            return shortest
        tokens, best = length - shortest[1] + 1, ("So", shortest[1])
        for attempt in range(12):
            prompt, count = measure(filler := self._cut(start, tokens) or "So")
            if count == length:
                return prompt, count
            best = (filler, count) if best[1] < count < length else best
            if attempt >= 2 and length - best[1] < 8:
                break
            tokens += length - count - attempt * (count > length)
        for pad in PADDING:  # tokens merge across the cut, so some counts cannot be reached by cutting
            for extra in (0, 1):
                if (padded := measure(best[0] + pad * (length - best[1] + extra)))[1] == length:
                    return padded
        return measure(best[0])

    def prompts(self, length: int, mode: Cache, n: int) -> tuple[list[Prompt], int]:
        """Different texts, unless they are to be cached."""
        count = 1 if self._layout.prefix else max(1, min(n, MOST_PROMPTS, MOST_TOKENS_HELD // length))
        built = [self.build(length, mode, variant) for variant in range(count)]
        return [prompt for prompt, _ in built], max((size for _, size in built), key=lambda size: abs(size - length))
