"""What each chart of bars holds. All its bars share one scale, which starts at zero."""

from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.app_time import WORDS, shown_parts
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median_of
from ttft_tui.core.budget import Budget
from ttft_tui.core.text import one_line
from ttft_tui.figures.words import AWAITED, NEARLY_ALL, VERDICTS, show_beside_limit
from ttft_tui.output.scales import Scale
from ttft_tui.output.series import series_name, series_places

# One stall or timeout would flatten every bar, so the scale ends at this many times the longest typical wait.
FURTHEST_REACH = 4
HEADROOM = 1.02


class Bar(NamedTuple):
    """It is solid up to `value`, and thin from there to `reach`. `figures` are printed after it, under the headings.

    `series` picks its colour. `mark` is that of its verdict, in the colour of `tone`.
    """

    label: str
    series: int
    value: float
    reach: float
    figures: tuple[str, ...]
    mark: str = ""
    tone: str = "text"


class Bars(NamedTuple):
    """`names` are what JSON calls a bar's value and its reach."""

    title: str
    headings: tuple[str, ...]
    rows: list[Bar]
    scale: Scale
    budget: int | None = None
    names: tuple[str, ...] = ("typical_ns", "slow_ns")


def meaning_of_parts(bars: Bars, solid: str, thin: str) -> list[str]:
    """A key, with these signs for a bar's two parts. Empty where the bars have only one."""
    if all(row.reach == row.value for row in bars.rows):
        return []
    return [f"{solid} typical: half are sooner", f"{thin} slow: {NEARLY_ALL} are sooner"]


def _wait_bar(group: Group, metric: str, series: int) -> Bar:
    sample = group.tally.sample(metric)
    typical = sample.percentile(0.5)
    slow = sample.percentile(0.95)
    wording = VERDICTS[group.verdict] if group.verdict else None
    return Bar(
        label=one_line(group.name),
        series=series,
        value=median_of(sample),
        reach=median_of(sample) if slow.value is None else slow.value,
        figures=tuple(show_beside_limit(figure, group.budget.limit_ns) for figure in (typical, slow)),
        mark=wording.mark if wording else "",
        tone=wording.tone if wording else "text",
    )


def wait_bars(data: Dataset) -> Bars | None:
    """A bar for each group. Rivals are in the order of their finish, and cases keep their own."""
    budget = data.budget
    groups = [group for group in data.groups if group.tally.sample(budget.metric)]
    if not groups:
        return None
    if not data.varying:
        groups.sort(key=lambda group: median_of(group.tally.sample(budget.metric)))
    places = series_places(data)
    rows = [_wait_bar(group, budget.metric, places[series_name(data, group)]) for group in groups]
    return _on_one_scale(rows, budget)


def compared_bars(before: Dataset, after: Dataset) -> Bars | None:
    """Each target's bar from before is just above its bar from after, in a colour of its own."""
    metric = after.budget.metric
    by_name: dict[str, list[Bar]] = {}
    colors_taken = 0
    for side, data in (("before", before), ("after", after)):
        places = series_places(data)
        for group in data.measured_groups:
            if group.tally.sample(metric):
                bar = _wait_bar(group, metric, colors_taken + places[series_name(data, group)])
                by_name.setdefault(group.name, []).append(bar._replace(label=f"{bar.label}, {side}"))
        colors_taken += len(places)
    rows = [bar for bars in by_name.values() for bar in bars]
    return _on_one_scale(rows, after.budget) if rows else None


def _on_one_scale(rows: list[Bar], budget: Budget) -> Bars:
    furthest_ns = FURTHEST_REACH * max(row.value for row in rows)
    longest_ns = max(row.reach for row in rows)
    limit_ns = budget.limit_ns
    if limit_ns and limit_ns > max(longest_ns, furthest_ns):
        limit_ns = None
    ends = [1, min(longest_ns, furthest_ns)]
    if limit_ns:
        ends.append(limit_ns)
    scale = Scale(0, max(ends) * HEADROOM)
    return Bars(f"Wait for {AWAITED[budget.metric]}", ("typical", "slow"), rows, scale, limit_ns)


def time_bars(data: Dataset) -> Bars | None:
    """Where a tapped application's time went, in the figures that its finding has."""
    parts = shown_parts(data.records)
    whole_ns = sum(part.ns for part in parts)
    if not whole_ns:
        return None
    rows = []
    for place, part in enumerate(parts):
        rows.append(Bar(WORDS[part.part], place, part.ns, part.ns, (part.shown, f"{part.ns / whole_ns:.0%}")))
    return Bars("Where the time went", ("time", "share"), rows, Scale(0, parts[0].ns), names=("time_ns",))
