"""A reply's text as it streams: reasoning above, answer below, each with its own scroll."""

from rich.segment import Segment

from ttft_tui.core.units import MS, plural
from ttft_tui.figures.attempts import Attempt
from ttft_tui.figures.chunks import joined, tokens_so_far
from ttft_tui.ui.lines import Line
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.prose import Prose, Row, painted

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
SPINNER_FRAME_NS = 80 * MS
CURSOR = "▌"
REASONING_MARGIN = "┊ "
# In a narrower pane, the count of tokens would not fit beside the reasoning's title.
COUNT_FROM_WIDTH = 26


def placeholder(elapsed_ns: int, ink: Palette) -> Line:
    frame = elapsed_ns // SPINNER_FRAME_NS % len(SPINNER)
    return [Segment(f"{SPINNER[frame]} Thinking…", ink("waiting"))]


class _Flow:
    """Text that grows, and the part of it that is in sight."""

    def __init__(self, width: int, is_markdown: bool) -> None:
        self._prose = Prose(width, is_markdown)
        self._room = 1
        self._scrolled_to: int | None = None

    @property
    def follows_end(self) -> bool:
        return self._scrolled_to is None

    @property
    def length(self) -> int:
        return len(self._prose)

    def add(self, text: str) -> None:
        if text:
            self._prose.add(text)

    def stop_reading_marks(self) -> None:
        self._prose.is_markdown = False

    def window(self, room: int) -> list[Row]:
        self._room = room
        top = max(0, self.length - room) if self._scrolled_to is None else self._scrolled_to
        return self._prose.rows(top, top + room)

    def scroll(self, step: int) -> bool:
        """Returns whether it moved. Scrolling to the end follows the end again."""
        last_top = max(0, self.length - self._room)
        before = last_top if self._scrolled_to is None else self._scrolled_to
        top = min(max(0, before + step), last_top)
        self._scrolled_to = None if top == last_top else top
        return top != before


class Transcript:
    def __init__(self) -> None:
        self._reasoning_rows = 0
        self._start_over(None, width=0)

    def _start_over(self, attempt: Attempt | None, width: int) -> None:
        self._attempt = attempt
        self._width = width
        self._relabelled = attempt is not None and attempt.relabelled
        self._chunks_taken = 0
        self._reasoning_tokens = 0
        self._reasoning = _Flow(width - len(REASONING_MARGIN) - len(CURSOR), is_markdown=False)
        self._answer = _Flow(width - len(CURSOR), is_markdown=True)

    def _catch_up(self, attempt: Attempt, width: int) -> None:
        if attempt is not self._attempt or width != self._width or attempt.relabelled != self._relabelled:
            self._start_over(attempt, width)
        fresh = attempt.chunks[self._chunks_taken :]
        if not fresh:
            return
        self._chunks_taken = len(attempt.chunks)
        self._reasoning_tokens += tokens_so_far([chunk for chunk in fresh if chunk.kind == "reasoning"])
        self._reasoning.add(joined(fresh, "reasoning"))
        if any(chunk.kind == "tool" for chunk in fresh):
            self._answer.stop_reading_marks()
        self._answer.add(joined(fresh, "answer", "tool"))

    def scroll(self, step: int, row: int | None = None) -> bool:
        """Scrolls the part at that row, and returns whether it moved.

        With no row, one part scrolls as far as it can, and then the other.
        """
        if row is not None:
            flows = [self._reasoning if row < self._reasoning_rows else self._answer]
        elif step < 0:
            flows = [self._answer, self._reasoning]
        else:
            flows = [self._reasoning, self._answer]
        for flow in flows:
            moved = flow.scroll(step)
            if moved:
                return True
        return False

    def draw(
        self,
        attempt: Attempt,
        *,
        view: str,
        elapsed_ns: int,
        width: int,
        height: int,
        ink: Palette,
        cursor_role: str | int,
        with_count: bool,
    ) -> list[Line]:
        self._catch_up(attempt, width)
        ended = attempt.record is not None
        answering = attempt.first_answer_ns is not None
        if height <= 0 or (view == "buffered" and not ended):
            return []
        if view == "placeholder" and not (answering or ended):
            return [placeholder(elapsed_ns, ink)]

        lines: list[Line] = []
        if view == "reasoning" and self._reasoning.length:
            lines = self._draw_reasoning(attempt, self._room_for_reasoning(height), ink, with_count)
        self._reasoning_rows = len(lines)
        lines += [painted(row, ink) for row in self._answer.window(height - len(lines))]
        growing = self._answer if answering else self._reasoning
        if lines and not ended and growing.follows_end:
            lines[-1].append(Segment(CURSOR, ink(cursor_role)))
        return lines

    def _room_for_reasoning(self, height: int) -> int:
        """It has the rows that the answer leaves. A long answer squeezes it to a third of the height."""
        left_by_answer = height - self._answer.length
        if height == 1:
            return max(0, left_by_answer)
        with_title = self._reasoning.length + 1
        least = min(with_title, max(1, height // 3))
        return max(least, left_by_answer)

    def _draw_reasoning(self, attempt: Attempt, room: int, ink: Palette, with_count: bool) -> list[Line]:
        margin = Segment(REASONING_MARGIN, ink("reasoning"))
        done = attempt.first_answer_ns is not None or attempt.record is not None
        # A single row shows the latest thought until there is an answer to read, and then the title.
        folded_to_title = room == 1 and done and self._answer.length > 0
        lines = []
        if room > 1 or folded_to_title:
            title = "thought" if done else "thinking"
            if with_count and self._width >= COUNT_FROM_WIDTH:
                title += f" · {self._reasoning_count(attempt)}"
            lines.append([margin, Segment(title, ink("reasoning", bold=True))])
        rows = self._reasoning.window(room - len(lines))
        lines += [[margin, *painted(row, ink, "reasoning", italic=True)] for row in rows]
        return lines

    def _reasoning_count(self, attempt: Attempt) -> str:
        """The server's count, if it is of the text that is shown. Otherwise our own estimate."""
        record = attempt.record
        if record and record.reasoning_tokens and "hidden_reasoning" not in record.flags:
            return plural(record.reasoning_tokens, "token")
        return "~" + plural(self._reasoning_tokens, "token")
