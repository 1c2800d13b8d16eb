"""What the page's player is given: some rounds, lined up, with every figure already worked out."""

import math
from typing import Any

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import without_flags
from ttft_tui.core.choices import VIEWS
from ttft_tui.core.errors import FileError
from ttft_tui.core.text import one_line
from ttft_tui.core.units import MS
from ttft_tui.figures import metrics
from ttft_tui.figures.catalog import WAITS
from ttft_tui.figures.speech import Utterance
from ttft_tui.figures.words import METRICS, STATUSES, TIMED, show_unusable
from ttft_tui.output import excerpts
from ttft_tui.replay import blind, timeline
from ttft_tui.replay.clip import Passage
from ttft_tui.replay.timeline import Track

# These keep the page small enough to mail.
MOST_ROUNDS = 40
MOST_TURNS = 60
MOST_CHUNKS = 200_000
KINDS = {"answer": 0, "reasoning": 1, "tool": 2, "result": 3}
# A request with no count is played with about this many chunks.
TOKENS_IF_UNKNOWN = 50


def _ms(ns: int | None) -> float | None:
    return None if ns is None else round(ns / MS, 1)


def _utterance(utterance: Utterance) -> dict[str, Any]:
    return {
        "text": one_line(utterance.text),
        "silence": _ms(utterance.silence_ns),
        "start": _ms(utterance.start_ns),
        "end": _ms(utterance.end_ns),
    }


def _request(lane: int, track: Track, passage: Passage) -> dict[str, Any]:
    record = passage.record
    turn = excerpts.shown_turn(track.target.label, passage)
    waits = {name: figure.counted(record) for name, figure in WAITS.items()}
    _, waits["first_answer"], _ = metrics.phases(record)  # an import may have only a first token to show
    return {
        "lane": lane,
        **{name: _ms(wait_ns) for name, wait_ns in waits.items()},
        "end": _ms(record.end_ns),
        "status": STATUSES.get(record.status, ""),
        "error": one_line(without_flags(record.error or "")),
        "usual": excerpts.usual_wait(track, record),
        "unusable": show_unusable(record.unusable) if record.unusable else "",
        "prompt": excerpts.prompt_of(turn),
        "conversation": record.conversation,
        "turn": record.turn,
        "chunks": [[_ms(at_ns), KINDS[kind], text] for at_ns, kind, text in excerpts.arrivals(turn)],
        "speech": [_utterance(utterance) for utterance in turn.utterances],
    }


def _round(data: Dataset, line: timeline.Timeline, one: timeline.Round) -> dict[str, Any]:
    labels = list(line.tracks)
    requests = [_request(labels.index(label), line.tracks[label], passage) for label, passage in one.passages.items()]
    return {"number": one.number, "case": excerpts.case_of_round(data, one), "requests": requests}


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
    """A long run is sampled evenly, and always keeps its typical, p95 and worst rounds."""
    try:
        line = excerpts.lined_up(data)
    except FileError:
        return None
    jumps = {}
    for name, share in timeline.JUMPS.items():
        if found := line.round_at(share):
            jumps[name] = found.number
    chosen = _sampled(line.rounds, always=set(jumps.values()))
    numbers = [one.number for one in chosen]
    return {
        "lanes": [one_line(label) for label in line.tracks],
        "colors": list(excerpts.pane_colors(data, line).values()),
        "metrics": METRICS,
        "timed": TIMED | {VIEWS[0]: data.budget.metric},  # as in the app
        "budgeted": data.budget.metric,
        "total": len(line.rounds),
        "jumps": {name: numbers.index(number) for name, number in jumps.items()},
        "giveaways": blind.giveaways([track.target for track in line.tracks.values()]).pattern,
        "rounds": [_round(data, line, one) for one in chosen],
    }
