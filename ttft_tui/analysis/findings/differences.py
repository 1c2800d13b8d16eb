"""Differences within a run: between targets, across a gateway, and with the prompt cache."""

from collections.abc import Iterator

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, interval, percent
from ttft_tui.analysis.inference import Estimate, median
from ttft_tui.core.units import MS, plural, show_duration
from ttft_tui.stats import ALPHA
from ttft_tui.words import METRICS

MOST_CASES = 3
MOST_FAILED = 0.1
BLOCK_NS = 100 * MS


def _rivals(data: Dataset) -> list[list[Group]]:
    """Rounds pair up only inside one recording."""
    return [groups for groups in data.across("target", "model") if groups[0].key["recording"] is not None]


def quickest(data: Dataset) -> Iterator[Finding]:
    races = [groups for groups in _rivals(data) if not data.baseline_of(groups)]
    for groups in races if len(races) <= MOST_CASES else ():
        metric = groups[0].budget.metric
        medians = {group.name: group.tally.sample(metric).percentile(0.5).value for group in groups}
        # A target that often gives nothing is not quick, however soon the rest of its replies come.
        sound = [g for g in groups if medians[g.name] and g.tally.fell_short <= MOST_FAILED * len(g.tally)]
        ranked = sorted(sound, key=lambda g: medians[g.name] or 0)
        if len(ranked) < 2:
            continue
        # The best two were picked out of all pairs, which a fair test must allow for.
        pairs = len(races) * len(ranked) * (len(ranked) - 1) // 2
        best, second = ranked[:2]
        lead = inference.by_round(best.counted, second.counted, metric, ALPHA / pairs)
        if not (lead and lead.bounded):
            continue
        figures = " against ".join(show_duration(medians[group.name]) for group in (best, second))
        evidence = f"Median {figures}; {interval(lead)} over {plural(lead.n, 'round')}."
        if lead.low > 0:
            text = f"{best.name} is quickest by {METRICS[metric]}, {show_duration(lead.value)} ahead of {second.name}."
            yield Finding("quickest", text, evidence, "good")
        else:
            two = ", the quickest two" * (len(ranked) > 2)
            yield Finding(
                "tie", f"No clear difference in {METRICS[metric]} between {best.name} and {second.name}{two}.", evidence
            )


def overheads(data: Dataset) -> Iterator[tuple[Group, Group, Estimate | None]]:
    """Each target with its baseline, and what it adds to the first token."""
    for groups in _rivals(data):
        if base := data.baseline_of(groups):
            for group in groups:
                if group is not base:
                    yield group, base, inference.by_round(base.counted, group.counted, "ttft")


def hops(data: Dataset) -> Iterator[Finding]:
    for group, base, added in overheads(data):
        if added is None:
            continue
        evidence = f"Median {show_duration(added.value)} over {plural(added.n, 'paired round')}; {interval(added)}."
        if not added.clear:
            yield Finding(
                "no_hop", f"No clear difference in first token between {group.name} and {base.target}.", evidence
            )
        elif added.value > 0:
            share = added.value / (base.tally.sample("ttft").percentile(0.5).value or 1)
            cost = f"{show_duration(added.value)} ({percent(share)})"
            text = f"{group.name} adds {cost} to the first token of {base.target}."
            yield Finding("hop", text, evidence, "warn" if share > 0.1 else "text")
        else:
            yield Finding(
                "hop", f"{group.name} starts {show_duration(-added.value)} sooner than {base.target}.", evidence, "good"
            )


def _gap(group: Group) -> float:
    return group.tally.sample("longest_gap").percentile(0.5).value or 0


def buffering(data: Dataset) -> Iterator[Finding]:
    bases = {id(group): base for group, base, _ in overheads(data)}
    told = set()
    for group in data.groups:
        whole = [record for record in group.counted if record.status == "ok"]
        held = sum(bool({"buffered", "not_streamed"} & set(record.flags)) for record in whole)
        base = bases.get(id(group))
        if not whole or (key := (group.key["recording"], group.target)) in told:
            continue
        if held >= len(whole) / 2:
            text = f"{group.name} is buffered: a reply's tokens arrive together at its end."
            evidence = f"{held:,} of {len(whole):,} replies came all at once."
        elif base and _gap(base) and _gap(group) >= max(BLOCK_NS, 5 * _gap(base)):
            text = f"{group.name} is buffered: it delivers in blocks where {base.target} trickles."
            evidence = (
                f"Its longest pause is typically {show_duration(_gap(group))}, against {show_duration(_gap(base))}."
            )
        else:
            continue
        told.add(key)
        mend = f"Look for gzip or buffering in a gateway; try --header '{group.target}=Accept-Encoding: identity'."
        yield Finding("buffered", text, f"{evidence} {mend}", "bad")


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
