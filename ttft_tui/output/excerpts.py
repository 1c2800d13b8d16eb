"""Recorded rounds as text in time, for the page's player and for a clip."""

from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.dataset import CASE, Dataset, show_case
from ttft_tui.core.budget import Budget
from ttft_tui.core.record import Record, Target
from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.core.units import show_duration
from ttft_tui.figures.attempts import ShownTurn
from ttft_tui.figures.ledger import case_of
from ttft_tui.figures.state import Lane
from ttft_tui.output.series import series_places
from ttft_tui.replay import timeline
from ttft_tui.replay.clip import Passage
from ttft_tui.replay.timeline import Round, Timeline, Track

PROMPT_CHARS = 300
RESULT_CHARS = 100


class Arrival(NamedTuple):
    """`kind` is that of a chunk, or "result" for what tools gave back."""

    at_ns: int
    kind: str
    text: str


def lined_up(data: Dataset) -> Timeline:
    return timeline.build(data.parts, data.budget, line_up=True, period=data.period)


def pane_colors(data: Dataset, line: Timeline) -> dict[str, int]:
    """Those of the report's charts, where they have the same series."""
    places = series_places(data)
    return {label: places.get(one_line(label), place) for place, label in enumerate(line.tracks)}


def shown_turn(label: str, passage: Passage) -> ShownTurn:
    """As a pane has it at its end."""
    lane = Lane(Target(label=label, model=label), Budget())
    for clip in passage.clips:
        for _, event in clip.events(label):
            lane.follow(event)
    return lane.turns[-1]


def prompt_of(turn: ShownTurn) -> str:
    return shorten(one_line(turn.prompt or ""), PROMPT_CHARS)


def arrivals(turn: ShownTurn) -> Iterator[Arrival]:
    for step in turn.steps:
        offset_ns = turn.offset_ns(step)
        if step is not turn.steps[0]:
            yield Arrival(offset_ns, "result", shorten(one_line(step.began.prompt or ""), RESULT_CHARS))
        for chunk in step.chunks:
            yield Arrival(offset_ns + chunk.at_ns, chunk.kind, printable(chunk.text or ""))


def case_of_round(data: Dataset, one: Round) -> str:
    """In words. Empty where the run had only one case."""
    record = next(iter(one.passages.values())).record
    varying = [name for name in data.varying if name in CASE]
    return one_line(show_case(case_of(record)._asdict(), varying, data.has_users))


def usual_wait(track: Track, record: Record) -> str:
    """What one round is to be read against: the pane's median in the whole run."""
    median = track.median_beside(record)
    return "" if median.value is None else f"typically {show_duration(median.value, median.at_least)}"
