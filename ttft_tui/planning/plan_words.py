"""What a run will send, and its cost, in plain sentences."""

from urllib.parse import urlsplit

from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Target
from ttft_tui.core.secrets import scrub
from ttft_tui.core.units import plural, show_cost
from ttft_tui.figures.words import show_span
from ttft_tui.planning.setup import Setup
from ttft_tui.wire.blocks import first_prompt
from ttft_tui.wire.caps import output_cap
from ttft_tui.wire.messages import SYSTEM_ROLES, question, text_of


def place_of(target: Target) -> str:
    if target.simulated:
        return "the simulator, on this machine"
    return "a server on this machine" if target.started_by_us else urlsplit(target.url).netloc


def what_is_sent(setup: Setup) -> str:
    settings = setup.settings
    models = plural(len(setup.endpoints), "model")
    if settings.is_search:
        return f"A search for the capacity of {models}."
    if settings.every_ns:
        return f"A probe to {models} every {show_span(settings.every_ns)}, until you quit."
    forecasts = [setup.forecast(endpoint) for endpoint in setup.endpoints]
    requests = plural(sum(forecast.requests for forecast in forecasts), "request")
    about = "" if all(forecast.is_bound for forecast in forecasts) else "About "
    if settings.has_conversations:
        cases = sum(len(stage.cases) for stage in setup.stages())
        return f"{about}{requests}, in {plural(settings.n * cases, 'conversation')} with each of {models}."
    order = "one at a time" if settings.serial else "side by side"
    return f"{about}{requests} to {models}, {order}."


def sent_to(setup: Setup, endpoint: Endpoint) -> list[str]:
    """Short facts about one target's share."""
    facts = []
    if reasoning := endpoint.target.reasoning_sent:
        facts.append(f"reasoning {reasoning}")
    if setup.settings.is_search:
        return facts
    forecast = setup.forecast(endpoint)
    a_day = " a day" if setup.settings.is_watch else ""
    facts.append(f"{plural(forecast.requests, 'request')}{a_day}")
    if lengths := setup.settings.lengths:
        sizes = " / ".join(f"{length:,}" for length in lengths)
        facts.append(f"prompts of {sizes} tokens")
    elif forecast.requests:
        mean_tokens = round(forecast.input_tokens / forecast.requests)
        facts.append(f"prompts of about {plural(mean_tokens, 'token')}")
    if cap := output_cap(endpoint, setup.settings.max_tokens):
        facts.append(f"replies of up to {cap:,}")
    if forecast.cost_usd is not None:
        facts.append(f"{forecast.at_most} {show_cost(forecast.cost_usd)}{a_day}")
    return facts


def what_it_costs(setup: Setup) -> str:
    return setup.cost_line() or "It costs nothing."


def first_request(setup: Setup) -> tuple[tuple[str, str], ...]:
    """A title and the words of its system prompt and its question. Prompts of a length are not made yet."""
    case = setup.cases[0]
    if case.length and not case.recorded:
        return ()
    prompt = first_prompt(case, setup.targets[0].label, pick=0)
    system = "\n".join(text_of(message) for message in prompt.messages if message.get("role") in SYSTEM_ROLES)
    parts = {"The system prompt": system, "One of the prompts": question(prompt)}
    return tuple((title, scrub(text, setup.secrets)) for title, text in parts.items() if text)
