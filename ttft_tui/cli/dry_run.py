"""`--dry-run`: the plan, printed."""

import json

from ttft_tui.cli import terminal
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_cost
from ttft_tui.figures.words import show_budget
from ttft_tui.planning.setup import Setup


def print_plan(setup: Setup) -> None:
    for notice in setup.notices:
        terminal.say(notice)
    settings, cases = setup.settings, sum(len(stage.cases) for stage in setup.stages())
    forecasts = [setup.forecast(endpoint) for endpoint in setup.endpoints]
    order = "one target at a time" if settings.serial else "all targets together"
    lines = [
        f"{plural(sum(f.requests for f in forecasts), 'request')}: {settings.n:,} per target for "
        f"{plural(cases, 'case')}, {order}. Budget {show_budget(settings.budget, long=True)}."
    ]
    for endpoint, forecast in zip(setup.endpoints, forecasts, strict=True):
        target = endpoint.target
        ours = target.started_by_us
        cost = f"at most {show_cost(forecast.cost_usd)}" if target.price else "price unknown"
        rows = {
            "to": "a server that ttft-tui starts"
            if ours
            else target.url + f" through {target.proxy}" * bool(target.proxy),
            "key": target.key_env or "none",
            "headers": ", ".join(target.headers),
            "body": json.dumps(target.body) if target.body else "",
            "sends": plural(forecast.requests, "request") + f", {target.warmup} to warm up" * bool(target.warmup),
            "tokens": f"about {forecast.input_tokens:,} in, at most {forecast.output_tokens:,} out",
            "cost": "none" if (target.simulated or endpoint.local) and not target.price else cost,
        }
        lines += ["", one_line(target.label) + " (simulated)" * target.simulated]
        lines += [f"  {name:8}{one_line(value)}" for name, value in rows.items() if value]
    print(*lines, "", one_line(f"{setup.cost_line() or ''} Nothing was sent."), sep="\n")
