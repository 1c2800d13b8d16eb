"""Replies that count as whole, though they ended for a reason that we do not know to be good."""

from collections import Counter
from collections.abc import Iterator

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, figures_of, listing


def odd_finishes(data: Dataset) -> Iterator[Finding]:
    for group in data.groups:
        odd = [record for record in group.counted if "odd_finish" in record.flags]
        if not odd:
            continue
        reasons = Counter(record.finish_reason for record in odd if record.finish_reason)
        named = listing([f"'{reason}'" for reason, _ in reasons.most_common()]) if reasons else "an unusual reason"
        text = f"{group.name} ended {len(odd):,} of {len(group.counted):,} replies with {named}."
        numbers = figures_of(group, count=len(odd), n=len(group.counted))
        yield Finding("odd_finish", text, "They count as whole, but may have been cut short.", "warn", figures=numbers)
