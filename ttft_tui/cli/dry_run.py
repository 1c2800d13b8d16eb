"""`--dry-run`: the plan, printed."""

import json

from ttft_tui.cli import terminal
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Target
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_cost
from ttft_tui.figures.words import show_budget
from ttft_tui.planning.forecast import Forecast
from ttft_tui.planning.setup import Setup


def print_plan(setup: Setup) -> None:
    for notice in setup.notices:
        terminal.say(notice)
    if setup.settings.is_search:
        _print_search(setup)
        return
    forecasts = [setup.forecast(endpoint) for endpoint in setup.endpoints]
    print(_overview(setup, forecasts))
    for endpoint, forecast in zip(setup.endpoints, forecasts, strict=True):
        print()
        _print_target(endpoint, forecast)
    print()
    print(one_line(f"{setup.cost_line() or ''} Nothing was sent."))


def _print_search(setup: Setup) -> None:
    settings = setup.settings
    workers = "each worker of the cluster" if setup.options.cluster else plural(settings.workers, "worker")
    print(f"A search for capacity, from {workers}. Budget {show_budget(settings.budget, long=True)}.")
    for target in setup.targets:
        print(one_line(f"{target.label}: to {_destination(target)}, with key {target.key_origin}."))
    print(one_line(f"{setup.cost_line()} Nothing was sent."))


def _overview(setup: Setup, forecasts: list[Forecast]) -> str:
    settings = setup.settings
    cases = [case for stage in setup.stages() for case in stage.cases]
    requests = plural(sum(forecast.requests for forecast in forecasts), "request")
    if not all(forecast.is_bound for forecast in forecasts):
        requests = f"About {requests}"
    each = f"{settings.n:,} per target for {plural(len(cases), 'case')}"
    if settings.has_conversations:
        conversations = plural(settings.n * len(cases), "conversation")
        turns = plural(sum(case.rounds(range(settings.n)) for case in cases), "turn")
        each = f"{conversations} per target, with {turns} in all and {settings.history} history"
    order = "one target at a time" if settings.serial else "all targets together"
    return f"{requests}: {each}, {order}. Budget {show_budget(settings.budget, long=True)}."


def _print_target(endpoint: Endpoint, forecast: Forecast) -> None:
    target = endpoint.target
    heading = one_line(target.label)
    if target.simulated:
        heading += " (simulated)"
    sends = plural(forecast.requests, "request")
    if not forecast.is_bound:
        sends = f"about {sends}, as each tool call takes one more"
    if target.warmup:
        sends += f", {target.warmup} to warm up"
    rows = {
        "to": _destination(target),
        "key": target.key_origin,
        "headers": ", ".join(target.headers),
        "body": json.dumps(target.body) if target.body else "",
        "sends": sends,
        "tokens": f"about {forecast.input_tokens:,} in, {_output(forecast)}",
        "cost": _cost(endpoint, forecast),
    }
    print(heading)
    for name, value in rows.items():
        if value:
            print(f"  {name:8}{one_line(value)}")


def _destination(target: Target) -> str:
    if target.started_by_us:
        return "a server that ttft-tui starts"
    if target.proxy:
        return f"{target.url} through {target.proxy}"
    return target.url


def _output(forecast: Forecast) -> str:
    if forecast.output_tokens is None:
        return "any number out"
    return f"{forecast.at_most} {forecast.output_tokens:,} out"


def _cost(endpoint: Endpoint, forecast: Forecast) -> str:
    if forecast.cost_usd is not None:
        return f"{forecast.at_most} {show_cost(forecast.cost_usd)}"
    if endpoint.tariff:
        return "unknown, as its replies have no cap"
    if endpoint.target.simulated or endpoint.local:
        return "none"
    return "price unknown"
