"""What a finding is, and the wording that finders share."""

import re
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
# A recorded error ends with our advice, which may name flags.
MEND_WITH_FLAGS = re.compile(r"(?<=[.!?]) (?:(?![.!?] ).)*--[a-z](?:(?![.!?] ).)*$")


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


def figures_of(group: Group, **named: float | str | None) -> Figures:
    """`name` is as the text has it, with the case where there are several."""
    return figures(target=group.target, name=group.name, **named)


def ends_of(estimate: Estimate | None) -> dict[str, float | None]:
    """Of an interval in nanoseconds, as figures."""
    if estimate is None or not estimate.bounded:
        return {"low_ns": None, "high_ns": None}
    return {"low_ns": estimate.low, "high_ns": estimate.high}


def listing(items: Sequence[str], most: int = 6) -> str:
    """As in "a, b and 5 more". One item over `most` is still named, as "1 more" would be no shorter."""
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most} more"]
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def interval(estimate: Estimate) -> str:
    """The 95% interval, in words that can follow "is"."""
    if not estimate.bounded:
        return "not pinned down by so few"
    return f"very likely between {show_duration(estimate.low)} and {show_duration(estimate.high)}"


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


def so_many(level: Group) -> str:
    """A level of load. With no time to think, each is a request that is always open, and stands for several people."""
    count = level.key["concurrency"]
    if level.has_users:
        return plural(count, "user")
    return "one request at a time" if count == 1 else f"{count:,} requests at once"


def without_flags(error: str) -> str:
    return MEND_WITH_FLAGS.sub("", error)


def _commonest_error(failed: Sequence[Record]) -> str:
    causes = Counter(record.error or record.status for record in failed)
    commonest, _ = causes.most_common(1)[0]
    return commonest


def commonest_failure(failed: Sequence[Record]) -> str:
    if not failed:
        return ""
    return f"Commonest failure: {shorten(without_flags(_commonest_error(failed)), QUOTED_ERROR_CHARS)}"


def mend_for(failed: Sequence[Record]) -> str:
    """What `commonest_failure` leaves out, as it is for the terminal alone."""
    error = _commonest_error(failed) if failed else ""
    return error.removeprefix(without_flags(error)).strip()
