"""Findings: plain sentences with their evidence. Each finder stays silent when the data cannot tell."""

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import (
    app_time,
    breakdown,
    cache,
    cache_breaks,
    caveats,
    choice,
    concurrency,
    episodes,
    fallback,
    gateway,
    growth,
    history_cache,
    levels,
    odd_finishes,
    originals,
    prompt_length,
    ranking,
    search_answer,
    shortfalls,
    stalls,
    tool_steps,
    unusable,
    verdicts,
)
from ttft_tui.analysis.findings.finding import Finding

# In the order that a report tells them.
FINDERS = (
    search_answer.search_answers,
    search_answer.lost_workers,
    shortfalls.fell_short,
    episodes.episodes,
    app_time.where_the_time_went,
    cache_breaks.why_the_cache_missed,
    originals.against_originals,
    choice.choices,
    verdicts.verdicts,
    unusable.unusable_replies,
    caveats.unanswered,
    odd_finishes.odd_finishes,
    levels.other_levels,
    ranking.quickest,
    verdicts.causes,
    growth.growth_by_turn,
    history_cache.history_caching,
    tool_steps.tool_steps,
    gateway.hops,
    gateway.buffering,
    cache.cache_gains,
    prompt_length.lengths,
    breakdown.parts_of_the_wait,
    concurrency.capacity,
    concurrency.late_starts,
    stalls.outliers,
    fallback.fallbacks,
    caveats.wrong_lengths,
    caveats.cut_prompts,
    caveats.reasons_not_to_quote,
)


# A search overloads its target on purpose. Of what that does to each level, its answer says all that matters.
OF_A_SEARCH = (
    search_answer.search_answers,
    search_answer.lost_workers,
    shortfalls.fell_short,
    unusable.unusable_replies,
    caveats.unanswered,
    levels.other_levels,
    gateway.buffering,
    caveats.wrong_lengths,
    caveats.cut_prompts,
    caveats.reasons_not_to_quote,
)


def findings(data: Dataset) -> list[Finding]:
    finders = OF_A_SEARCH if data.is_search else FINDERS
    return [finding for finder in finders for finding in finder(data)]
