"""Prompts of an exact number of tokens, with the marker and the chat template counted."""

import os
import string
from bisect import bisect_right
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
# The most calibration probes per length, for a target with no tokenizer.
CALIBRATION_PROBES = 3
# Probed once before any longer length: they give the ratio cheaply, and so show up a server that cuts prompts.
STEPPING_STONES = (100, 500)

# Each length gets several different prompts, as far as building and holding them is cheap.
MOST_PROMPTS = 20
MOST_TOKENS_HELD = 1_000_000
SENTENCES_BETWEEN_VARIANTS = 3

# A folder with no vocabulary loads as a tokenizer that has only a few special tokens.
EMPTY_VOCABULARY = 100
LONGEST_CAUSE = 160

# One token, as a message may not be empty.
SHORTEST_FILLER = "So"
# Stands for any prompt, when only the template or the marker is being measured.
SAMPLE_FILLER = "So."
# Cutting is tried up to MOST_CUTS times. After ENOUGH_CUTS, a gap under PADDABLE_TOKENS is left to padding.
MOST_CUTS = 12
ENOUGH_CUTS = 3
PADDABLE_TOKENS = 8
# Each is usually one token, for the last step to an exact count.
PADDING = (" so", " a", ".", " 1")

# Encoding is slow, so more filler is encoded than is needed, and each time clearly more than before.
FIRST_CHARS_PER_TOKEN = 5
SPARE_TOKENS = 1500
SPARE_FACTOR = 1.02
LEAST_GROWTH = 1.1


def probes_by_length(lengths: list[int]) -> dict[int, int]:
    """The most calibration probes to send for each length, shortest first."""
    probes = dict.fromkeys(lengths, CALIBRATION_PROBES)
    if max(lengths, default=0) > max(STEPPING_STONES):
        for length in STEPPING_STONES:
            probes.setdefault(length, 1)
    return dict(sorted(probes.items()))


def _lines(*texts: str | None) -> str:
    return "\n".join(text for text in texts if text)


class Layout(NamedTuple):
    """Where the filler goes. As a `prefix` it is the system prompt, which a cache can hold.

    With `own_system` there is a system message even if it is empty, so that the template adds none.
    """

    system: str | None = None
    prefix: bool = False
    own_system: bool = False
    question: str = QUESTION

    def prompt(self, filler: str) -> Prompt:
        if self.prefix:
            system = _lines(self.system, filler)
            user = self.question or "Go on."
        else:
            system = self.system or ""
            user = _lines(filler, self.question)
        messages = []
        if system or self.own_system:
            messages.append({"role": "system", "content": system})
        messages.append({"role": "user", "content": user})
        return Prompt(messages)


@cache
def load_tokenizer(name: str) -> Any:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from transformers import AutoTokenizer

    problem = "it has no vocabulary"
    for offline in (True, False):
        try:
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, local_files_only=offline)
        except Exception as error:  # the hub, the disk and the tokenizer's own format each have their own
            problem, _, _ = str(error).partition("\n")
        else:
            if tokenizer.vocab_size > EMPTY_VOCABULARY:
                return _if_fast(name, tokenizer)
    cause = shorten(one_line(problem), LONGEST_CAUSE).rstrip(".")
    raise UsageError(f"Cannot load the tokenizer '{name}' ({cause}). Check the name, or leave it out to calibrate.")


def _if_fast(name: str, tokenizer: Any) -> Any:
    """Only a fast tokenizer says where in the text each token ends, which cutting needs."""
    if not tokenizer.is_fast:
        raise UsageError(
            f"The tokenizer '{name}' has no fast version (a tokenizer.json), so it cannot cut prompts. "
            "Name another, or leave it out to calibrate."
        )
    return tokenizer


class _Trial(NamedTuple):
    """A prompt that was made from this filler, and counted."""

    filler: str
    prompt: Prompt
    tokens: int


class Ruler:
    """Counts and cuts prompts with one tokenizer. A marker spelt in its `letters` always has the same size."""

    def __init__(self, tokenizer: Any, filler: Filler, layout: Layout) -> None:
        self._tokenizer = tokenizer
        self._filler = filler
        self._text = ""
        self._token_ends: list[int] = []  # where each token of `_text` ends
        self._layout = self._leanest(layout)
        self.letters = self._letters_of_equal_size(layout.prompt(SAMPLE_FILLER))

    def _leanest(self, layout: Layout) -> Layout:
        """Some templates add a long system prompt of their own, and servers differ on whether they do."""
        try:
            usual = self.count(layout.prompt(SAMPLE_FILLER), "bust")
        except Exception as error:  # templates raise what they like
            raise UsageError(
                f"The tokenizer's template refuses this prompt ({one_line(str(error))}). Try it with no system prompt."
            ) from None
        with_own_system = layout._replace(own_system=True)
        try:
            is_leaner = self.count(with_own_system.prompt(SAMPLE_FILLER), "bust") < usual
        except Exception:  # this template has no system role
            return layout
        return with_own_system if is_leaner else layout

    def _letters_of_equal_size(self, prompt: Prompt) -> str:
        sizes = {letter: self.count(prompt, "bust", letter) for letter in LETTERS}
        commonest, _ = Counter(sizes.values()).most_common(1)[0]
        return "".join(letter for letter, size in sizes.items() if size == commonest)

    def count(self, prompt: Prompt, mode: Cache, letter: str = "k") -> int:
        """The prompt's tokens, once it has a marker that is spelt with this letter."""
        marker = " ".join([letter] * MARKER_LETTERS)
        messages = marked(prompt, mode, marker).messages
        if self._tokenizer.chat_template:
            text = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
            return len(self._tokenizer.encode(text, add_special_tokens=False))
        return len(self._tokenizer.encode("\n".join(map(text_of, messages))))

    def prompts(self, length: int, mode: Cache, n: int) -> tuple[list[Prompt], int]:
        """Different texts, unless they are to be cached, and the count that is furthest from `length`."""
        variants = 1 if self._layout.prefix else max(1, min(n, MOST_PROMPTS, MOST_TOKENS_HELD // length))
        built = [self.build(length, mode, variant) for variant in range(variants)]
        counts = [count for _, count in built]
        furthest = max(counts, key=lambda count: abs(count - length))
        return [prompt for prompt, _ in built], furthest

    def build(self, length: int, mode: Cache, variant: int = 0) -> tuple[Prompt, int]:
        """The prompt and its count, which is over `length` only if no prompt can be that short."""
        start = self._filler.start_of(variant * SENTENCES_BETWEEN_VARIANTS)
        layout = self._layout
        best = self._try(layout, mode, SHORTEST_FILLER)
        if best.tokens > length:
            layout = layout._replace(question="")
            best = self._try(layout, mode, SHORTEST_FILLER)
        if best.tokens < length:
            best = self._fit_by_cutting(layout, mode, length, start, shortest=best)
        if best.tokens < length:
            best = self._fit_by_padding(layout, mode, length, best)
        return best.prompt, best.tokens

    def _try(self, layout: Layout, mode: Cache, filler: str) -> _Trial:
        prompt = layout.prompt(filler)
        return _Trial(filler, prompt, self.count(prompt, mode, self.letters[0]))

    def _fit_by_cutting(self, layout: Layout, mode: Cache, length: int, start: int, shortest: _Trial) -> _Trial:
        """The longest that was found and is not over `length`."""
        best = shortest
        filler_tokens = length - shortest.tokens + 1  # they replace the shortest filler's one token
        for attempt in range(MOST_CUTS):
            trial = self._try(layout, mode, self._cut(start, filler_tokens) or SHORTEST_FILLER)
            if trial.tokens == length:
                return trial
            too_long = trial.tokens > length
            if not too_long and trial.tokens > best.tokens:
                best = trial
            if attempt + 1 >= ENOUGH_CUTS and length - best.tokens < PADDABLE_TOKENS:
                break
            filler_tokens += length - trial.tokens
            if too_long:
                filler_tokens -= attempt  # further back each time, or it could swing between two cuts
        return best

    def _fit_by_padding(self, layout: Layout, mode: Cache, length: int, short: _Trial) -> _Trial:
        """Tokens merge across the cut, so some counts cannot be reached by cutting."""
        missing = length - short.tokens
        for pad in PADDING:
            for repeats in (missing, missing + 1):
                trial = self._try(layout, mode, short.filler + pad * repeats)
                if trial.tokens == length:
                    return trial
        return short

    def _cut(self, start: int, tokens: int) -> str:
        """About so many tokens of filler from that character on."""
        while self._tokens_before(start) + tokens >= len(self._token_ends):
            self._encode_filler(self._tokens_before(start) + tokens)
        if tokens <= 0:
            return ""
        last_token = self._tokens_before(start) + tokens - 1
        return self._text[start : self._token_ends[last_token]].rstrip()

    def _tokens_before(self, position: int) -> int:
        return bisect_right(self._token_ends, position)

    def _encode_filler(self, tokens: int) -> None:
        chars_per_token = len(self._text) / len(self._token_ends) if self._token_ends else FIRST_CHARS_PER_TOKEN
        wanted = int((tokens + SPARE_TOKENS) * chars_per_token * SPARE_FACTOR)
        self._text = self._filler.text(max(wanted, int(len(self._text) * LEAST_GROWTH)))
        encoded = self._tokenizer(self._text, add_special_tokens=False, return_offsets_mapping=True)
        self._token_ends = [end for _, end in encoded["offset_mapping"]]
