"""How a simulated model behaves, and the demos made of them."""

import math
import random
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.units import MS, SECOND, parse_duration

Z_OF_P90 = 1.2816
SHARES = ("fail", "stall", "cache")
NUMBERS = ("tps", "slots")


@dataclass(frozen=True)
class Profile:
    """Durations are nanoseconds. docs/simulator.md describes each field."""

    ttft: int = 500 * MS
    p90: int = 0
    total: int = 0
    think: int = 0
    prefill: int = 0
    tps: float = 50
    slots: float = 0
    cache: float = 0
    fail: float = 0
    stall: float = 0

    def draw_wait(self, chance: random.Random, uncached_tokens: float) -> float:
        """Log-normal about the median, as real waits nearly are, with a rare stall of 30 times that."""
        spread = math.log(self.p90 / self.ttft) / Z_OF_P90 if self.p90 and self.ttft else 0
        wait = self.ttft * chance.lognormvariate(0, spread) + self.prefill * uncached_tokens / 1000
        return wait * 30 if chance.random() < self.stall else wait


class Demo(NamedTuple):
    models: dict[str, str]
    n: int = 20
    budget: str = "chat"


DEMOS = {
    # The median, p90 and slope of six hosted models in smukherjee1do/ttft-audit, September 2026.
    "audit": Demo(
        {
            "wren": "ttft=930ms,p90=1580ms,prefill=320ms,tps=46",
            "heron": "ttft=880ms,p90=1540ms,prefill=130ms,tps=64,think=900ms",
            "kestrel": "ttft=900ms,p90=1500ms,prefill=75ms,tps=52,think=1300ms",
            "albatross": "ttft=1430ms,p90=3520ms,prefill=85ms,tps=34",
            "swift": "ttft=900ms,p90=1720ms,prefill=75ms,tps=95,think=500ms",
            "plover": "ttft=980ms,p90=1770ms,prefill=110ms,tps=56",
        },
        budget="support",
    ),
    "opening": Demo({"quick-start": "ttft=300ms,total=20s", "quick-finish": "ttft=3s,total=12s"}, n=3),
    "reasoning": Demo(
        {
            "ponderer": "ttft=350ms,p90=500ms,think=7s,tps=60",
            "blurter": "ttft=550ms,p90=700ms,tps=45",
        },
        n=10,
        budget="voice",
    ),
}
NAMED = {name: spec for demo in DEMOS.values() for name, spec in demo.models.items()}


def parse(model: str) -> Profile:
    """A demo's model by name, or settings such as `ttft=300ms,total=20s`."""
    if "=" not in model:
        model = NAMED[choose("simulated model", model, NAMED)]
    values: dict[str, Any] = {}
    for part in filter(None, model.split(",")):
        name, _, text = (piece.strip() for piece in part.partition("="))
        choose("sim: setting", name, (field.name for field in fields(Profile)))
        values[name] = _number(name, text) if name in SHARES + NUMBERS else parse_duration(text, f"sim:{name}")
    profile = Profile(**values)
    if profile.p90 and profile.p90 < profile.ttft:
        raise UsageError("sim:p90 is below ttft, which is the median. Raise it.")
    if profile.total and profile.total < profile.ttft + profile.think:
        raise UsageError("sim:total is less than ttft and think together. Raise it.")
    if profile.tps * max(profile.total, profile.think) / SECOND > 1e6:
        raise UsageError("sim: that reply would be over a million tokens. Lower tps or total.")
    return profile


def _number(name: str, text: str) -> float:
    low, high = (0, 1) if name in SHARES else (1, 10_000)
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise UsageError(f"sim:{name} must be a number from {low} to {high:,}, not '{text}'.")
    return value
