"""What a finding is, and the wording that finders share."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ttft_tui.analysis.dataset import moment
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import Estimate, Proportion
from ttft_tui.core.record import Record
from ttft_tui.core.text import shorten
from ttft_tui.core.units import show_duration
from ttft_tui.figures.stats import Sample

Tone = Literal["good", "warn", "bad", "text"]

# A server's error may be a whole page.
QUOTED_ERROR_CHARS = 200


class Finding(NamedTuple):
    """`text` can be quoted alone. Both texts may hold outside names, so show them as plain text."""

    kind: str
    text: str
    evidence: str = ""
    tone: Tone = "text"


def listing(items: Sequence[str], most: int = 6) -> str:
    """As in "a, b and 5 more". One item over `most` is still named, as "1 more" would be no shorter."""
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most} more"]
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def interval(estimate: Estimate) -> str:
    if not estimate.bounded:
        return "too few samples for an interval"
    return f"95% interval {show_duration(estimate.low)} to {show_duration(estimate.high)}"


def percent(share: float) -> str:
    """About two significant digits: 2.5%, 3%, 59%."""
    if abs(share) < 0.1:
        return f"{share:.1%}".replace(".0%", "%")
    return f"{share:.0%}"


def _show_percentile(sample: Sample, share: float) -> str:
    figure = sample.percentile(share)
    return show_duration(figure.value, figure.at_least)


def show_median(sample: Sample) -> str:
    return _show_percentile(sample, 0.5)


def show_p95(sample: Sample) -> str:
    return _show_percentile(sample, 0.95)


def show_moment(unix_ns: int) -> str:
    return f"{moment(unix_ns):%Y-%m-%d %H:%M:%S} UTC"


def within_budget(group: Group) -> Proportion:
    met, judged = group.tally.score
    return Proportion(times=met, out_of=judged)


def commonest_failure(failed: Sequence[Record]) -> str:
    if not failed:
        return ""
    causes = Counter(record.error or record.status for record in failed)
    commonest, _ = causes.most_common(1)[0]
    return f"Commonest failure: {shorten(commonest, QUOTED_ERROR_CHARS)}"
