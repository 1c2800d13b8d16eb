"""Why a tapped application's prompts miss the cache: the first place where each differs from the one before."""

from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.changes import Changes, Edit
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, figures, listing
from ttft_tui.analysis.findings.history_cache import LEAST_CACHED_TOKENS
from ttft_tui.core.record import Record
from ttft_tui.core.units import plural
from ttft_tui.recording.store import Stored
from ttft_tui.wire.blocks import SYSTEM, TOOLS

# Any two prompts share a phrase or two.
LEAST_LOST_CHARS = 100
# The latest of a long tap's calls show its habits.
MOST_CALLS = 500
MOST_CAUSES = 2
# A second cause is told only if it loses at least this share of what the first does.
WORTH_A_SECOND = 0.25
MENDS = {
    SYSTEM: "Move what changes into the last message.",
    TOOLS: "Offer the same tools, in the same order, in every call.",
}


class _Break(NamedTuple):
    record: Record
    edit: Edit

    @property
    def was_cached_anyway(self) -> bool:
        """As when the application has sent this very prompt before."""
        record = self.record
        edit = self.edit
        if not (record.cached_tokens and record.input_tokens and record.prompt_chars):
            return False
        cached_chars = record.prompt_chars * record.cached_tokens / record.input_tokens
        return cached_chars > edit.kept_chars + edit.lost_chars / 2


def _lost_chars(breaks: list[_Break]) -> int:
    return sum(one.edit.lost_chars for one in breaks)


def _mend(edit: Edit) -> str:
    if edit.kind in MENDS:
        return MENDS[edit.kind]
    if edit.is_dropped:
        return "Drop old messages seldom, and many at a time."
    return "Put what stays the same first." if edit.is_in_the_last else "Leave earlier messages as they are."


def _finding(breaks: list[_Break], answered: list[Record]) -> Finding:
    models = list(dict.fromkeys(one.record.target for one in breaks))
    calls = plural(sum(record.target in models for record in answered), "call")
    if len(models) < len({record.target for record in answered}):
        calls += f" to {listing(models)}"
    worst = max(breaks, key=lambda one: one.edit.lost_chars)
    is_confirmed = all(one.record.cached_tokens is not None for one in breaks)
    what = "The cache missed" if is_confirmed else "No cache could serve the whole prompt"
    text = f"{what} in {len(breaks):,} of {calls}, as {worst.edit}."

    lost = plural(worst.edit.lost_chars, "character")
    evidence = [
        f"In call {worst.record.request:,}, the change came ahead of {lost} that were sent before.",
        _mend(worst.edit),
    ]
    if not is_confirmed:
        evidence.append("The server did not say what it had cached.")
    if all(one.record.input_tokens and one.record.input_tokens < LEAST_CACHED_TOKENS for one in breaks):
        evidence.append(f"Most hosted providers cache no prompt under {LEAST_CACHED_TOKENS:,} tokens anyway.")
    numbers = figures(part=worst.edit.kind, calls=len(breaks), lost_chars=_lost_chars(breaks))
    return Finding("cache_break", text, " ".join(evidence), "warn", figures=numbers)


def _of_one_tap(part: Stored, records: list[Record]) -> Iterator[Finding]:
    answered = [record for record in records if record.status == "ok"][-MOST_CALLS:]
    changes = Changes(answered, part.requests)  # a call that failed left nothing in the cache
    by_kind: dict[str, list[_Break]] = {}
    for record in answered:
        change = changes.of(record)
        if change is None or change.edit is None or change.edit.lost_chars < LEAST_LOST_CHARS:
            continue
        found = _Break(record, change.edit)
        if not found.was_cached_anyway:
            by_kind.setdefault(change.edit.kind, []).append(found)

    costliest_first = sorted(by_kind.values(), key=_lost_chars, reverse=True)
    for breaks in costliest_first[:MOST_CAUSES]:
        if _lost_chars(breaks) >= WORTH_A_SECOND * _lost_chars(costliest_first[0]):
            yield _finding(breaks, answered)


def why_the_cache_missed(data: Dataset) -> Iterator[Finding]:
    for part in data.taps:
        yield from _of_one_tap(part, data.records_of(part))


def cache_compared(before: Dataset, after: Dataset) -> Iterator[Finding]:
    if not (before.calls and after.calls):
        return
    old = list(why_the_cache_missed(before))
    new = list(why_the_cache_missed(after))
    if old and not new:
        yield Finding("cache_mended", "The prompts no longer spoil the cache.", f"Before: {old[0].text}", "good")
    for finding in new:
        yield finding._replace(text=f"After: {finding.text}")
