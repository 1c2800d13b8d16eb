"""What the prompt cache saves."""

from collections.abc import Iterator

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, ends_of, figures_of, interval, percent, shown_median
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median
from ttft_tui.core.units import show_duration
from ttft_tui.figures.spells import Series
from ttft_tui.figures.stats import Sample


def _reported_hits(group: Group) -> str:
    cached = median([record.cached_tokens for record in group.counted])
    if cached is None:
        return ""
    read = median([record.input_tokens for record in group.counted])
    out_of = "" if read is None else f" of {read:,.0f}"
    return f" The server reported {cached:,.0f}{out_of} prompt tokens cached."


def _gain(name: str, group: Group, uncached: Series, cached: Series) -> Finding:
    saving = inference.shift(uncached, cached).reversed()
    usual_ns = max(1, shown_median(Sample(uncached.values)))
    saved_ns = usual_ns - shown_median(Sample(cached.values))
    evidence = (
        f"It typically takes {show_duration(usual_ns - saved_ns)}, against {show_duration(usual_ns)} uncached. "
        f"From {saving.n:,} requests, the saving is {interval(saving)}.{_reported_hits(group)}"
    )
    numbers = figures_of(group, uncached_ns=usual_ns, saved_ns=saved_ns, **ends_of(saving))
    what = "A cached prefix" if group.key["cache"] == "prefix" else "Repeating the whole prompt"
    if saving.low > 0 and saved_ns > 0:
        saves = f"saves {name} {show_duration(saved_ns)} ({percent(saved_ns / usual_ns)})"
        text = f"{what} {saves} of its wait for the first token."
        return Finding("cache", text, evidence, "good", brief=f"{what.lower()} {saves}", figures=numbers)
    if saving.high < 0 and saved_ns < 0:
        text = f"{what} made {name} {show_duration(-saved_ns)} slower to start."
        brief = f"{what.lower()} costs {name} {show_duration(-saved_ns)}"
        return Finding("no_cache", text, evidence, "warn", brief=brief, figures=numbers)
    text = f"{what} makes no clear difference to {name}."
    return Finding("no_cache", text, evidence, brief=f"{what.lower()} saves {name} nothing clear", figures=numbers)


def cache_gains(data: Dataset) -> Iterator[Finding]:
    for groups in data.across("cache"):
        by_mode = {group.key["cache"]: group for group in groups}
        busted = by_mode.pop("bust", None)
        if busted is None:
            continue
        uncached = inference.waits(busted.counted, "ttft")
        for group in by_mode.values():
            cached = inference.waits(group.counted, "ttft")
            if len(uncached.values) and len(cached.values):
                yield _gain(data.name_without(group, "cache"), group, uncached, cached)
