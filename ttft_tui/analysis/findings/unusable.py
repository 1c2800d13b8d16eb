"""Replies that came, and were of no use."""

from collections import Counter
from collections.abc import Iterator

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, figures_of
from ttft_tui.core.units import plural


def unusable_replies(data: Dataset) -> Iterator[Finding]:
    for group in data.whole.groups:
        reasons = Counter(record.unusable for record in group.counted if record.unusable)
        if not reasons:
            continue
        commonest, times = reasons.most_common(1)[0]
        text = f"{group.name} was unusable in {reasons.total():,} of {plural(len(group.counted), group.unit)}"
        if group.budget.limit_ns is not None:
            text += ", and each counts as a miss"
        numbers = figures_of(group, count=reasons.total(), n=len(group.counted))
        yield Finding("unusable", f"{text}.", f"In {times:,} of them, {commonest}.", "bad", figures=numbers)
