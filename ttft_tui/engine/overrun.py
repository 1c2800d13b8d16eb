"""Finds when a reply got far past its output cap, as one that never ends does."""

from ttft_tui.core.text import estimate_tokens
from ttft_tui.recording.outcome import Runaway
from ttft_tui.recording.recorder import Recorder

# Tokens are only guessed while they stream, and a gateway that sends a letter at a time makes five chunks of each.
TIMES_THE_CAP = 6


class Overrun:
    """It reads the record's chunks only when asked, so a token costs nothing as it comes. `cap` is None for no cap."""

    def __init__(self, recorder: Recorder, cap: int | None) -> None:
        self._recorder = recorder
        self._cap = cap
        self._chunks_counted = 0
        self._tokens = 0

    def headway_ns(self) -> int:
        """When the reply last got on. Tokens that are far past its cap are no headway."""
        since_ns = self._since_ns()
        return self._recorder.heard_ns if since_ns is None else self._recorder.start_ns + since_ns

    def as_ending(self) -> Runaway | None:
        if self._cap is None or self._since_ns() is None:
            return None
        return Runaway(self._cap)

    def _since_ns(self) -> int | None:
        """The time of the chunk that took the reply far past its cap, from the request's start."""
        if self._cap is None:
            return None
        chunks = self._recorder.record.chunks
        while self._tokens <= TIMES_THE_CAP * self._cap:
            if self._chunks_counted == len(chunks):
                return None
            self._tokens += estimate_tokens(chunks[self._chunks_counted].text or "")
            self._chunks_counted += 1
        return chunks[self._chunks_counted - 1].at_ns
