"""What the page's player is given: some rounds, lined up, with every figure already worked out."""

from typing import Any

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.errors import FileError
from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.core.units import MS
from ttft_tui.figures import metrics
from ttft_tui.figures.words import METRICS, STATUSES, TIMED
from ttft_tui.replay import blind, timeline
from ttft_tui.replay.clip import Clip, playable

MOST_ROUNDS = 40
MOST_CHUNKS = 200_000


def _ms(ns: int | None) -> float | None:
    return None if ns is None else round(ns / MS, 1)


def _request(lane: int, clip: Clip) -> dict[str, Any]:
    record = clip.part.whole(clip.index)
    chunks = playable(record)
    return {
        "lane": lane,
        "ttft": _ms(record.first_token_ns),
        "first_answer": _ms(metrics.phases(record)[1]),
        "total": _ms(record.last_token_ns if record.status == "ok" else None),
        "end": _ms(record.end_ns),
        "status": STATUSES.get(record.status, ""),
        "error": one_line(record.error or ""),
        "prompt": shorten(one_line(record.prompt or ""), 300),
        "chunks": [[_ms(chunk.at_ns), int(chunk.kind == "reasoning"), printable(chunk.text or "")] for chunk in chunks],
    }


def payload(data: Dataset) -> dict[str, Any] | None:
    """A long run is sampled evenly, and always keeps its median, p95 and worst rounds."""
    try:
        line = timeline.build(data.parts, data.budget, line_up=True, since_ns=data.cutoff_ns)
    except FileError:
        return None
    jumps = {name: one.number for name, share in timeline.JUMPS.items() if (one := line.round_at(share))}
    tokens = sum(clip.record.output_tokens or 50 for one in line.rounds for clip in one.clips.values())
    step = -(-len(line.rounds) // max(1, min(MOST_ROUNDS, MOST_CHUNKS * len(line.rounds) // tokens)))
    chosen = [one for place, one in enumerate(line.rounds) if place % step == 0 or one.number in jumps.values()]
    labels = list(line.tracks)
    return {
        "lanes": list(map(one_line, labels)),
        "metrics": METRICS,
        "timed": TIMED,
        "total": len(line.rounds),
        "jumps": {name: [one.number for one in chosen].index(number) for name, number in jumps.items()},
        "giveaways": blind.giveaways([track.target for track in line.tracks.values()]).pattern,
        "rounds": [
            {"number": one.number, "requests": [_request(labels.index(name), clip) for name, clip in one.clips.items()]}
            for one in chosen
        ],
    }
