"""Findings: plain sentences with their evidence. Each finder stays silent when the data cannot tell."""

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import (
    breakdown,
    budget,
    cache,
    caveats,
    episodes,
    fallback,
    gateway,
    lengths,
    load,
    ranking,
    stalls,
)
from ttft_tui.analysis.findings.finding import Finding

FINDERS = (
    episodes.episodes,
    budget.verdicts,
    caveats.unanswered,
    ranking.quickest,
    budget.causes,
    gateway.hops,
    gateway.buffering,
    cache.cache_gains,
    lengths.lengths,
    breakdown.parts_of_the_wait,
    load.capacity,
    load.late_starts,
    stalls.outliers,
    fallback.fallbacks,
    caveats.wrong_lengths,
    caveats.reasons_not_to_quote,
)


def findings(data: Dataset) -> list[Finding]:
    return [finding for finder in FINDERS for finding in finder(data)]
