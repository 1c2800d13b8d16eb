"""A run's set-up, turned into a watch."""

import dataclasses

from msgspec import structs

from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import OPTIONS, Options
from ttft_tui.core.units import MS, UNITS, parse_duration
from ttft_tui.planning.setup import Setup

PROBE = Options(prompt="Reply with the one word: ready", timeout="60s", no_text=True)
USUAL_EVERY = "60s"


def inherited(defaults: Options | None) -> Options | None:
    """The user's defaults for a race that also make sense for a probe."""
    if defaults is None:
        return None
    names = [name for name, option in OPTIONS.items() if option.in_watch == "flag_and_config"]
    return Options(**{name: getattr(defaults, name) for name in names})


def parse_every(text: str) -> int:
    every_ns = parse_duration(text, "--every")
    if every_ns < MS:
        raise UsageError("--every must be 1ms or more. Write it like 60s.")
    return every_ns


def as_watch(setup: Setup, every_ns: int, for_ns: int | None = None) -> Setup:
    """Its `n` is the probes of one day at most, which is what its cost is forecast for."""
    forecast_ns = min(for_ns, UNITS["d"]) if for_ns else UNITS["d"]
    probes = max(1, forecast_ns // every_ns)
    return dataclasses.replace(setup, settings=structs.replace(setup.settings, every_ns=every_ns, n=probes))
