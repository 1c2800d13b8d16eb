"""Reasons not to quote a run."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import urlsplit

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, commonest_failure, listing
from ttft_tui.analysis.inference import median
from ttft_tui.core.units import plural
from ttft_tui.figures import metrics
from ttft_tui.net.proxy import is_loopback

SAMPLES_FOR_P95 = 72
LENGTH_TOLERANCE = 0.05


def wrong_lengths(data: Dataset) -> Iterator[Finding]:
    told = set()
    for group in data.groups:
        asked = group.key["length"]
        read = median([record.input_tokens for record in group.counted if "estimated_tokens" not in record.flags])
        if (
            asked
            and read
            and abs(read - asked) > max(5, LENGTH_TOLERANCE * asked)
            and (group.target, asked) not in told
        ):
            told.add((group.target, asked))
            cut = "The server may cut prompts to its context window, or use another tokenizer."
            more = "Its chat template may add that much, or it uses another tokenizer."
            text = f"{group.target} reported {read:,.0f} prompt tokens where {asked:,} were asked."
            yield Finding("wrong_length", text, cut if read < asked else more, "warn")


def unanswered(data: Dataset) -> Iterator[Finding]:
    """Our own cap can fail a model, which is no fault of the model's."""
    for group in data.groups:
        capped = [r for r in group.counted if "capped" in r.flags and r.first_token_kind == "reasoning"]
        if count := sum(record.first_answer_ns is None for record in capped):
            misses = ", which count as misses" * (group.budget.metric == "first_answer")
            share = f"{count:,} of {len(group.counted):,} requests"
            text = f"{group.name} ran out of tokens while thinking in {share}{misses}."
            yield Finding("unanswered", text, "For a first answer, raise --max-tokens.", "warn")


def _competed(data: Dataset) -> bool:
    simulated = {group.target for group in data.groups if "simulated" in group.flags}
    for part in data.parts:
        real = [target for target in part.info.targets if not (target.simulated or target.label in simulated)]
        if (
            sum(is_loopback(urlsplit(target.url).hostname or "") for target in real) > 1
            and not part.info.settings.serial
        ):
            return True
    return False


def reasons_not_to_quote(data: Dataset) -> Iterator[Finding]:
    counted = [record for group in data.groups for record in group.counted]
    flags = Counter(flag for record in counted for flag in record.flags)
    failed = [record for record in counted if metrics.failed(record)]
    fewest = min((len(s) for group in data.groups if (s := group.tally.sample("ttft"))), default=SAMPLES_FOR_P95)
    # A chat template's first tokens are always cached, and that distorts nothing.
    hits = sum(r.cache == "bust" and (r.cached_tokens or 0) > (r.input_tokens or 0) / 2 > 25 for r in counted)
    cancelled = sum(record.status == "cancelled" for record in data.records)
    lagged, loaded = plural(flags["client_lag"], "request"), plural(flags["model_load"], "request")
    reasons = [
        (data.simulated, data.simulated_note, ""),
        (
            fewest < SAMPLES_FOR_P95,
            f"a p95 rests on {plural(fewest, 'sample')}",
            f"A p95's interval has an upper end from {SAMPLES_FOR_P95} samples; raise -n.",
        ),
        (hits, f"{plural(hits, 'request')} hit a prompt cache despite the marker", ""),
        (cancelled, f"{plural(cancelled, 'request')} {'was' if cancelled == 1 else 'were'} cancelled", ""),
        (flags["model_load"], f"{loaded} waited for a model to load", "To leave loading out, use --warmup."),
        (
            flags["estimated_tokens"],
            f"token counts are estimates in {plural(flags['estimated_tokens'], 'request')}",
            "",
        ),
        (_competed(data), "targets on this machine may have competed for it", "To make them take turns, use --serial."),
        (
            flags["client_lag"],
            f"this machine fell behind during {lagged}",
            "Doubtful timings have the client_lag flag.",
        ),
        (
            failed,
            f"{plural(len(failed), 'request')} failed",
            commonest_failure(failed),
        ),
    ]
    if found := [(reason, advice) for applies, reason, advice in reasons if applies]:
        text = f"Before you quote this: {listing([reason for reason, _ in found], 10)}."
        yield Finding("caveats", text, " ".join(advice for _, advice in found if advice), "warn")
