"""Findings: plain sentences with their evidence. Each finder stays silent when the data cannot tell."""

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import breakdown, budget, caveats, differences, load, stalls
from ttft_tui.analysis.findings.finding import Finding

FINDERS = (
    budget.verdicts,
    differences.quickest,
    budget.causes,
    differences.hops,
    differences.buffering,
    differences.cache_gains,
    breakdown.lengths,
    breakdown.parts_of_the_wait,
    load.capacity,
    load.late_starts,
    stalls.outliers,
    stalls.fallbacks,
    caveats.wrong_lengths,
    caveats.reasons_not_to_quote,
)


def findings(data: Dataset) -> list[Finding]:
    return [finding for finder in FINDERS for finding in finder(data)]
