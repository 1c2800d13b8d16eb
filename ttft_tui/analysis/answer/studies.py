"""Answers of runs that ask about one thing: an application's time, a rerun, a hop, the cache or the prompt's length."""

from ttft_tui.analysis.answer.keeping import who_keeps_it
from ttft_tui.analysis.answer.loads import how_far, ladders
from ttft_tui.analysis.answer.statement import Answer, Sentence, compose, gathered, gravest, of_kinds, quoted
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, listing
from ttft_tui.analysis.findings.gateway import overheads
from ttft_tui.analysis.findings.prompt_length import SLOPE_TOKENS


def _gravest_or_budget(data: Dataset, found: list[Finding], kind: str) -> Sentence:
    """A fault that the run was made to find goes before the budget."""
    faults = of_kinds(found, kind)
    return quoted(faults[0]) if faults else who_keeps_it(data.measured_groups, found)


def tap(data: Dataset, found: list[Finding]) -> Answer | None:
    spent = of_kinds(found, "time_spent")
    if not (data.calls and spent):
        return None
    return compose("tap", quoted(spent[0]), _gravest_or_budget(data, found, "cache_break"), view="time_spent")


def rerun(data: Dataset, found: list[Finding]) -> Answer | None:
    against = of_kinds(found, "against_original")
    if not against:
        return None
    first = gathered("Against the original,", against)
    # The original may well be slow, as that is why others are tried. So its verdict does not set the tone.
    of_the_others = who_keeps_it([group for group in data.groups if not group.is_original], found)
    return compose("rerun", first, who_keeps_it(data.groups, found), tone=gravest([first.tone, of_the_others.tone]))


def gateway(data: Dataset, found: list[Finding]) -> Answer | None:
    hops = of_kinds(found, "hop", "no_hop")
    if not hops:
        return None
    bases = listing(list(dict.fromkeys(hop.base.target for hop in overheads(data))))
    first = gathered(f"On top of the first token of {bases},", hops)
    return compose("gateway", first, _gravest_or_budget(data, found, "buffered"))


def cache(data: Dataset, found: list[Finding]) -> Answer | None:
    gains = of_kinds(found, "cache", "no_cache")
    if not gains:
        return None
    first = gathered("Of the wait for the first token,", gains)
    # The uncached case is there to be slow, so its verdict does not set the tone.
    return compose("cache", first, who_keeps_it(data.measured_groups, found), tone=first.tone)


def lengths(data: Dataset, found: list[Finding]) -> Answer | None:
    slopes = of_kinds(found, "length", "no_length")
    if not slopes:
        return None
    first = gathered(f"Every {SLOPE_TOKENS:,} prompt tokens delay the first token by", slopes)
    # The finding on a single slope says where the budget breaks.
    says_where = [finding.kind for finding in slopes] == ["length"]
    second = Sentence() if says_where else how_far(ladders(data, "length"), "length", found)
    # A study is meant to go beyond the budget, so a miss does not set the tone.
    return compose("lengths", first, second, view="length", tone=first.tone)
