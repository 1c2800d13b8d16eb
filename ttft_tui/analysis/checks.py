"""The checks that turn a run into an exit code."""

from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import gateway
from ttft_tui.analysis.findings.finding import interval
from ttft_tui.analysis.inference import Estimate
from ttft_tui.core.units import show_duration, show_round_duration
from ttft_tui.figures.stats import ALPHA


class Outcome(NamedTuple):
    passed: bool
    text: str


def budget(data: Dataset) -> list[Outcome]:
    """Only a sure failure fails, so that noise does not break a build."""
    failing = [group for group in data.groups if group.tally.verdict == "fail"]
    failures = ["{}: only {}/{} requests kept the budget.".format(group.name, *group.tally.score) for group in failing]
    return [Outcome(False, text) for text in failures] or [Outcome(True, "No target surely misses the budget.")]


def _against_limit(name: str, added: Estimate | None, most_ns: int) -> Outcome:
    limit = show_round_duration(most_ns)
    if added and added.high < most_ns:
        return Outcome(True, f"{name} is shown to add under {limit} ({interval(added)}).")
    if added and added.low >= most_ns:
        return Outcome(
            False, f"{name} adds {show_duration(added.value)}, over the limit of {limit} ({interval(added)})."
        )
    how = "no round had both tokens" if not added else interval(added) if added.bounded else "it takes six rounds"
    return Outcome(False, f"{name} is not shown to add under {limit} ({how}). More rounds may settle it: raise -n.")


def overhead(data: Dataset, most_ns: int) -> list[Outcome]:
    """Only a sure pass passes: the whole interval must lie below the limit."""
    outcomes = [Outcome(False, finding.text) for finding in gateway.buffering(data)]
    for group, base, added in gateway.overheads(data):
        failures = [(one.tally.failed, len(one.tally)) for one in (base, group)]
        if inference.more_often(failures[0], failures[1], ALPHA):
            text = "{}: {}/{} requests failed, against {}/{} direct.".format(group.name, *failures[1], *failures[0])
            outcomes.append(Outcome(False, text))
        outcomes.append(_against_limit(group.name, added, most_ns))
    return outcomes or [Outcome(False, "There was nothing to set against the baseline.")]
