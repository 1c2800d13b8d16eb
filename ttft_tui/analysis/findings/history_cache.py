"""Whether a conversation's history was cached, by the server's own counts, and what the misses cost."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, figures, figures_of, interval, listing
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import Proportion, median_of
from ttft_tui.core.record import Price, Record
from ttft_tui.core.tariff import cost
from ttft_tui.core.units import show_cost, show_duration
from ttft_tui.figures.stats import Sample

# Hosted providers cache no shorter prompt, so reading one again is no miss.
LEAST_CACHED_TOKENS = 1024
# Any cache loses the odd entry.
MOST_MISSES = 0.1
FEWEST_REQUESTS = 3


class _Reuse(NamedTuple):
    """A request that starts with the whole of the one before it."""

    history_tokens: int
    cached_tokens: int

    @property
    def is_hit(self) -> bool:
        return self.cached_tokens >= self.history_tokens / 2

    @property
    def lost_tokens(self) -> int:
        return self.history_tokens - self.cached_tokens


def _requests(group: Group) -> list[list[Record]]:
    """Each conversation's, in order."""
    return [[step for turn in turns for step in turn.steps] for turns in group.conversations]


def _reuses(group: Group) -> list[_Reuse]:
    """Those that tell something: every hit, and a miss where there was enough to cache."""
    found = []
    for requests in _requests(group):
        for earlier, later in pairwise(requests):
            if earlier.input_tokens and later.cached_tokens is not None:
                found.append(_Reuse(earlier.input_tokens, later.cached_tokens))
    return [reuse for reuse in found if reuse.is_hit or reuse.history_tokens >= LEAST_CACHED_TOKENS]


def _uncached_tokens(record: Record) -> int | None:
    if record.input_tokens is None or record.cached_tokens is None:
        return None
    return record.input_tokens - record.cached_tokens


def _wasted_usd(misses: list[_Reuse], price: Price | None) -> float:
    if price is None:
        return 0
    lost = sum(miss.lost_tokens for miss in misses)
    return cost(price, lost, 0) - cost(price, lost, 0, cached=lost)


def _missed(group: Group, misses: list[_Reuse], out_of: int, price: Price | None) -> Finding:
    lost_tokens = median_of(Sample(miss.lost_tokens for miss in misses))
    text = f"{group.name} read its history afresh in {len(misses):,} of {out_of:,} requests"
    evidence = f"A miss read about {lost_tokens:,.0f} tokens again, by the server's counts"
    points = [[(_uncached_tokens(one), one.first_token_ns) for one in requests] for requests in _requests(group)]
    per_token = inference.slope_within(points)
    delay = None
    if group.is_under_load:
        evidence += ". Under load, the time that took cannot be told from time in a queue"
    elif per_token and per_token.low > 0:
        delay = per_token.times(lost_tokens)
        text += f", which cost about {show_duration(delay.value)} each time"
        evidence += f". The time is from how its wait grows with uncached tokens, and is {interval(delay)}"
    else:
        evidence += ". The run cannot tell how long that took"
    if wasted_usd := _wasted_usd(misses, price):
        evidence += f". Hits would have saved about {show_cost(wasted_usd)}"
    delay_ns = delay.value if delay else None
    numbers = figures_of(group, count=len(misses), n=out_of, lost_tokens=lost_tokens, delay_ns=delay_ns)
    return Finding("history_missed", f"{text}.", f"{evidence}.", "warn", figures=numbers)


def history_caching(data: Dataset) -> Iterator[Finding]:
    cached: dict[str, Proportion] = {}
    for group in data.whole.groups:
        reuses = _reuses(group)
        if len(reuses) < FEWEST_REQUESTS:
            continue
        misses = [reuse for reuse in reuses if not reuse.is_hit]
        if len(misses) > MOST_MISSES * len(reuses):
            target = data.targets.get(group.target)
            yield _missed(group, misses, len(reuses), target.price if target else None)
        else:
            cached[group.name] = Proportion(len(reuses) - len(misses), len(reuses))
    if cached:
        hits = listing([f"{name} {share}" for name, share in cached.items()])
        text = f"The history was cached for {listing(list(cached))}."
        shares = cached.values()
        numbers = figures(count=sum(share.times for share in shares), n=sum(share.out_of for share in shares))
        yield Finding(
            "history_cached", text, f"Requests that found most of it cached: {hits}.", "good", figures=numbers
        )
