"""Options that are each valid but do not fit together. Some are refused, and the rest earn a notice."""

from collections.abc import Iterator, Sequence

from ttft_tui.config.schema import Config
from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import as_object
from ttft_tui.core.options import Options, Settings
from ttft_tui.core.plan import Case, Endpoint, Prompt
from ttft_tui.figures.levels import other_level
from ttft_tui.planning.settings import is_from_config
from ttft_tui.wire.protocols import request_body


def check_cost_cap(settings: Settings, endpoints: Sequence[Endpoint]) -> None:
    if settings.max_cost == 0 and any(endpoint.target.price for endpoint in endpoints):
        raise UsageError("--max-cost 0 allows no request to a target with a price. Raise it.")


def check_thinking_budgets(settings: Settings, endpoints: Sequence[Endpoint]) -> None:
    """Anthropic refuses a budget that is not below the cap. One that the user wrote is left to them."""
    for endpoint in endpoints:
        target = endpoint.target
        budget = as_object(endpoint.body.get("thinking")).get("budget_tokens")
        cap = endpoint.body.get("max_tokens", settings.max_tokens)
        fills_the_cap = isinstance(budget, int) and isinstance(cap, int) and cap <= budget
        if target.reasoning_sent and fills_the_cap:
            cause = f"reasoning {target.reasoning_sent} is a budget of {budget:,} tokens, which must be below the cap"
            raise UsageError(f"Target '{target.label}': {cause} of {cap:,}. Raise --max-tokens.")


def check_length_options(options: Options, settings: Settings, config: Config) -> None:
    """A config file may set these for the runs that do have lengths, so only a flag is refused."""
    if settings.lengths:
        return
    for name, value in {"tokenizer": options.tokenizer, "corpus": options.corpus}.items():
        if value and not is_from_config(name, options, config):
            raise UsageError(f"--{name} is for generated prompts. Add --lengths, such as --lengths 30,500,10k.")


def about_target(endpoint: Endpoint) -> Iterator[str]:
    yield from endpoint.notices
    if sentence := other_level(endpoint.target):
        yield sentence


def about_targets(endpoints: Sequence[Endpoint]) -> list[str]:
    """Each notice once, as targets of one provider share its notices."""
    return list(dict.fromkeys(notice for endpoint in endpoints for notice in about_target(endpoint)))


def notices(
    settings: Settings, endpoints: Sequence[Endpoint], cases: Sequence[Case], system: str | None
) -> Iterator[str]:
    yield from about_targets(endpoints)
    of_one_mode = [case for case in cases if case.cache == settings.cache[0]]
    prompts = [prompt for case in of_one_mode for prompt in _prompts_in(case)]
    yield from lost_in_translation(endpoints, prompts)

    requests = settings.n * len(of_one_mode)
    streams = max(settings.concurrency, default=1)
    if requests < streams:
        yield f"-n {settings.n} is too few to fill {streams} streams; raise it."

    has_prefix = system or settings.lengths or any(_has_own_prefix(prompt) for prompt in prompts)
    if "prefix" in settings.cache and not has_prefix:
        yield "--cache prefix has no prefix to cache. Add --system, or --lengths to make one."


def _prompts_in(case: Case) -> list[Prompt]:
    """A conversation is taken as one prompt that holds it all."""
    return case.prompts or [Prompt(one.messages, one.fields) for one in case.conversations]


def _has_own_prefix(prompt: Prompt) -> bool:
    return bool(prompt.fields.get("tools")) or len(prompt.messages) > 1


def _is_plain_text(prompt: Prompt) -> bool:
    has_fields = prompt.fields or prompt.native
    return not has_fields and all(isinstance(message.get("content"), str) for message in prompt.messages)


def lost_in_translation(endpoints: Sequence[Endpoint], prompts: list[Prompt]) -> Iterator[str]:
    # Every protocol takes plain text, so only the other prompts are tried.
    to_try = [prompt for prompt in prompts if not _is_plain_text(prompt)]
    for endpoint in endpoints:
        fields: set[str] = set()
        content: set[str] = set()
        for prompt in to_try:
            _, names = request_body(endpoint, prompt, 1, "bust")
            own_fields = set(prompt.fields).union(*prompt.native.values())
            fields.update(name for name in names if name in own_fields)
            content.update(name for name in names if name not in own_fields)
        not_sent = f"Not sent to {endpoint.target.label}"
        if fields:
            yield f"{not_sent}, whose protocol lacks them: {', '.join(sorted(fields))}."
        if content:  # the protocol may well have a form of its own for it
            yield f"{not_sent}, as ttft-tui cannot write them in its protocol: {'; '.join(sorted(content))}."
