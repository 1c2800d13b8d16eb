"""The most that a run can cost, worked out before anything is sent."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Case, Endpoint, Prompt, Stage
from ttft_tui.core.record import Target
from ttft_tui.core.tariff import Tariff
from ttft_tui.core.units import plural, show_cost
from ttft_tui.planning import growth
from ttft_tui.planning.lengths import probes_by_length
from ttft_tui.wire.blocks import SETTINGS, first_prompt, in_ranges, prompt_of
from ttft_tui.wire.caps import cap_in, output_cap
from ttft_tui.wire.messages import estimated_tokens, fresh_marker, marked
from ttft_tui.wire.protocols import request_body

T = TypeVar("T")

# A prompt file can be huge, and this many, spread over it, give its sizes well enough.
MOST_PROMPTS_SAMPLED = 500
# How many times our count a prompt may be charged as. Code and figures take far more tokens than prose of their size.
ESTIMATE_MARGIN = 1.5
LENGTH_MARGIN = 1.02


@dataclass
class Forecast:
    """The most that one target can cost: every reply runs to the cap. With no cap, output and cost are None.

    Unless it `is_bound`, the model chooses how many requests its turns take, and these are for the file's own steps.
    """

    requests: int
    input_tokens: int
    output_tokens: int | None
    cost_usd: float | None
    is_bound: bool = True

    @property
    def at_most(self) -> str:
        return "at most" if self.is_bound else "up to about"


class _Batch(NamedTuple):
    """Requests whose prompts have one size. With earlier replies at the cap, each has `extra_tokens` more."""

    requests: float
    tokens: int
    margin: float = LENGTH_MARGIN
    extra_tokens: int = 0
    own_cap: int | None = None

    def most_cost(self, tariff: Tariff, cap: int) -> float:
        most_tokens = math.ceil(self.tokens * self.margin) + self.extra_tokens
        return self.requests * tariff.most(most_tokens, self.own_cap or cap)


def _sampled(sent: list[T]) -> list[T]:
    stride = math.ceil(len(sent) / MOST_PROMPTS_SAMPLED)
    return sent[::stride]


def _times_sent(place: int, kinds: int, n: int) -> int:
    """How often the item at this place comes up, when n picks go round so many kinds."""
    return len(range(place, n, kinds))


def _of_prompts(case: Case, prompts: list[Prompt], requests: int) -> list[_Batch]:
    if case.length:
        return [_Batch(requests, case.length)]
    sizes = [estimated_tokens(marked(prompt, case.cache, fresh_marker())) for prompt in _sampled(prompts)]
    return [_Batch(requests / len(sizes), size, ESTIMATE_MARGIN) for size in sizes]


def _of_conversations(case: Case, settings: Settings, cap: int | None) -> Iterator[_Batch]:
    """No cache is counted on, so each request pays for all its history."""
    kinds = len(case.conversations)
    places = list(range(min(kinds, settings.n)))
    sampled = _sampled(places)
    for place in sampled:
        times = _times_sent(place, kinds, settings.n) * len(places) / len(sampled)
        for size in growth.sizes(case.conversations[place], settings.history == "live", cap):
            yield _Batch(times, size.tokens, ESTIMATE_MARGIN, size.extra_tokens)


def _of_rerun(endpoint: Endpoint, case: Case, settings: Settings, warm_ups: int) -> Iterator[_Batch]:
    """Each request may have a cap of its own."""
    kinds = len(case.recorded)
    warm_up = case.recorded_at(-1).turns[0][0]
    sent = [(warm_up, warm_ups)]
    for place, recorded in enumerate(case.recorded[: settings.n]):
        times = _times_sent(place, kinds, settings.n)
        sent += [(step, times) for turn in recorded.turns for step in turn]

    sizes = {number: estimated_tokens(prompt_of([block])) for number, block in case.blocks.items()}
    caps: dict[int, int | None] = {}
    for number, block in case.blocks.items():
        kind, _ = block
        if kind == SETTINGS:
            body, _ = request_body(endpoint, prompt_of([block]), settings.max_tokens, case.cache)
            caps[number] = cap_in(body)
    for step, times in sent:
        numbers = list(in_ranges(step.blocks))
        own_cap = next((caps[number] for number in numbers if number in caps), None)
        tokens = sum(sizes[number] for number in numbers)
        yield _Batch(times, tokens, ESTIMATE_MARGIN, own_cap=own_cap)


def _warm_ups(target: Target, stage: Stage, first_stage: bool) -> int:
    """A target warms up once, and that also primes the first stage's cache."""
    if first_stage and target.warmup:
        return target.warmup
    return 1 if stage.prime else 0


def _recorded(endpoint: Endpoint, settings: Settings, stages: Sequence[Stage], cap: int | None) -> Iterator[_Batch]:
    target = endpoint.target
    for stage_index, stage in enumerate(stages):
        stage_warm_ups = _warm_ups(target, stage, first_stage=stage_index == 0)
        for case_index, case in enumerate(stage.cases):
            warm_ups = stage_warm_ups if case_index == 0 else 0
            if case.recorded:
                yield from _of_rerun(endpoint, case, settings, warm_ups)
            elif case.conversations:
                yield from _of_prompts(case, [first_prompt(case, target.label, pick=-1)], warm_ups)
                yield from _of_conversations(case, settings, cap)
            else:
                yield from _of_prompts(case, case.prompts[: settings.n], settings.n + warm_ups)


def _has_known_steps(settings: Settings, stages: Sequence[Stage]) -> bool:
    """A model that is offered tools, and is answered when it calls them, chooses how many requests it takes."""
    conversations = [one for stage in stages for case in stage.cases for one in case.conversations[: settings.n]]
    return settings.history != "live" or not any(one.fields.get("tools") for one in conversations)


def _probes(target: Target, settings: Settings) -> list[_Batch]:
    if target.tokenizer:
        return []
    return [_Batch(probes, length) for length, probes in probes_by_length(settings.lengths).items()]


def for_target(endpoint: Endpoint, settings: Settings, stages: Sequence[Stage]) -> Forecast:
    cap = output_cap(endpoint, settings.max_tokens)
    recorded = list(_recorded(endpoint, settings, stages, cap))
    is_rerun = any(case.recorded for stage in stages for case in stage.cases)
    paid = recorded if is_rerun else recorded + _probes(endpoint.target, settings)
    forecast = Forecast(
        requests=round(sum(batch.requests for batch in recorded)),
        input_tokens=round(sum(batch.requests * batch.tokens for batch in paid)),
        output_tokens=None,
        cost_usd=None,
        is_bound=_has_known_steps(settings, stages),
    )
    if cap is not None:
        forecast.output_tokens = round(sum(batch.requests * (batch.own_cap or cap) for batch in paid))
        if endpoint.tariff:
            forecast.cost_usd = sum(batch.most_cost(endpoint.tariff, cap) for batch in paid)
    return forecast


def _is_free(endpoint: Endpoint) -> bool:
    return endpoint.local or endpoint.target.simulated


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
        elif not _is_free(endpoint):
            unpriced.append(label)

    period = " a day" if settings.is_watch else ""
    stops = f"stops at {show_cost(settings.max_cost)}{period}"
    sentences = []
    if uncapped:
        sentences.append(f"Replies from {', '.join(uncapped)} have no cap, so the cost is unknown. This {stops}.")
    elif costs and not _has_known_steps(settings, stages):
        sentences.append(
            f"This costs up to about {show_cost(sum(costs))}, or more if models call more tools. It {stops}."
        )
    elif costs:
        sentences.append(f"This costs at most {show_cost(sum(costs))}{period}, and {stops}.")
    if unpriced:
        mend = "A target's `price` in the config sets one."
        sentences.append(f"No price is known for {', '.join(unpriced)}, so the cost cap leaves that out. {mend}")
    return " ".join(sentences) or None


def search_line(endpoints: Sequence[Endpoint], settings: Settings) -> str:
    """A search decides as it goes how much it sends, so only its peak and its cap are known."""
    assert settings.up_to is not None, "a search has a peak"
    hosts = dict.fromkeys(
        "a server on this machine" if endpoint.target.started_by_us else urlsplit(endpoint.target.url).netloc
        for endpoint in endpoints
    )
    text = f"This may hold up to {plural(settings.up_to, 'request')} open at once on {' and then '.join(hosts)}."
    if any(endpoint.tariff for endpoint in endpoints):
        return f"{text} It stops at {show_cost(settings.max_cost)}."
    is_free = all(map(_is_free, endpoints))
    return text if is_free else f"{text} No price is known, so the cost cap does not stop it."
