"""One request in full: its waterfall, counts, flags and text."""

from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.core.units import show_cost, show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.catalog import FIGURES, LATER_FIGURES, Definition
from ttft_tui.figures.chunks import joined
from ttft_tui.figures.words import (
    ANSWER,
    FLAG_MEANINGS,
    REASONING,
    STATUSES,
    WAITING,
    show_pace,
    show_time,
    show_unusable,
)
from ttft_tui.output.plots import NO_BREAK_SPACE
from ttft_tui.ui.lines import Line, boxed, fit, wrapped
from ttft_tui.ui.widgets.canvas import BOX_COLUMNS, BOX_ROWS, Canvas, blank_lines
from ttft_tui.ui.widgets.sent_lines import Sent, change_lines, request_lines

PROMPT_CHARS = 600
REPLY_CHARS = 100_000
SCROLL_LINES = 2
LEAST_WIDTH = 24
# A box no taller than this has no blank lines between its texts.
CRAMPED_HEIGHT = 14
NAME_CELLS = 10
FIGURE_CELLS = 10
LEAST_BAR_CELLS = 4
SET_UP = "━"

# The figures to show, in order. Every later one follows them.
SET_UP_STEPS = ("dns", "connect", "tls")
COUNTS = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens")
TIMES = ("headers", "longest_gap", "late", "server_queue", "server_load", "server_prefill")


class Phase(NamedTuple):
    """A bar of the waterfall. Its instants count from the start of the request's clock."""

    name: str
    start_ns: int
    end_ns: int
    glyph: str
    role: str | int


def _set_up_phases(record: Record) -> list[Phase]:
    steps = [FIGURES[name] for name in SET_UP_STEPS]
    durations = {step.words: step.stored(record) for step in steps if step.stored(record)}
    # Set-up comes before the clock starts, unless the run asked for it to count.
    before_the_clock = record.start_ns > record.began_ns
    at_ns = -sum(durations.values()) if before_the_clock else 0
    phases = []
    for name, duration_ns in durations.items():
        phases.append(Phase(name, at_ns, at_ns + duration_ns, SET_UP, "muted"))
        at_ns += duration_ns
    return phases


def _phases(record: Record, color: int) -> list[Phase]:
    first_token_ns, first_answer_ns, end_ns = metrics.phases(record)
    last_ns = record.last_token_ns or end_ns
    phases = _set_up_phases(record)
    waiting_from_ns = phases[-1].end_ns if phases else 0
    waiting_until_ns = end_ns if first_token_ns is None else first_token_ns
    phases.append(Phase("waiting", waiting_from_ns, waiting_until_ns, WAITING, "waiting"))
    if first_token_ns is not None and first_answer_ns != first_token_ns:
        reasoning_until_ns = last_ns if first_answer_ns is None else first_answer_ns
        phases.append(Phase("reasoning", first_token_ns, reasoning_until_ns, REASONING, "reasoning"))
    if first_answer_ns is not None:
        phases.append(Phase("answer", first_answer_ns, last_ns, ANSWER, color))
    return phases


def _measured(record: Record, figures: list[Definition]) -> list[str]:
    facts = []
    for figure in figures:
        value = figure.stored(record)
        if value is not None:
            facts.append(f"{figure.words} {figure.unit.show(value)}")
    return facts


def _facts(record: Record) -> list[str]:
    facts = []
    for name in COUNTS:
        figure = FIGURES[name]
        if count := figure.stored(record):
            facts.append(f"{figure.unit.show(count)} {figure.words}")
    if record.tpot_ns:
        facts.append(show_pace(record.tpot_ns))
    facts += _measured(record, [FIGURES[name] for name in TIMES])
    if record.cost_usd is not None:
        facts.append(show_cost(record.cost_usd))
    return facts + _measured(record, list(LATER_FIGURES))


def _provider_notes(record: Record) -> list[str]:
    notes = {
        "served by": record.upstream,
        "region": record.region,
        "tier": record.service_tier,
        "request id": record.request_id,
    }
    if "odd_finish" in record.flags:
        notes["finish reason"] = record.finish_reason
    return [one_line(f"{name} {value}") for name, value in notes.items() if value]


class RequestDetail(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._record: Record | None = None
        self._sent: Sent | None = None
        self._color = 0
        self._top = 0
        # Wrapping a long reply is slow, so the lines are kept with the size and palette that they were made for.
        self._body: list[Line] = []
        self._body_made_for: object = None

    def show(self, record: Record | None, color: int = 0, sent: Sent | None = None) -> None:
        if record != self._record:
            self._sent = sent
            self._record = record
            self._color = color
            self._top = 0
            self._body_made_for = None
        self.redraw()

    def scroll_text(self, step: int) -> None:
        self._top += step
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_text(SCROLL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_text(-SCROLL_LINES)

    def _waterfall(self, record: Record, width: int) -> list[Line]:
        ink = self.ink
        phases = _phases(record, self._color)
        origin_ns = phases[0].start_ns
        cells = max(LEAST_BAR_CELLS, width - NAME_CELLS - FIGURE_CELLS)
        cells_per_ns = cells / max(1, phases[-1].end_ns - origin_ns)
        lines = []
        for phase in phases:
            left = min(cells - 1, round((phase.start_ns - origin_ns) * cells_per_ns))
            right = round((phase.end_ns - origin_ns) * cells_per_ns)
            bar = Segment(" " * left + phase.glyph * max(1, right - left), ink(phase.role))
            name = Segment(phase.name.ljust(NAME_CELLS), ink("muted"))
            duration = show_duration(max(0, phase.end_ns - phase.start_ns))
            figure = Segment(f"{duration}  ".rjust(FIGURE_CELLS), ink())
            lines.append([name, figure, *fit([bar], cells, ink())])
        return lines

    def _passage(self, mark: str, text: str, most_chars: int, style: Style, width: int) -> list[Line]:
        """Outside text, with the mark at the start of each line."""
        text = text.strip()
        if not text:
            return []
        lines: list[Line] = []
        if self.size.height > CRAMPED_HEIGHT:
            lines.append([])
        for line in wrapped(printable(shorten(text, most_chars)), width - len(mark), style):
            lines.append([Segment(mark, style), *line])
        return lines

    def _lines(self, record: Record, width: int) -> list[Line]:
        ink = self.ink
        lines = self._waterfall(record, width)
        for facts in (_facts(record), _provider_notes(record)):
            if facts:
                unbroken = [fact.replace(" ", NO_BREAK_SPACE) for fact in facts]
                lines += wrapped(" · ".join(unbroken), width, ink("muted"))
        for flag in record.flags:
            lines += wrapped(one_line(f"{flag}: {FLAG_MEANINGS.get(flag, '')}"), width, ink("warn"))
        if record.unusable:
            lines += wrapped(show_unusable(record.unusable), width, ink("bad"))
        if record.error:
            lines += wrapped(one_line(record.error), width, ink("bad"))

        if self._sent:
            lines += change_lines(self._sent.change, width, ink)
        reasoning = joined(record.chunks, "reasoning")
        answer = joined(record.chunks, "answer", "tool")
        lines += self._passage("> ", record.prompt or "", PROMPT_CHARS, ink("accent"), width)
        lines += self._passage("┊ ", reasoning, REPLY_CHARS, ink("reasoning", italic=True), width)
        lines += self._passage("", answer, REPLY_CHARS, ink("answer"), width)
        has_text = any(chunk.text for chunk in record.chunks)
        if record.first_token_ns is not None and not has_text:
            lines += wrapped("This recording keeps no text.", width, ink("muted"))
        if self._sent:
            lines += request_lines(self._sent, width, ink)
        return lines

    def _top_labels(self, record: Record) -> tuple[Line, Line]:
        ink = self.ink
        target = Segment(one_line(record.target), ink(self._color, bold=True))
        place = f" #{record.request}"
        if record.conversation is not None:
            place += f" · conversation {record.conversation}, turn {record.turn}, step {record.step}"
        number = Segment(place, ink("muted"))
        status = Segment(STATUSES.get(record.status, "ok"), ink("bad" if metrics.failed(record) else "good"))
        return [target, number], [status]

    def _bottom_labels(self, record: Record, lines_below: int) -> tuple[Line, Line]:
        muted = self.ink("muted")
        when = [Segment(show_time(record.started_at, "%Y-%m-%d %H:%M:%S"), muted)]
        more = [Segment(f"{lines_below} more ↓", muted)] if lines_below > 0 else []
        return when, more

    def draw(self, width: int, height: int) -> list[Line]:
        record = self._record
        room = height - BOX_ROWS
        if record is None or width < LEAST_WIDTH or room < 1:
            return []
        made_for = (width, height, self.ink)
        if self._body_made_for != made_for:
            self._body = self._lines(record, width - BOX_COLUMNS)
            self._body_made_for = made_for
        self._top = max(0, min(self._top, len(self._body) - room))
        bottom = self._top + room
        shown = self._body[self._top : bottom]
        shown += blank_lines(room - len(shown))
        bottom_labels = self._bottom_labels(record, lines_below=len(self._body) - bottom)
        return boxed(shown, width, self.ink("lines"), self._top_labels(record), bottom_labels)
