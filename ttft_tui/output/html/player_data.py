"""What the page's player is given: some rounds, lined up, with every figure already worked out."""

import math
from collections.abc import Iterator
from typing import Any

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import FileError
from ttft_tui.core.record import Target
from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.core.units import MS
from ttft_tui.figures import metrics
from ttft_tui.figures.attempts import ShownTurn
from ttft_tui.figures.catalog import WAITS
from ttft_tui.figures.speech import Utterance
from ttft_tui.figures.state import Lane
from ttft_tui.figures.words import METRICS, STATUSES, TIMED, show_unusable
from ttft_tui.replay import blind, timeline
from ttft_tui.replay.clip import Passage

# These keep the page small enough to mail.
MOST_ROUNDS = 40
MOST_TURNS = 60
MOST_CHUNKS = 200_000
PROMPT_CHARS = 300
RESULT_CHARS = 100
KINDS = {"answer": 0, "reasoning": 1, "tool": 2, "result": 3}
# A request with no count is played with about this many chunks.
TOKENS_IF_UNKNOWN = 50


def _ms(ns: int | None) -> float | None:
    return None if ns is None else round(ns / MS, 1)


def _shown(label: str, passage: Passage) -> ShownTurn:
    """The turn as a pane has it at its end."""
    lane = Lane(Target(label=label, model=label), Budget())
    for clip in passage.clips:
        for _, event in clip.events(label):
            lane.follow(event)
    return lane.turns[-1]


def _chunks(turn: ShownTurn) -> Iterator[list[Any]]:
    """As the player takes them: the time, the kind and the text. What tools gave back is a chunk too."""
    for step in turn.steps:
        offset_ns = turn.offset_ns(step)
        if step is not turn.steps[0]:
            yield [_ms(offset_ns), KINDS["result"], shorten(one_line(step.began.prompt or ""), RESULT_CHARS)]
        for chunk in step.chunks:
            yield [_ms(offset_ns + chunk.at_ns), KINDS[chunk.kind], printable(chunk.text or "")]


def _utterance(utterance: Utterance) -> dict[str, Any]:
    return {
        "text": one_line(utterance.text),
        "silence": _ms(utterance.silence_ns),
        "start": _ms(utterance.start_ns),
        "end": _ms(utterance.end_ns),
    }


def _request(lane: int, label: str, passage: Passage) -> dict[str, Any]:
    record = passage.record
    turn = _shown(label, passage)
    waits = {name: figure.counted(record) for name, figure in WAITS.items()}
    _, waits["first_answer"], _ = metrics.phases(record)  # an import may have only a first token to show
    return {
        "lane": lane,
        **{name: _ms(wait_ns) for name, wait_ns in waits.items()},
        "end": _ms(record.end_ns),
        "status": STATUSES.get(record.status, ""),
        "error": one_line(record.error or ""),
        "unusable": show_unusable(record.unusable) if record.unusable else "",
        "prompt": shorten(one_line(turn.prompt or ""), PROMPT_CHARS),
        "conversation": record.conversation,
        "turn": record.turn,
        "chunks": list(_chunks(turn)),
        "speech": [_utterance(utterance) for utterance in turn.utterances],
    }


def _round(one: timeline.Round, labels: list[str]) -> dict[str, Any]:
    requests = [_request(labels.index(label), label, passage) for label, passage in one.passages.items()]
    return {"number": one.number, "requests": requests}


def _sampled(rounds: list[timeline.Round], always: set[int]) -> list[timeline.Round]:
    """As many rounds as fit, and those whose numbers are `always` wanted.

    They are evenly spread. Turns are taken from the start instead, so that the first conversations are whole.
    """
    records = [passage.record for one in rounds for passage in one.passages.values()]
    tokens = sum(record.output_tokens or TOKENS_IF_UNKNOWN for record in records)
    rounds_that_fit = MOST_CHUNKS * len(rounds) // tokens
    if records[0].conversation is not None:
        kept = range(max(1, min(MOST_TURNS, rounds_that_fit)))
    else:
        wanted = max(1, min(MOST_ROUNDS, rounds_that_fit))
        kept = range(0, len(rounds), math.ceil(len(rounds) / wanted))
    return [one for place, one in enumerate(rounds) if place in kept or one.number in always]


def payload(data: Dataset) -> dict[str, Any] | None:
    """A long run is sampled evenly, and always keeps its median, p95 and worst rounds."""
    try:
        line = timeline.build(data.parts, data.budget, line_up=True, period=data.period)
    except FileError:
        return None
    jumps = {}
    for name, share in timeline.JUMPS.items():
        if found := line.round_at(share):
            jumps[name] = found.number
    chosen = _sampled(line.rounds, always=set(jumps.values()))
    numbers = [one.number for one in chosen]
    labels = list(line.tracks)
    return {
        "lanes": [one_line(label) for label in labels],
        "metrics": METRICS,
        "timed": TIMED,
        "budgeted": data.budget.metric,
        "total": len(line.rounds),
        "jumps": {name: numbers.index(number) for name, number in jumps.items()},
        "giveaways": blind.giveaways([track.target for track in line.tracks.values()]).pattern,
        "rounds": [_round(one, labels) for one in chosen],
    }
