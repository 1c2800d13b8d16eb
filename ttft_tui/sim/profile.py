"""How a simulated model behaves, and the demos made of them."""

import math
import random
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from ttft_tui.core import limits
from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.units import MS, SECOND, parse_duration

# A normal distribution's p90 lies this many standard deviations above its median.
Z_OF_P90 = 1.2816
STALL_FACTOR = 30
# `prefill` is the wait for this many prompt tokens.
PREFILL_TOKENS = 1000
# What each `reasoning_effort` does to the time that a model thinks.
EFFORTS = {"none": 0, "low": 0.5, "medium": 1, "high": 2}
# A reply is scripted whole before it starts, so it must fit in memory.
MOST_REPLY_TOKENS = 1_000_000
# The lowest and highest value of each setting that is not a duration.
SHARE = (0, 1)
RANGES = {
    **dict.fromkeys(("fail", "stall", "cache", "calls", "fumble"), SHARE),
    "tps": (1, 10_000),
    **dict.fromkeys(("slots", "readers", "limit"), (1, 10_000)),
    "throughput": (1, 10**6),
    "memory": (1, 10**9),
    "context": (1, limits.PROMPT_TOKENS),
}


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
    calls: float = 0
    fumble: float = 0
    context: float = 0
    readers: float = 0
    throughput: float = 0
    memory: float = 0
    limit: float = 0

    @property
    def spread(self) -> float:
        """The standard deviation of the logarithm of the wait."""
        if not self.p90 or not self.ttft:
            return 0
        return math.log(self.p90 / self.ttft) / Z_OF_P90

    def with_effort(self, effort: str) -> "Profile":
        return replace(self, think=round(self.think * EFFORTS.get(effort, 1)))

    def draw_wait(self, chance: random.Random, uncached_tokens: float) -> float:
        """Log-normal about the median, as real waits nearly are, with a rare stall."""
        wait_ns = self.ttft * chance.lognormvariate(0, self.spread)
        wait_ns += self.prefill * uncached_tokens / PREFILL_TOKENS
        if chance.random() < self.stall:
            wait_ns *= STALL_FACTOR
        return wait_ns


class Demo(NamedTuple):
    models: dict[str, str]
    n: int = 20
    budget: str = "chat"
    conversations: str | None = None
    searches: bool = False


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
    "conversation": Demo(
        {
            "elephant": "ttft=320ms,p90=400ms,prefill=100ms,cache=95%,tps=70",
            "goldfish": "ttft=150ms,p90=190ms,prefill=210ms,tps=70",
            "butterfingers": "ttft=150ms,p90=200ms,prefill=50ms,cache=95%,tps=120,fumble=40%",
        },
        n=4,
        budget="speech",
        conversations="voice",
    ),
    "capacity": Demo({"workhorse": "ttft=120ms,p90=170ms,tps=110,slots=16"}, searches=True),
}
NAMED = {name: spec for demo in DEMOS.values() for name, spec in demo.models.items()}


def parse(model: str) -> Profile:
    """A demo's model by name, or settings such as `ttft=300ms,total=20s`."""
    if "=" not in model:
        model = NAMED[choose("simulated model", model, NAMED)]
    known = [field.name for field in fields(Profile)]
    values: dict[str, Any] = {}
    for setting in model.split(","):
        if not setting:
            continue
        name, _, text = setting.partition("=")
        name = choose("sim: setting", name.strip(), known)
        values[name] = _parse_value(name, text.strip())
    profile = Profile(**values)
    _check(profile)
    return profile


def _parse_value(name: str, text: str) -> float:
    if name not in RANGES:
        return parse_duration(text, f"sim:{name}")
    low, high = RANGES[name]
    value = _parse_number(text)
    if value is None or not low <= value <= high:
        raise UsageError(f"sim:{name} must be a number from {low} to {high:,}, not '{text}'.")
    return value


def _parse_number(text: str) -> float | None:
    try:
        if text.endswith("%"):
            return float(text.removesuffix("%")) / 100
        return float(text)
    except ValueError:
        return None


def _check(profile: Profile) -> None:
    if profile.p90 and profile.p90 < profile.ttft:
        raise UsageError("sim:p90 is below ttft, which is the median. Raise it.")
    if profile.total and profile.total < profile.ttft + profile.think:
        raise UsageError("sim:total is less than ttft and think together. Raise it.")
    reply_tokens = profile.tps * max(profile.total, profile.think) / SECOND
    if reply_tokens > MOST_REPLY_TOKENS:
        raise UsageError("sim: that reply would be over a million tokens. Lower tps or total.")
