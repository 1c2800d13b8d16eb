"""What the page's player is given: some rounds, lined up, with every figure already worked out."""

import math
from typing import Any

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.errors import FileError
from ttft_tui.core.record import Chunk
from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.core.units import MS
from ttft_tui.figures import metrics
from ttft_tui.figures.catalog import WAITS
from ttft_tui.figures.words import METRICS, STATUSES, TIMED
from ttft_tui.replay import blind, timeline
from ttft_tui.replay.clip import Clip, playable

# These keep the page small enough to mail.
MOST_ROUNDS = 40
MOST_CHUNKS = 200_000
PROMPT_CHARS = 300
# A request with no count is played with about this many chunks.
TOKENS_IF_UNKNOWN = 50


def _ms(ns: int | None) -> float | None:
    return None if ns is None else round(ns / MS, 1)


def _chunk(chunk: Chunk) -> list[Any]:
    """As the player takes it: the time, 1 for reasoning or else 0, and the text."""
    return [_ms(chunk.at_ns), int(chunk.kind == "reasoning"), printable(chunk.text or "")]


def _request(lane: int, clip: Clip) -> dict[str, Any]:
    record = clip.part.whole(clip.index)
    waits = {name: figure.counted(record) for name, figure in WAITS.items()}
    _, waits["first_answer"], _ = metrics.phases(record)  # an import may have only a first token to show
    return {
        "lane": lane,
        **{name: _ms(wait_ns) for name, wait_ns in waits.items()},
        "end": _ms(record.end_ns),
        "status": STATUSES.get(record.status, ""),
        "error": one_line(record.error or ""),
        "prompt": shorten(one_line(record.prompt or ""), PROMPT_CHARS),
        "chunks": [_chunk(chunk) for chunk in playable(record)],
    }


def _round(one: timeline.Round, labels: list[str]) -> dict[str, Any]:
    requests = [_request(labels.index(label), clip) for label, clip in one.clips.items()]
    return {"number": one.number, "requests": requests}


def _sampled(rounds: list[timeline.Round], always: set[int]) -> list[timeline.Round]:
    """As many rounds as fit, evenly spread, and those whose numbers are `always` wanted."""
    tokens = sum(clip.record.output_tokens or TOKENS_IF_UNKNOWN for one in rounds for clip in one.clips.values())
    rounds_that_fit = MOST_CHUNKS * len(rounds) // tokens
    wanted = max(1, min(MOST_ROUNDS, rounds_that_fit))
    step = math.ceil(len(rounds) / wanted)
    return [one for place, one in enumerate(rounds) if place % step == 0 or one.number in always]


def payload(data: Dataset) -> dict[str, Any] | None:
    """A long run is sampled evenly, and always keeps its median, p95 and worst rounds."""
    try:
        line = timeline.build(data.parts, data.budget, line_up=True, since_ns=data.cutoff_ns)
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
        "total": len(line.rounds),
        "jumps": {name: numbers.index(number) for name, number in jumps.items()},
        "giveaways": blind.giveaways([track.target for track in line.tracks.values()]).pattern,
        "rounds": [_round(one, labels) for one in chosen],
    }
