"""One request in full: its waterfall, counts, flags and text."""

from rich.segment import Segment

from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.core.units import show_cost, show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.words import FLAG_MEANINGS, STATUSES, show_pace, show_time
from ttft_tui.ui.lines import Line, boxed, fit, wrapped
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.waterfall import ANSWER, REASONING, WAITING

MOST_CHARS = 100_000


class RequestDetail(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._record: Record | None = None
        self._color = self._top = 0
        self._body: tuple[object, list[Line]] = (None, [])

    def show(self, record: Record | None, color: int = 0) -> None:
        if record != self._record:
            self._record, self._color, self._top, self._body = record, color, 0, (None, [])
        self.redraw()

    def scroll_text(self, step: int) -> None:
        self._top += step
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_text(2)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_text(-2)

    def _phases(self, record: Record, width: int) -> list[Line]:
        ink, (first, answer, _) = self.ink, metrics.phases(record)
        last = record.last_token_ns or record.end_ns
        setup = [
            (name, ns)
            for name, ns in (("DNS", record.dns_ns), ("TCP", record.connect_ns), ("TLS", record.tls_ns))
            if ns
        ]
        # Set-up comes before the clock starts, unless the run asked for it to count.
        at = -sum(ns for _, ns in setup) if record.start_ns > record.began_ns else 0
        origin = at
        phases: list[tuple[str, int, int, str, str | int]] = []
        for name, ns in setup:
            phases.append((name, at, at + ns, "━", "muted"))
            at += ns
        phases.append(("waiting", at, record.end_ns if first is None else first, WAITING, "waiting"))
        if first is not None and answer != first:
            phases.append(("reasoning", first, last if answer is None else answer, REASONING, "reasoning"))
        if answer is not None:
            phases.append(("answer", answer, last, ANSWER, self._color))
        cells = max(4, width - 20)
        per_ns = cells / max(1, phases[-1][2] - origin)
        lines = []
        for name, start, end, glyph, role in phases:
            left = min(cells - 1, round((start - origin) * per_ns))
            bar = " " * left + glyph * max(1, round((end - origin) * per_ns) - left)
            figure = Segment(f"{show_duration(max(0, end - start)):>8}  ", ink())
            lines.append([Segment(f"{name:10}", ink("muted")), figure, *fit([Segment(bar, ink(role))], cells, ink())])
        return lines

    def _lines(self, record: Record, width: int) -> list[Line]:
        ink = self.ink
        counts = {
            "in": record.input_tokens,
            "cached": record.cached_tokens,
            "out": record.output_tokens,
            "reasoning": record.reasoning_tokens,
        }
        times = {
            "headers at": record.headers_ns,
            "longest gap": record.longest_gap_ns,
            "late by": record.late_ns,
            "server queue": record.server_queue_ns,
            "server load": record.server_load_ns,
            "server prefill": record.server_prefill_ns,
        }
        facts = [f"{count:,} {name}" for name, count in counts.items() if count]
        facts += [show_pace(record.tpot_ns)] if record.tpot_ns else []
        facts += [f"{name} {show_duration(ns)}" for name, ns in times.items() if ns is not None]
        facts += [show_cost(record.cost_usd)] * (record.cost_usd is not None)
        lines = self._phases(record, width)
        lines += wrapped(" · ".join(fact.replace(" ", "\xa0") for fact in facts), width, ink("muted")) if facts else []
        for flag in record.flags:
            lines += wrapped(one_line(f"{flag}: {FLAG_MEANINGS.get(flag, '')}"), width, ink("warn"))
        lines += wrapped(one_line(record.error), width, ink("bad")) if record.error else []
        for mark, text, style in (
            ("> ", record.prompt or "", ink("accent")),
            ("┊ ", metrics.joined(record.chunks, "reasoning"), ink("reasoning", italic=True)),
            ("", metrics.joined(record.chunks, "answer", "tool"), ink("answer")),
        ):
            if text.strip():
                body = wrapped(
                    printable(shorten(text.strip(), 600 if mark == "> " else MOST_CHARS)), width - len(mark), style
                )
                lines += [[]] * (self.size.height > 14) + [[Segment(mark, style), *line] for line in body]
        if not any(chunk.text for chunk in record.chunks) and record.first_token_ns is not None:
            lines += wrapped("This recording keeps no text.", width, ink("muted"))
        return lines

    def draw(self, width: int, height: int) -> list[Line]:
        ink, record = self.ink, self._record
        if record is None or width < 24 or height < 3:
            return []
        if self._body[0] != (width, height, ink):
            self._body = (width, height, ink), self._lines(record, width - 4)
        lines, room = self._body[1], height - 2
        self._top = max(0, min(self._top, len(lines) - room))
        name = [
            Segment(one_line(record.target), ink(self._color, bold=True)),
            Segment(f" #{record.request}", ink("muted")),
        ]
        status = [Segment(STATUSES.get(record.status, "ok"), ink("bad" if metrics.failed(record) else "good"))]
        when = [Segment(show_time(record.started_at, "%Y-%m-%d %H:%M:%S"), ink("muted"))]
        more = [Segment(f"{left} more ↓", ink("muted"))] if (left := len(lines) - self._top - room) > 0 else []
        return boxed((lines[self._top :] + [[]] * room)[:room], width, ink("lines"), (name, status), (when, more))
