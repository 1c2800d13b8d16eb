"""What tools add to a turn."""

from collections.abc import Iterator
from itertools import pairwise

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, listing, show_median
from ttft_tui.analysis.group import Group
from ttft_tui.core.record import Record
from ttft_tui.core.units import plural
from ttft_tui.figures.stats import Sample
from ttft_tui.figures.turns import between_ns

FEWEST_STEPS = 3


def _tool_steps(group: Group) -> list[tuple[Record, Record]]:
    """Each step that ran a tool, with the step after it. An unusable call runs none, and nor does a failure."""
    pairs = [pair for turns in group.conversations for turn in turns for pair in pairwise(turn.steps)]
    return [(step, following) for step, following in pairs if step.status == "ok" and not step.unusable]


def tool_steps(data: Dataset) -> Iterator[Finding]:
    added = []
    in_tools = []
    for group in data.whole.groups:
        steps = _tool_steps(group)
        if len(steps) < FEWEST_STEPS:
            continue
        whole = Sample(following.start_ns - step.start_ns for step, following in steps)
        between = Sample(between_ns(list(pair)) for pair in steps)
        added.append(f"{show_median(whole)} for {group.name}")
        in_tools.append(f"{show_median(between)} for {group.name} ({plural(len(steps), 'step')})")
    if added:
        evidence = (
            f"That is the typical time from a request that calls a tool to the next. The tool took {listing(in_tools)}."
        )
        yield Finding("tool_step", f"A tool step adds {listing(added)}.", evidence)
