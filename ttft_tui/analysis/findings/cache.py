"""What the prompt cache saves."""

from collections.abc import Iterator

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, interval, percent
from ttft_tui.analysis.inference import median
from ttft_tui.core.units import show_duration


def cache_gains(data: Dataset) -> Iterator[Finding]:
    for groups in data.across("cache"):
        fresh = next((inference.waits(g.counted, "ttft") for g in groups if g.key["cache"] == "bust"), [])
        for group in groups:
            cached = inference.waits(group.counted, "ttft")
            if group.key["cache"] == "bust" or not (fresh and cached):
                continue
            change, before = inference.shift(fresh, cached), median(fresh) or 1
            hits, read = (
                median([getattr(r, name) for r in group.counted]) for name in ("cached_tokens", "input_tokens")
            )
            served = (
                "" if hits is None else f" The server reported {hits:,.0f} of {read or 0:,.0f} prompt tokens cached."
            )
            medians = f"Median {show_duration(median(cached))} against {show_duration(before)} uncached"
            evidence = f"{medians}, from {change.n:,} requests. The saving: {interval(change, -1)}.{served}"
            what = "A cached prefix" if group.key["cache"] == "prefix" else "Repeating the whole prompt"
            name = data.name_without(group, "cache")
            if change.high < 0:
                saved = f"{show_duration(-change.value)} ({percent(min(1, -change.value / before))})"
                yield Finding(
                    "cache", f"{what} saves {name} {saved} of its wait for the first token.", evidence, "good"
                )
            elif change.low > 0:
                yield Finding(
                    "no_cache", f"{what} made {name} {show_duration(change.value)} slower to start.", evidence, "warn"
                )
            else:
                yield Finding("no_cache", f"{what} makes no clear difference to {name}.", evidence)
