"""Is it good enough, and if not, which part of the reply is to blame?"""

from collections.abc import Iterator

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import (
    Finding,
    Tone,
    figures,
    figures_of,
    listing,
    show_median,
    show_p95,
    within_budget,
)
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median, median_of
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import SECOND, show_cost, show_duration, show_round_duration
from ttft_tui.figures import stats
from ttft_tui.figures.catalog import READER_NS_PER_TOKEN
from ttft_tui.figures.stats import Sample
from ttft_tui.figures.words import NEARLY_ALL, VERDICTS, explain_budget, show_per_s

# People notice a pause from about here.
NOTICEABLE_NS = SECOND // 2
# More than these would bury the sentence, and the table has them all.
MOST_NAMED = 4
MOST_SCORES = 7


def _batch(group: Group) -> Finding | None:
    total = group.tally.sample("total")
    if not total:
        return None
    text = f"{group.name} finishes a request in {show_median(total)}"
    if rate := tables.tokens_per_s(group):
        text += f" at {rate:,.0f} tokens a second"
    if (done := group.flow.requests_per_s) and (tokens := group.flow.output_tokens_per_s):
        text += f", and gets through {show_per_s(done)} {group.unit}s and {show_per_s(tokens)} tokens a second in all"
    if group.cost_usd:
        text += f", for {show_cost(1000 * group.cost_usd / len(group.records))} per 1,000"
    evidence = f"That is typical of {len(total):,}, and {NEARLY_ALL} take at most {show_p95(total)}."
    numbers = figures_of(group, typical_ns=median_of(total), tokens_per_s=rate, n=len(total))
    return Finding("batch", f"{text}.", f"{evidence} Batch work has no verdict.", figures=numbers)


def _short_name(group: Group, groups: list[Group]) -> str:
    """Just the target, where all its cases got the same verdict."""
    alike = all(other.verdict == group.verdict for other in groups if other.target == group.target)
    return group.target if alike else group.name


def _predicate(verdict: str, subjects: int) -> str:
    word = VERDICTS[verdict].word
    if verdict == "inconclusive":
        return f"is {word}" if subjects == 1 else f"are {word}"
    if subjects > 1:
        return word
    return f"{word}es" if word.endswith("s") else f"{word}s"


def _clauses(groups: list[Group]) -> Iterator[str]:
    """One for each verdict, such as "a and b pass"."""
    for verdict in VERDICTS:
        with_verdict = [group for group in groups if group.verdict == verdict]
        names = list(dict.fromkeys(_short_name(group, groups) for group in with_verdict))
        if names:
            yield f"{listing(names, MOST_NAMED)} {_predicate(verdict, len(names))}"


def tone_of_verdicts(groups: list[Group]) -> Tone:
    """That of the worst verdict."""
    given = {group.verdict for group in groups}
    if "fail" in given:
        return "bad"
    if given & {"likely_fail", "inconclusive"}:
        return "warn"
    return "good"


def _against_budget(budget: Budget, groups: list[Group]) -> Finding:
    evidence = []
    scores = [f"{group.name} {within_budget(group)}" for group in groups if group.tally.verdict]
    if 0 < len(scores) <= MOST_SCORES:
        evidence.append(f"Within budget: {listing(scores)}.")
    if any(group.verdict == "likely_pass" and not group.shortfalls for group in groups):
        evidence.append(f"A sure pass takes at least 59 {groups[0].unit}s, and more if any misses.")
    text = f"Against the budget ({explain_budget(budget)}), {'; '.join(_clauses(groups))}."
    numbers = figures(metric=budget.metric, limit_ns=budget.limit_ns)
    return Finding("budget", text, " ".join(evidence), tone_of_verdicts(groups), figures=numbers)


def verdicts(data: Dataset) -> Iterator[Finding]:
    batches = [group for group in data.groups if group.budget.limit_ns is None]
    for group in batches:
        if finding := _batch(group):
            yield finding
    judged: dict[Budget, list[Group]] = {}
    for group in data.groups:
        if group.verdict:
            judged.setdefault(group.budget, []).append(group)
    for budget, groups in judged.items():
        yield _against_budget(budget, groups)


def _slow_start(group: Group, limit_ns: int) -> Finding | None:
    first_tokens = group.tally.sample("ttft")
    count = len(first_tokens)
    in_time = sum(value <= limit_ns for value in first_tokens.values)
    if stats.verdict(in_time, count) != "fail":
        return None
    waits = f"typically {show_median(first_tokens)}, and {show_p95(first_tokens)} or more for 1 in 20"
    evidence = f"{count - in_time:,} of {count:,} first tokens took over {show_round_duration(limit_ns)}."
    hidden = median([record.reasoning_tokens if "hidden_reasoning" in record.flags else 0 for record in group.counted])
    numbers = figures_of(group, typical_ns=median_of(first_tokens), count=count - in_time, n=count)
    if not hidden:
        return Finding("slow_start", f"{group.name} is slow to start: {waits}.", evidence, "warn", figures=numbers)
    text = f"{group.name} thinks before it streams anything: {waits}."
    evidence += f" It typically thinks for {hidden:,.0f} tokens that it does not show."
    return Finding("hidden_thinking", text, evidence, "warn", advice="Try --reasoning low.", figures=numbers)


def _long_thinking(group: Group, limit_ns: int) -> Finding | None:
    thinking_times = []
    late = 0
    for record in group.counted:
        if record.status != "ok" or record.first_token_kind != "reasoning":
            continue
        began = record.first_token_ns
        ended = record.first_answer_ns or record.last_token_ns
        if began is None or ended is None:
            continue
        thinking_times.append(ended - began)
        answered_in_time = record.first_answer_ns is not None and record.first_answer_ns <= limit_ns
        if began <= limit_ns and not answered_in_time:
            late += 1

    count = len(group.tally.sample("ttft"))
    if late <= count / 2:
        return None
    thinking = median_of(Sample(thinking_times))
    if thinking < min(NOTICEABLE_NS, limit_ns / 2):
        return None
    allowed = show_round_duration(limit_ns)
    text = f"{group.name} starts in time but then thinks for {show_duration(thinking)} before it answers."
    evidence = f"In {late:,} of {count:,} requests the first token came within {allowed} and the answer did not."
    numbers = figures_of(group, thinking_ns=thinking, count=late, n=count)
    return Finding("long_thinking", text, evidence, "warn", figures=numbers)


def _slow_stream(group: Group) -> Finding | None:
    waits_once_begun = [
        record.reader_wait_ns - record.first_answer_ns
        for record in group.counted
        if record.reader_wait_ns is not None and record.first_answer_ns is not None
    ]
    usual = median(waits_once_begun)
    if usual is None or usual < NOTICEABLE_NS:
        return None
    rate = tables.tokens_per_s(group)
    pace = "" if rate is None else f" at {rate:,.1f} tokens a second"
    reading_rate = SECOND // READER_NS_PER_TOKEN
    text = f"{group.name} is slow to stream: once it has begun, a reader waits {show_duration(usual)} more."
    reader = f"someone who reads {reading_rate}" if pace else f"someone who reads {reading_rate} tokens a second"
    evidence = f"That is typical of {len(waits_once_begun):,} replies{pace}, for {reader}."
    numbers = figures_of(group, reader_wait_ns=usual, tokens_per_s=rate)
    return Finding("slow_stream", text, evidence, "warn", figures=numbers)


def _causes_in(group: Group) -> list[Finding]:
    limit_ns = group.budget.limit_ns
    if limit_ns is None:
        return []
    found = [_slow_start(group, limit_ns), _long_thinking(group, limit_ns), _slow_stream(group)]
    return [finding for finding in found if finding]


def causes(data: Dataset) -> Iterator[Finding]:
    """Once per target and cause, for its worst case."""
    timed = [group for group in data.groups if group.tally.sample("ttft")]
    slowest_first = sorted(timed, key=lambda group: median_of(group.tally.sample("ttft")), reverse=True)
    told = set()
    for group in slowest_first:
        for finding in _causes_in(group):
            key = (group.key["recording"], group.target, finding.kind)
            if key not in told:
                told.add(key)
                yield finding
