"""The checks that turn a run into an exit code."""

from typing import Literal, NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.comparison import Comparison
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import gateway, shortfalls
from ttft_tui.analysis.findings.finding import Tone, interval, listing, within_budget
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import Estimate, Proportion
from ttft_tui.core.units import show_duration, show_round_duration
from ttft_tui.figures.stats import ALPHA
from ttft_tui.figures.words import METRICS


class Outcome(NamedTuple):
    """`advice` names flags, so only the terminal shows it."""

    passed: bool
    text: str
    advice: str = ""


CheckName = Literal["budget", "max_overhead", "compare"]
TITLES: dict[CheckName, str] = {"budget": "budget", "max_overhead": "overhead", "compare": "slowdown"}


class Check(NamedTuple):
    name: CheckName
    outcomes: list[Outcome]

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.outcomes)

    @property
    def tone(self) -> Tone:
        return "good" if self.passed else "bad"

    @property
    def verdict(self) -> str:
        return f"The {TITLES[self.name]} check {'passed' if self.passed else 'failed'}."

    @property
    def text(self) -> str:
        """Why it came out so."""
        return " ".join(outcome.text for outcome in self.outcomes if outcome.passed == self.passed)


def _fell_short(data: Dataset) -> list[Outcome]:
    return [Outcome(passed=False, text=finding.text, advice=finding.advice) for finding in shortfalls.fell_short(data)]


def _why_it_fails(group: Group) -> str | None:
    if group.verdict == "fail":
        return f"{group.name}: only {within_budget(group)} {group.unit}s kept the budget."
    could_be_judged = group.budget.limit_ns is not None and bool(group.counted)
    _, judged = group.tally.score
    if could_be_judged and group.verdict is None and not judged:
        return f"{group.name}: no request has a time for the {METRICS[group.budget.metric]}."
    return None


def budget(data: Dataset) -> list[Outcome]:
    """Noise does not break a build, so a miss must be sure. A run that fell short or shows nothing fails too."""
    failures = _fell_short(data)
    for group in data.measured_groups:
        if text := _why_it_fails(group):
            failures.append(Outcome(passed=False, text=text))
    if failures:
        return failures
    if not any(group.counted for group in data.measured_groups):
        return [Outcome(passed=False, text="There is no measured request to judge.")]
    return [Outcome(passed=True, text=_how_it_passes(data.measured_groups))]


def _how_it_passes(groups: list[Group]) -> str:
    if all(group.budget.limit_ns is None for group in groups):
        return "The run was completed. Its budget has no limit, so no wait was judged."
    doubtful = [f"{group.name} ({within_budget(group)})" for group in groups if group.tally.verdict == "likely_fail"]
    if not doubtful:
        return "No target surely misses the budget."
    return f"No target surely misses the budget, but {listing(doubtful)} likely would in a longer run."


def _why_unsettled(added: Estimate | None) -> str:
    if added is None:
        return "no round had both tokens"
    if not added.bounded:
        return "it takes six rounds"
    return interval(added)


def _against_limit(name: str, added: Estimate | None, most_ns: int) -> Outcome:
    limit = show_round_duration(most_ns)
    if added is not None and added.high < most_ns:
        return Outcome(passed=True, text=f"{name} is shown to add under {limit} ({interval(added)}).")
    if added is not None and added.low >= most_ns:
        text = f"{name} adds {show_duration(added.value)}, over the limit of {limit} ({interval(added)})."
        return Outcome(passed=False, text=text)
    text = f"{name} is not shown to add under {limit} ({_why_unsettled(added)}). More rounds may settle it."
    return Outcome(passed=False, text=text, advice="Raise -n.")


def _failures(group: Group) -> Proportion:
    return Proportion(times=group.tally.failed, out_of=len(group.tally))


def overhead(data: Dataset, most_ns: int) -> list[Outcome]:
    """Only a sure pass passes: the whole interval must lie below the limit."""
    outcomes = _fell_short(data)
    outcomes += [Outcome(passed=False, text=finding.text) for finding in gateway.buffering(data)]
    for hop in gateway.overheads(data):
        direct = _failures(hop.base)
        through = _failures(hop.group)
        if inference.more_often(direct, through, ALPHA):
            text = f"{hop.group.name}: {through} requests failed, against {direct} direct."
            outcomes.append(Outcome(passed=False, text=text))
        outcomes.append(_against_limit(hop.group.name, hop.added, most_ns))
    return outcomes or [Outcome(passed=False, text="There was nothing to set against the baseline.")]


def slowdown(comparison: Comparison) -> list[Outcome]:
    if comparison.worse:
        return [Outcome(passed=False, text=text) for text in comparison.worse]
    text = "Nothing is clearly over 10% slower."
    if comparison.unchecked:
        text += f" But this could not check {listing(comparison.unchecked)}."
    return [Outcome(passed=True, text=text)]
