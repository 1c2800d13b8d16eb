"""A simulated model's prompt cache. Like a real one, it holds whole blocks, and forgets those least lately used."""

from collections import OrderedDict

from ttft_tui.core.text import estimate_tokens

# 64 tokens of English.
BLOCK_CHARS = 256
MOST_BLOCKS = 100_000


class PromptCache:
    def __init__(self) -> None:
        self._blocks: OrderedDict[int, None] = OrderedDict()

    def read_through(self, prompt: str) -> int:
        """How many of the prompt's tokens were cached. From here on, all of them are."""
        cached_chars = 0
        key = 0
        for end in range(BLOCK_CHARS, len(prompt) + 1, BLOCK_CHARS):
            start = end - BLOCK_CHARS
            key = hash((key, prompt[start:end]))  # a block is of use only after the same blocks
            if cached_chars == start and key in self._blocks:
                cached_chars = end
            self._blocks[key] = None
            self._blocks.move_to_end(key)
        while len(self._blocks) > MOST_BLOCKS:
            self._blocks.popitem(last=False)
        return estimate_tokens(prompt[:cached_chars])
