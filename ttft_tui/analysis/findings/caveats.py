"""Reasons not to quote a run."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, commonest_failure, figures, figures_of, listing, mend_for
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median
from ttft_tui.core.record import Record
from ttft_tui.core.units import plural
from ttft_tui.figures import metrics
from ttft_tui.net.proxy import is_loopback

# With fewer, a p95's 95% interval has no upper end.
SAMPLES_FOR_P95 = 72
# Tokenizers and chat templates differ a little, so a length may be off by the larger of these.
LENGTH_TOLERANCE = 0.05
LENGTH_TOLERANCE_TOKENS = 5
# Prose has about 4 characters to a token. A count that would make it over twice that has likely left some out.
MOST_CHARS_PER_TOKEN = 8
# No context window is so small that it cuts a prompt shorter than this.
LONG_PROMPT_CHARS = 4000
CUT_TO_THE_WINDOW = "The server may cut prompts that are too long for it, or count tokens another way."
# A chat template's first tokens are always cached. They may be most of a prompt this short, and distort nothing.
SHORT_PROMPT_TOKENS = 50


class Reason(NamedTuple):
    """`advice` names flags."""

    clause: str
    evidence: str = ""
    advice: str = ""


def wrong_lengths(data: Dataset) -> Iterator[Finding]:
    told = set()
    for group in data.groups:
        asked = group.key["length"]
        read = median([record.input_tokens for record in group.counted if "estimated_tokens" not in record.flags])
        if not asked or not read or (group.target, asked) in told:
            continue
        if abs(read - asked) <= max(LENGTH_TOLERANCE_TOKENS, LENGTH_TOLERANCE * asked):
            continue
        told.add((group.target, asked))
        if read < asked:
            why = CUT_TO_THE_WINDOW
        else:
            why = "The server may wrap a prompt in that much text of its own, or count tokens another way."
        text = f"{group.target} reported {read:,.0f} prompt tokens where {asked:,} were asked."
        yield Finding(
            "wrong_length", text, why, "warn", figures=figures(target=group.target, asked=asked, reported=read)
        )


class _Size(NamedTuple):
    """A prompt as we sent it, and as the server counted it."""

    chars: int
    tokens: int

    @property
    def looks_cut(self) -> bool:
        return self.chars >= LONG_PROMPT_CHARS and self.chars > MOST_CHARS_PER_TOKEN * self.tokens


def cut_prompts(data: Dataset) -> Iterator[Finding]:
    """The user's own prompts have no asked length, so their characters stand in for it."""
    sizes: dict[str, list[_Size]] = {}
    for group in data.groups:
        for record in group.counted:
            is_own_and_counted = record.length is None and "estimated_tokens" not in record.flags
            if is_own_and_counted and record.prompt_chars and record.input_tokens:
                sizes.setdefault(group.target, []).append(_Size(record.prompt_chars, record.input_tokens))
    for target, own in sizes.items():
        if cut := [size for size in own if size.looks_cut]:
            longest = max(cut)
            text = f"{target} reported {longest.tokens:,} prompt tokens for a prompt of {longest.chars:,} characters."
            evidence = f"The count is too low in {len(cut):,} of {plural(len(own), 'request')}. {CUT_TO_THE_WINDOW}"
            numbers = figures(target=target, count=len(cut), n=len(own))
            yield Finding("cut_prompt", text, evidence, "warn", figures=numbers)


def _ran_out_while_thinking(record: Record) -> bool:
    return "capped" in record.flags and record.first_token_kind == "reasoning" and record.first_answer_ns is None


def unanswered(data: Dataset) -> Iterator[Finding]:
    """Our own cap can fail a model, which is no fault of the model's."""
    for group in data.groups:
        count = sum(_ran_out_while_thinking(record) for record in group.counted)
        if not count:
            continue
        text = f"{group.name} ran out of tokens while thinking in {count:,} of {len(group.counted):,} requests"
        if group.budget.metric in ("first_answer", "first_sentence"):
            text += ", which count as misses"
        evidence = "The run's own cap on a reply's length stopped it before it answered."
        numbers = figures_of(group, count=count, n=len(group.counted))
        yield Finding("unanswered", f"{text}.", evidence, "warn", advice="Raise --max-tokens.", figures=numbers)


def _competed(data: Dataset) -> bool:
    """Whether two real models on this machine were asked at the same time."""
    simulated = {group.target for group in data.groups if "simulated" in group.flags}
    for part in data.parts:
        real = [target for target in part.info.targets if not (target.simulated or target.label in simulated)]
        real = [target for target in real if not (target.original or part.info.settings.tapped)]
        local = [target for target in real if is_loopback(urlsplit(target.url).hostname or "")]
        if len(local) > 1 and not part.info.settings.serial:
            return True
    return False


def _hit_cache_despite_marker(record: Record) -> bool:
    if record.turn not in (None, 1):  # a history is meant to be cached
        return False
    if record.cache != "bust" or record.cached_tokens is None or record.input_tokens is None:
        return False
    mostly_cached = record.cached_tokens > record.input_tokens / 2
    return mostly_cached and record.input_tokens > SHORT_PROMPT_TOKENS


def _samples(group: Group) -> int:
    return len(group.tally.sample("ttft"))


def _how_to_get_more(data: Dataset, group: Group) -> str:
    if data.taps:
        return "Tap for longer."
    if group.is_original:
        return "Record more of the original, as a rerun can only repeat it."
    if group.has_conversations:
        needed = math.ceil(SAMPLES_FOR_P95 * len(group.conversations) / _samples(group))
        return f"Raise -n to {plural(needed, 'conversation')}."
    return "Raise -n."


def _too_few(data: Dataset) -> Reason | None:
    """For the smallest group that has any."""
    smallest = min(filter(_samples, data.groups), key=_samples, default=None)
    if smallest is None or data.is_search or _samples(smallest) >= SAMPLES_FOR_P95:
        return None
    fewest = _samples(smallest)
    unit = "turn" if data.has_conversations else "request"
    return Reason(
        f"{plural(fewest, unit)} {'is' if fewest == 1 else 'are'} too few to pin down the slowest 5%",
        evidence=f"About {plural(SAMPLES_FOR_P95, unit)} would do.",
        advice=_how_to_get_more(data, smallest),
    )


def _reasons(data: Dataset) -> Iterator[Reason]:
    counted = [record for group in data.groups for record in group.counted]
    flags = Counter(flag for record in counted for flag in record.flags)

    if data.simulated:
        yield Reason(data.simulated_note)
    if too_few := _too_few(data):
        yield too_few
    if hits := sum(_hit_cache_despite_marker(record) for record in counted):
        yield Reason(f"{plural(hits, 'request')} hit a prompt cache that the run tried to avoid")
    cancelled = sum(record.status == "cancelled" for record in data.records)
    if cancelled and not data.is_search:  # which ends each level that way
        verb = "was" if cancelled == 1 else "were"
        yield Reason(f"{plural(cancelled, 'request')} {verb} cancelled")
    if loaded := flags["model_load"]:
        yield Reason(
            f"{plural(loaded, 'request')} waited for a model to load",
            advice="" if data.taps else "To leave loading out, use --warmup.",
        )
    if estimated := flags["estimated_tokens"]:
        yield Reason(f"token counts are estimates in {plural(estimated, 'request')}")
    if _competed(data):
        yield Reason(
            "targets on this machine may have competed for it",
            advice="To make them take turns, use --serial.",
        )
    if lagged := flags["client_lag"]:
        yield Reason(
            f"this machine fell behind during {plural(lagged, 'request')}",
            advice="Doubtful timings have the client_lag flag.",
        )
    if failed := [record for record in counted if metrics.failed(record)]:
        yield Reason(
            f"{plural(len(failed), 'request')} failed", evidence=commonest_failure(failed), advice=mend_for(failed)
        )


def is_only_simulated(data: Dataset) -> bool:
    """Whether that is the one reason not to quote it."""
    return data.simulated and len(list(_reasons(data))) == 1


def reasons_not_to_quote(data: Dataset) -> Iterator[Finding]:
    reasons = list(_reasons(data))
    if not reasons:
        return
    clauses = listing([reason.clause for reason in reasons], most=len(reasons))
    advice = " ".join(reason.advice for reason in reasons if reason.advice)
    evidence = " ".join(reason.evidence for reason in reasons if reason.evidence)
    yield Finding("caveats", f"Before you quote this: {clauses}.", evidence, "warn", advice=advice)
