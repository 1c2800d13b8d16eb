"""Reasons not to quote a run."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import urlsplit

from ttft_tui import metrics
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, listing
from ttft_tui.analysis.inference import median
from ttft_tui.core.text import shorten
from ttft_tui.core.units import plural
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


def _competed(data: Dataset) -> bool:
    for part in data.parts:
        real = [target for target in part.info.targets if not target.simulated]
        local = sum(is_loopback(urlsplit(target.url).hostname or "") for target in real)
        if local > 1 and not part.info.settings.serial and not data.simulated:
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
    unanswered = sum(
        "capped" in r.flags and r.first_token_kind == "reasoning" and not r.first_answer_ns for r in counted
    )
    commonest = Counter(record.error or record.status for record in failed).most_common(1)
    reasons = [
        (data.simulated, "the data is simulated", ""),
        (
            failed,
            f"{plural(len(failed), 'request')} failed",
            f"Commonest failure: {shorten(commonest[0][0], 200)}" if failed else "",
        ),
        (
            fewest < SAMPLES_FOR_P95,
            f"a p95 rests on {plural(fewest, 'sample')}",
            f"It takes {SAMPLES_FOR_P95} samples to bound a p95; raise -n.",
        ),
        (hits, f"{hits:,} hit a prompt cache despite their marker", ""),
        (cancelled, f"{cancelled:,} {'was' if cancelled == 1 else 'were'} cancelled", ""),
        (unanswered, f"{unanswered:,} ran out of tokens while thinking", "For a first answer, raise --max-tokens."),
        (flags["model_load"], f"{flags['model_load']:,} waited for a model to load", "Use --warmup."),
        (flags["estimated_tokens"], f"token counts are estimates in {flags['estimated_tokens']:,}", ""),
        (_competed(data), "targets on this machine competed for it", "Use --serial."),
        (
            flags["client_lag"],
            f"this machine fell behind during {flags['client_lag']:,}",
            "Those have the client_lag flag.",
        ),
    ]
    if found := [(reason, advice) for applies, reason, advice in reasons if applies]:
        text = f"Before you quote this: {listing([reason for reason, _ in found], 10)}."
        yield Finding("caveats", text, " ".join(advice for _, advice in found if advice), "warn")
