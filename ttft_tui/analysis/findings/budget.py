"""Is it good enough, and if not, which part of the reply is to blame?"""

from collections.abc import Iterator

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, listing
from ttft_tui.analysis.inference import median
from ttft_tui.core.units import SECOND, show_cost, show_duration, show_round_duration
from ttft_tui.figures import metrics, stats
from ttft_tui.figures.words import VERDICTS, show_budget

NOTICEABLE_NS = SECOND // 2


def _batch(group: Group) -> Finding | None:
    total, rate = group.tally.sample("total"), tables.tokens_per_s(group)
    if not total:
        return None
    pace = f" at {rate:,.0f} tokens a second" if rate else ""
    cost = f", for {show_cost(1000 * group.cost_usd / len(group.records))} per 1,000" if group.cost_usd else ""
    evidence = f"Median of {len(total):,}; p95 {show_duration(*total.percentile(0.95))}. Batch work has no verdict."
    return Finding(
        "batch", f"{group.name} finishes a request in {show_duration(*total.percentile(0.5))}{pace}{cost}.", evidence
    )


def _short_name(group: Group, groups: list[Group]) -> str:
    """Just the target, where all its cases got the same verdict."""
    alike = all(other.tally.verdict == group.tally.verdict for other in groups if other.target == group.target)
    return group.target if alike else group.name


def verdicts(data: Dataset) -> Iterator[Finding]:
    yield from filter(None, (_batch(group) for group in data.groups if group.budget.limit_ns is None))
    judged = [group for group in data.groups if group.tally.verdict]
    for budget in dict.fromkeys(group.budget for group in judged):
        mine = [group for group in judged if group.budget == budget]
        clauses = []
        for verdict, (_, verb, _, _) in VERDICTS.items():
            if named := list(dict.fromkeys(_short_name(g, mine) for g in mine if g.tally.verdict == verdict)):
                one = verb + ("es" if verb.endswith("s") else "s")
                clauses.append(f"{listing(named, 4)} {one if len(named) == 1 else verb}")
        scores = [f"{group.name} {group.tally.score[0]}/{group.tally.score[1]}" for group in mine]
        found = {group.tally.verdict for group in mine}
        unsure = " A pass is sure after 59 requests with no miss." * ("likely_pass" in found)
        yield Finding(
            "budget",
            f"Against the budget ({show_budget(budget, long=True)}), {'; '.join(clauses)}.",
            (f"Within budget: {listing(scores)}." * (len(mine) <= 7) + unsure).strip(),
            "bad" if "fail" in found else "warn" if "likely_fail" in found else "good",
        )


def _cause(group: Group) -> Iterator[Finding]:
    limit = group.budget.limit_ns
    first = group.tally.sample("ttft")
    if limit is None or not first:
        return
    allowed = show_round_duration(limit)
    in_time = sum(value <= limit for value in first.values)
    if stats.verdict(in_time, len(first)) == "fail":
        hidden = median([r.reasoning_tokens if "hidden_reasoning" in r.flags else 0 for r in group.counted])
        figures = f"p50 {show_duration(*first.percentile(0.5))}, p95 {show_duration(*first.percentile(0.95))}"
        evidence = f"{len(first) - in_time:,} of {len(first):,} first tokens took over {allowed}."
        if hidden:
            yield Finding(
                "long_thinking",
                f"{group.name} thinks before it streams anything: {figures}.",
                f"{evidence} A median of {hidden:,.0f} reasoning tokens went unseen; try --reasoning low.",
                "warn",
            )
        else:
            yield Finding("slow_start", f"{group.name} is slow to start: {figures}.", evidence, "warn")

    thinkers = [r for r in group.counted if r.first_token_kind == "reasoning" and r.status == "ok"]
    thinking = median([(r.first_answer_ns or r.last_token_ns or 0) - (r.first_token_ns or 0) for r in thinkers]) or 0
    late = sum((r.first_token_ns or 0) <= limit < (r.first_answer_ns or limit + 1) for r in thinkers)
    if late > len(first) / 2 and thinking >= min(NOTICEABLE_NS, limit / 2):
        yield Finding(
            "long_thinking",
            f"{group.name} starts in time but then thinks for {show_duration(thinking)} before it answers.",
            f"In {late:,} of {len(first):,} requests the first token came within {allowed} and the answer did not.",
            "warn",
        )

    stalls = [r.reader_wait_ns - (r.first_answer_ns or 0) for r in group.counted if r.reader_wait_ns is not None]
    if (stall := median(stalls) or 0) >= NOTICEABLE_NS:
        rate, reading = tables.tokens_per_s(group) or 0, SECOND // metrics.READER_NS_PER_TOKEN
        yield Finding(
            "slow_stream",
            f"{group.name} is slow to stream: once it has begun, a reader waits {show_duration(stall)} more.",
            f"Median of {len(stalls):,} replies at {rate:,.1f} tokens a second, for someone who reads {reading}.",
            "warn",
        )


def causes(data: Dataset) -> Iterator[Finding]:
    """Once per target and cause, for its worst case."""
    told = set()
    for group in sorted(data.groups, key=lambda group: -(group.tally.sample("ttft").percentile(0.5).value or 0)):
        for finding in _cause(group):
            if (key := (group.key["recording"], group.target, finding.kind)) not in told:
                told.add(key)
                yield finding
