"""Gives the blocks of a journal's requests their numbers, so that each distinct one is written once."""

from collections import OrderedDict

from msgspec.structs import replace

from ttft_tui.core.record import Record
from ttft_tui.wire.blocks import Written, as_ranges

# So many are remembered, in about 3 MB. One that was forgotten is only written again.
MOST_REMEMBERED = 20_000


class BlockNumbers:
    def __init__(self, keeps_text: bool) -> None:
        self._keeps_text = keeps_text
        self._numbers: OrderedDict[str, int] = OrderedDict()
        self._last = 0

    def write_into(self, record: Record, request: list[Written]) -> None:
        """Call it just before the record is written, as later ones count on its new blocks."""
        numbers = []
        new = []
        for block, text in request:
            if block.digest not in self._numbers:
                self._last += 1
                self._numbers[block.digest] = self._last
                new.append(Written(replace(block, number=self._last), text))
            self._numbers.move_to_end(block.digest)
            numbers.append(self._numbers[block.digest])
        while len(self._numbers) > MOST_REMEMBERED:
            self._numbers.popitem(last=False)
        record.blocks = as_ranges(numbers)
        if new:
            record.new_blocks = [one.block for one in new]
        if new and self._keeps_text:
            record.new_texts = [one.text or "" for one in new]
