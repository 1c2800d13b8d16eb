"""The most that a run can cost, worked out before anything is sent."""

from collections.abc import Sequence
from dataclasses import dataclass

from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Case, Endpoint, Stage
from ttft_tui.core.record import Target
from ttft_tui.core.text import estimate_tokens
from ttft_tui.core.units import show_cost
from ttft_tui.figures import metrics
from ttft_tui.planning.lengths import CALIBRATION_PROBES
from ttft_tui.wire.messages import fresh_marker, marked, whole_text

# A prompt file can be huge, and this many give its mean size well enough.
MOST_PROMPTS_SAMPLED = 500


@dataclass
class Forecast:
    """The most that one target can cost: every reply runs to the cap."""

    requests: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


def _tokens_per_prompt(case: Case, n: int) -> float:
    if case.length:
        return case.length
    sampled = case.prompts[: min(n, MOST_PROMPTS_SAMPLED)]
    sizes = [estimate_tokens(whole_text(marked(prompt, case.cache, fresh_marker()))) for prompt in sampled]
    return sum(sizes) / len(sizes)


def _warm_ups(target: Target, stage: Stage, first_stage: bool) -> int:
    """A target warms up once, and that also primes the first stage's cache."""
    if first_stage and target.warmup:
        return target.warmup
    return 1 if stage.prime else 0


def for_target(target: Target, settings: Settings, stages: Sequence[Stage]) -> Forecast:
    requests = 0
    tokens = 0.0
    for stage_index, stage in enumerate(stages):
        for case_index, case in enumerate(stage.cases):
            count = settings.n
            if case_index == 0:
                count += _warm_ups(target, stage, first_stage=stage_index == 0)
            requests += count
            tokens += count * _tokens_per_prompt(case, settings.n)
    if not target.tokenizer:
        tokens += CALIBRATION_PROBES * sum(settings.lengths)
    input_tokens = round(tokens)
    output_tokens = requests * settings.max_tokens
    cost_usd = metrics.cost(target.price, input_tokens, output_tokens) if target.price else None
    return Forecast(requests=requests, input_tokens=input_tokens, output_tokens=output_tokens, cost_usd=cost_usd)


def cost_line(endpoints: Sequence[Endpoint], settings: Settings, stages: Sequence[Stage]) -> str | None:
    costs = []
    unpriced = []
    for endpoint in endpoints:
        target = endpoint.target
        free = endpoint.local or target.simulated
        cost_usd = for_target(target, settings, stages).cost_usd if target.price else None
        if cost_usd is not None:
            costs.append(cost_usd)
        elif not free:
            unpriced.append(target.label)
    sentences = []
    if costs:
        period = " a day" if settings.is_watch else ""
        cap = show_cost(settings.max_cost)
        sentences.append(f"This costs at most {show_cost(sum(costs))}{period}, and stops at {cap}{period}.")
    if unpriced:
        sentences.append(f"No price is known for {', '.join(unpriced)}, so --max-cost leaves that out.")
    return " ".join(sentences) or None
