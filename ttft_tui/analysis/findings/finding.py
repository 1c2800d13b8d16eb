"""What a finding is, and the wording that finders share."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ttft_tui.analysis.dataset import moment
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import Estimate, Proportion, median_of
from ttft_tui.core.record import Record
from ttft_tui.core.text import shorten
from ttft_tui.core.units import plural, show_duration
from ttft_tui.figures.stats import Sample
from ttft_tui.figures.words import as_shown

Tone = Literal["good", "warn", "bad", "text"]
Figures = tuple[tuple[str, float | str | None], ...]

# A server's error may be a whole page.
QUOTED_ERROR_CHARS = 200


class Finding(NamedTuple):
    """`text` can be quoted alone. Both texts may hold outside names, so show them as plain text.

    `advice` names flags or keys, so only the terminal shows it. `figures` are the numbers of its texts, for JSON.

    The rest are for an answer. `brief` is the finding as a clause, to stand in a list with those of other targets.
    `scope` is a sentence on what the finding holds for, and `evidence` starts with it. A ranking is `about` the race
    that has the group of this name.
    """

    kind: str
    text: str
    evidence: str = ""
    tone: Tone = "text"
    brief: str = ""
    scope: str = ""
    about: str = ""
    advice: str = ""
    figures: Figures = ()


def figures(**named: float | str | None) -> Figures:
    """A name ends in its unit. A duration is given as `name_ns`, and JSON has it as `name_ms`."""
    return tuple(named.items())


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


def shown_median(sample: Sample) -> int:
    """The median as it is printed, for working out a difference or a share that is printed beside it."""
    return as_shown(median_of(sample))


def show_p95(sample: Sample) -> str:
    return _show_percentile(sample, 0.95)


def show_moment(unix_ns: int) -> str:
    return f"{moment(unix_ns):%Y-%m-%d %H:%M:%S} UTC"


def within_budget(group: Group) -> Proportion:
    met, judged = group.tally.score
    return Proportion(times=met, out_of=judged)


def how_often_it_misses(group: Group) -> str:
    """Words to follow "misses the budget". A verdict counts requests, so it may not be what the p95 suggests."""
    met, judged = group.tally.score
    return f"in {judged - met:,} of {plural(judged, group.unit)}, where 1 in 20 is allowed"


def commonest_failure(failed: Sequence[Record]) -> str:
    if not failed:
        return ""
    causes = Counter(record.error or record.status for record in failed)
    commonest, _ = causes.most_common(1)[0]
    return f"Commonest failure: {shorten(commonest, QUOTED_ERROR_CHARS)}"
