"""A reply's text as it streams: reasoning above, answer below, each with its own scroll."""

from rich.segment import Segment

from ttft_tui.core.text import printable
from ttft_tui.core.units import MS, plural
from ttft_tui.figures import metrics
from ttft_tui.figures.state import Attempt
from ttft_tui.ui.lines import Line, wrap
from ttft_tui.ui.palette import Palette

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class _Flow:
    """Wrapped text that grows. Only its last line is wrapped again."""

    def __init__(self, width: int) -> None:
        self.width, self.lines = width, list[str]()
        self.top: int | None = None  # None follows the end
        self.room = 1

    def add(self, text: str) -> None:
        text = printable(text.replace("\r", ""))
        if text := (self.lines.pop() + text if self.lines else text.lstrip()):
            self.lines += wrap(text, self.width)

    @property
    def length(self) -> int:
        length = len(self.lines)
        while length and not self.lines[length - 1].strip():
            length -= 1
        return length

    def window(self, room: int) -> list[str]:
        self.room, length = room, self.length
        top = max(0, length - room) if self.top is None else self.top
        return [line.rstrip(" ") for line in self.lines[top : min(length, top + room)]]

    def scroll(self, step: int) -> bool:
        end = max(0, self.length - self.room)
        before = end if self.top is None else self.top
        top = min(max(0, before + step), end)
        self.top = None if top == end else top
        return top != before


class Transcript:
    def __init__(self) -> None:
        self._attempt: Attempt | None = None
        self._shape = (0, False)
        self._taken = self._reasoning_rows = self._thought = 0
        self._reasoning = self._answer = _Flow(0)

    def _catch_up(self, attempt: Attempt, width: int) -> None:
        if attempt is not self._attempt or (width, attempt.relabelled) != self._shape:
            self._attempt, self._shape, self._taken, self._thought = attempt, (width, attempt.relabelled), 0, 0
            # A cell is kept free for the cursor.
            self._reasoning, self._answer = _Flow(width - 3), _Flow(width - 1)
        if fresh := attempt.chunks[self._taken :]:
            self._taken = len(attempt.chunks)
            self._thought += metrics.tokens_so_far([chunk for chunk in fresh if chunk.kind == "reasoning"])
            self._reasoning.add(metrics.joined(fresh, "reasoning"))
            self._answer.add(metrics.joined(fresh, "answer", "tool"))

    def scroll(self, step: int, row: int | None = None) -> None:
        """The part at that row; or with no row the answer, and past its top the reasoning."""
        flows = [self._answer, self._reasoning][:: 1 if step < 0 else -1]
        if row is not None:
            flows = [self._reasoning if row < self._reasoning_rows else self._answer]
        any(flow.scroll(step) for flow in flows)

    def draw(
        self,
        attempt: Attempt,
        view: str,
        elapsed_ns: int,
        width: int,
        height: int,
        ink: Palette,
        color: int | str,
        counts: bool,
    ) -> list[Line]:
        self._catch_up(attempt, width)
        ended, answering = attempt.record is not None, attempt.first_answer_ns is not None
        if height <= 0 or (view == "buffered" and not ended):
            return []
        if view == "placeholder" and not (answering or ended):
            return [[Segment(f"{SPINNER[elapsed_ns // (80 * MS) % len(SPINNER)]} Thinking…", ink("waiting"))]]
        lines: list[Line] = []
        if view == "reasoning" and self._reasoning.length:
            least = min(self._reasoning.length + 1, max(1, height // 3)) if height > 1 else 0
            lines = self._thoughts(attempt, max(least, height - self._answer.length), ink, counts)
        self._reasoning_rows = len(lines)
        lines += [[Segment(text, ink("answer"))] for text in self._answer.window(height - len(lines))]
        writing = self._answer if answering else self._reasoning
        if lines and not ended and writing.top is None:
            lines[-1] = [*lines[-1], Segment("▌", ink(color))]
        return lines

    def _thoughts(self, attempt: Attempt, room: int, ink: Palette, counts: bool) -> list[Line]:
        bar, done = Segment("┊ ", ink("reasoning")), attempt.first_answer_ns is not None or attempt.record
        reported = attempt.record and "hidden_reasoning" not in attempt.record.flags and attempt.record.reasoning_tokens
        count = plural(reported, "token") if reported else "~" + plural(self._thought, "token")
        title = ("thought" if done else "thinking") + f" · {count}" * (counts and self._shape[0] >= 26)
        titled = room > 1 or (room == 1 and bool(done) and self._answer.length > 0)
        lines = [[bar, Segment(title, ink("reasoning", bold=True))]] * titled
        return lines + [
            [bar, Segment(text, ink("reasoning", italic=True))] for text in self._reasoning.window(room - titled)
        ]
