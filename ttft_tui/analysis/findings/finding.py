"""What a finding is, and the wording that finders share."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ttft_tui.analysis.inference import Estimate
from ttft_tui.core.record import Record
from ttft_tui.core.text import shorten
from ttft_tui.core.units import show_duration


class Finding(NamedTuple):
    """`text` can be quoted alone. Both texts may hold outside names, so show them as plain text."""

    kind: str
    text: str
    evidence: str = ""
    tone: Literal["good", "warn", "bad", "text"] = "text"


def listing(items: Sequence[str], most: int = 6) -> str:
    items = [*items[:most], f"{len(items) - most} more"] if len(items) > most + 1 else list(items)
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def interval(estimate: Estimate, sign: int = 1) -> str:
    if not estimate.bounded:
        return "too few samples for an interval"
    low, high = sorted((sign * estimate.low, sign * estimate.high))
    return f"95% interval {show_duration(low)} to {show_duration(high)}"


def percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%") if abs(share) < 0.1 else f"{share:.0%}"


def commonest_failure(failed: Sequence[Record]) -> str:
    commonest = Counter(record.error or record.status for record in failed).most_common(1)
    return f"Commonest failure: {shorten(commonest[0][0], 200)}" if commonest else ""
