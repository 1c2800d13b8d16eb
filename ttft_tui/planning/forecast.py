"""The most that a run can cost, worked out before anything is sent."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Case, Endpoint, Stage
from ttft_tui.core.record import Target
from ttft_tui.core.tariff import Tariff
from ttft_tui.core.units import show_cost
from ttft_tui.planning.lengths import probes_by_length
from ttft_tui.wire.caps import output_cap
from ttft_tui.wire.messages import estimated_tokens, fresh_marker, marked

# A prompt file can be huge, and this many, spread over it, give its sizes well enough.
MOST_PROMPTS_SAMPLED = 500
# How many times our count a prompt may be charged as. Code and figures take far more tokens than prose of their size.
ESTIMATE_MARGIN = 1.5
LENGTH_MARGIN = 1.02


@dataclass
class Forecast:
    """The most that one target can cost: every reply runs to the cap. With no cap, the last two are None."""

    requests: int
    input_tokens: int
    output_tokens: int | None
    cost_usd: float | None


class _Batch(NamedTuple):
    """Requests whose prompts have one size."""

    requests: float
    tokens: int
    margin: float = LENGTH_MARGIN

    def most_cost(self, tariff: Tariff, cap: int) -> float:
        return self.requests * tariff.most(math.ceil(self.tokens * self.margin), cap)


def _batches_of(case: Case, n: int, requests: int) -> list[_Batch]:
    if case.length:
        return [_Batch(requests, case.length)]
    sent = case.prompts[:n]
    sampled = sent[:: math.ceil(len(sent) / MOST_PROMPTS_SAMPLED)]
    sizes = [estimated_tokens(marked(prompt, case.cache, fresh_marker())) for prompt in sampled]
    return [_Batch(requests / len(sizes), size, ESTIMATE_MARGIN) for size in sizes]


def _warm_ups(target: Target, stage: Stage, first_stage: bool) -> int:
    """A target warms up once, and that also primes the first stage's cache."""
    if first_stage and target.warmup:
        return target.warmup
    return 1 if stage.prime else 0


def _recorded(target: Target, settings: Settings, stages: Sequence[Stage]) -> Iterator[_Batch]:
    for stage_index, stage in enumerate(stages):
        for case_index, case in enumerate(stage.cases):
            requests = settings.n
            if case_index == 0:
                requests += _warm_ups(target, stage, first_stage=stage_index == 0)
            yield from _batches_of(case, settings.n, requests)


def _probes(target: Target, settings: Settings) -> list[_Batch]:
    if target.tokenizer:
        return []
    return [_Batch(probes, length) for length, probes in probes_by_length(settings.lengths).items()]


def for_target(endpoint: Endpoint, settings: Settings, stages: Sequence[Stage]) -> Forecast:
    recorded = list(_recorded(endpoint.target, settings, stages))
    paid = recorded + _probes(endpoint.target, settings)
    forecast = Forecast(
        requests=round(sum(batch.requests for batch in recorded)),
        input_tokens=round(sum(batch.requests * batch.tokens for batch in paid)),
        output_tokens=None,
        cost_usd=None,
    )
    cap = output_cap(endpoint, settings.max_tokens)
    if cap is not None:
        forecast.output_tokens = cap * round(sum(batch.requests for batch in paid))
        if endpoint.tariff:
            forecast.cost_usd = sum(batch.most_cost(endpoint.tariff, cap) for batch in paid)
    return forecast


def cost_line(endpoints: Sequence[Endpoint], settings: Settings, stages: Sequence[Stage]) -> str | None:
    costs = []
    uncapped = []
    unpriced = []
    for endpoint in endpoints:
        label = endpoint.target.label
        if endpoint.tariff:
            cost_usd = for_target(endpoint, settings, stages).cost_usd
            if cost_usd is None:
                uncapped.append(label)
            else:
                costs.append(cost_usd)
        elif not (endpoint.local or endpoint.target.simulated):
            unpriced.append(label)

    period = " a day" if settings.is_watch else ""
    stops = f"stops at {show_cost(settings.max_cost)}{period}"
    sentences = []
    if uncapped:
        sentences.append(f"Replies from {', '.join(uncapped)} have no cap, so the cost is unknown. This {stops}.")
    elif costs:
        sentences.append(f"This costs at most {show_cost(sum(costs))}{period}, and {stops}.")
    if unpriced:
        sentences.append(f"No price is known for {', '.join(unpriced)}, so --max-cost leaves that out.")
    return " ".join(sentences) or None
