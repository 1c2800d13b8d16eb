"""From a file to its gist. It loads polars."""

import hashlib
from pathlib import Path

import msgspec
import polars as pl
from msgspec.structs import replace

from ttft_tui.analysis.dataset import CASE, Dataset
from ttft_tui.analysis.findings.search_answer import most_kept
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median
from ttft_tui.browsing.gist import Depth, Gist, Named, Result, Wait
from ttft_tui.core.allotment import CaseKey
from ttft_tui.core.record import RunInfo, Target
from ttft_tui.figures.catalog import WAITS
from ttft_tui.figures.tally import Tally
from ttft_tui.recording import journal, parquet
from ttft_tui.recording.kinds import kind_of
from ttft_tui.recording.store import Stored, open_path
from ttft_tui.wire.blocks import SYSTEM, TOOLS

# Figures need every request in memory. A larger file would hold up the whole listing, so it gets none there.
MOST_MEASURED = 100_000
# A log may have a case for nearly every row. Those with the most requests are kept.
MOST_RESULTS = 200
DIGEST_BYTES = 8


def _digest(*described: object) -> str:
    written = msgspec.json.encode(described, order="sorted")
    return hashlib.blake2b(written, digest_size=DIGEST_BYTES).hexdigest()


def _outline(info: RunInfo) -> Gist:
    return Gist(
        depth=Depth.OUTLINED,
        kind=kind_of(info),
        started_at=info.started_at,
        last_at=info.started_at,
        targets=[Named(target.label, target.model, target.provider) for target in info.targets],
        tags=info.tags,
        budget=info.settings.budget,
        ended=info.ended,
        simulated=any(target.simulated for target in info.targets),
    )


def _counted(part: Stored) -> Gist:
    facts = part.rows.select(
        requests=pl.len(),
        simulated=pl.col("flags").list.contains("simulated").any(),
        last_at=pl.col("started_at").max().dt.epoch("ns"),
    )
    requests, simulated, last_at = part.collect(facts).row(0)
    return replace(
        _outline(part.info),
        depth=Depth.COUNTED,
        requests=requests,
        simulated=bool(simulated),
        last_at=part.info.started_at if last_at is None else max(last_at, part.info.started_at),
        live=part.live,
        partly_read=part.partly_read,
    )


def _subject(target: Target) -> str:
    """Labels are left out, as users change them. A server that we start has another port each time."""
    address = "" if target.started_by_us else target.url
    return _digest(target.model, target.provider, target.protocol, address, target.body, target.reasoning_sent)


def _surroundings(part: Stored) -> str:
    """What a run's cases share. An application's system prompt may change with each call, so a tap's is left out."""
    info = part.info
    settings = info.settings
    blocks = [] if settings.tapped else part.requests.blocks.values()
    preamble = sorted({block.digest for block in blocks if block.kind in (SYSTEM, TOOLS)})
    pause_under_load = settings.pause_ns if settings.is_load else False
    pace = settings.is_watch, settings.tapped, settings.has_conversations, pause_under_load
    sent_from = info.environment.get("host"), info.workers
    return _digest(preamble, pace, sent_from, settings.connection, settings.max_tokens, settings.turns)


def _waits(tally: Tally) -> dict[str, Wait]:
    waits = {}
    for metric in WAITS:
        sample = tally.sample(metric)
        middle = sample.percentile(0.5)
        p95 = sample.percentile(0.95)
        if middle.value is not None and p95.value is not None:
            waits[metric] = Wait(round(middle.value), round(p95.value), middle.at_least)
    return waits


def _result(group: Group, target: Target, surroundings: str) -> Result:
    case = CaseKey(*(group.key[name] for name in CASE))
    prompt_chars = median(record.prompt_chars for record in group.counted)
    met, judged = group.tally.score
    return Result(
        label=group.target,
        case=case,
        subject=_subject(target),
        conditions=_digest(surroundings, case),
        simulated="simulated" in group.flags,
        prompt_chars=None if prompt_chars is None else round(prompt_chars),
        count=len(group.tally),
        failed=group.tally.failed,
        met=met,
        judged=judged,
        waits=_waits(group.tally),
    )


def _measured(part: Stored) -> Gist:
    gist = replace(_counted(part), depth=Depth.MEASURED)
    if gist.requests > MOST_MEASURED:
        return gist
    data = Dataset([part])
    groups = [group for group in data.measured_groups if group.counted]
    if len(groups) > MOST_RESULTS:
        groups = sorted(groups, key=lambda group: len(group.counted), reverse=True)[:MOST_RESULTS]
    targets = data.targets
    surroundings = _surroundings(part)
    results = []
    for group in groups:
        unlisted = Target(label=group.target, model=str(group.key["model"]))
        results.append(_result(group, targets.get(group.target, unlisted), surroundings))
    return replace(gist, results=results, capacity=most_kept(data))


def read(path: Path, depth: Depth) -> Gist:
    """To this depth at least. A journal has no metadata to be read by itself."""
    if depth == Depth.OUTLINED and not journal.beside(path).exists():
        with parquet.reading(path):
            return _outline(parquet.read_info(path))
    part = open_path(path)
    return _measured(part) if depth == Depth.MEASURED else _counted(part)
