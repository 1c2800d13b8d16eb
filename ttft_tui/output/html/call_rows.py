"""A tap's timeline in the page. A system prompt is given by its size alone."""

from typing import NamedTuple

from ttft_tui.analysis.changes import Change, Changes, tool_names
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.core.units import plural
from ttft_tui.figures.calls import Call
from ttft_tui.figures.chunks import joined
from ttft_tui.output.call_bars import Window, show_times, stretches
from ttft_tui.output.series import series_places
from ttft_tui.wire.blocks import SYSTEM, TOOLS, Written

# These keep the page small enough to mail.
MOST_CALLS = 200
TEXT_CHARS = 1500
MOST_MESSAGES = 6


class Bar(NamedTuple):
    """In percent of the axis."""

    phase: str
    left: float
    width: float


class CallRow(NamedTuple):
    """`parts` has a heading and a text for each part of its request and its reply."""

    number: int
    target: str
    color: int
    times: list[str]
    bars: list[Bar]
    failed: bool
    change: str
    parts: list[tuple[str, str]]


def _text(words: str) -> str:
    return printable(shorten(words.strip(), TEXT_CHARS))


def _request_parts(request: list[Written], change: Change | None) -> list[tuple[str, str]]:
    messages = [one for one in request if one.is_message]
    new = (change.added if change else messages)[-MOST_MESSAGES:]
    parts = []
    for one in request:
        size = plural(one.block.chars, "character")
        if one.block.kind == SYSTEM:
            parts.append(("system", size))
        elif one.block.kind == TOOLS:
            parts.append(("tools", _text(", ".join(tool_names(one))) or size))
    if len(messages) > len(new):
        parts.append(("history", plural(len(messages) - len(new), "earlier message")))
    return parts + [(one_line(one.block.kind), _text(one.words) or plural(one.block.chars, "character")) for one in new]


def _reply_parts(record: Record) -> list[tuple[str, str]]:
    texts = {
        "thinking": joined(record.chunks, "reasoning"),
        "reply": joined(record.chunks, "answer", "tool"),
        "error": record.error or "",
    }
    return [(heading, _text(text)) for heading, text in texts.items() if text.strip()]


def _bars(call: Call, window: Window) -> list[Bar]:
    return [
        Bar(phase, round(100 * window.share(start_ns), 3), round(100 * (end_ns - start_ns) / window.span_ns, 3))
        for phase, (start_ns, end_ns) in stretches(call).items()
    ]


def call_rows(data: Dataset) -> list[CallRow]:
    """Of the first calls, if this is one tap."""
    calls = data.calls[:MOST_CALLS]
    if not calls:
        return []
    part = data.parts[0]
    places = {record.request: place for place, record in enumerate(part.records)}
    colors = series_places(data)
    changes = Changes(data.records, part.requests)
    window = Window.around(calls)
    rows = []
    for call in calls:
        record = part.whole(places[call.request])
        change = changes.of(record)
        rows.append(
            CallRow(
                number=call.request,
                target=one_line(call.target),
                color=colors.get(one_line(call.target), 0),
                times=show_times(call),
                bars=_bars(call, window),
                failed=call.failed,
                change=one_line(str(change)) if change else "",
                parts=_request_parts(part.requests.of(call.request), change) + _reply_parts(record),
            )
        )
    return rows
