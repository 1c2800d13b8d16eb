"""A chart's axis: a scale with its labels, and the choice of one for a stretch of time."""

from collections.abc import Callable
from typing import NamedTuple

from ttft_tui.analysis.dataset import moment
from ttft_tui.core.fitting import divide_up
from ttft_tui.core.units import SECOND, UNITS, round_up
from ttft_tui.output.scales import Scale

MINUTE = UNITS["m"]
HOUR = UNITS["h"]
DAY = UNITS["d"]

# A fixed tick is left out if it is nearer to the next than this share of an even spacing.
CROWDED = 0.7
# The steps between dated ticks. The shortest that gives few enough ticks is taken.
CALENDAR_STEPS_NS = (HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 7 * DAY)
LONGEST_CALENDAR_STEP_NS = 30 * DAY
MOST_CALENDAR_STEPS = 7
MOST_ELAPSED_STEPS = 6
MINUTES_BEYOND_NS = 5 * MINUTE


class Axis(NamedTuple):
    """Without fixed `ticks`, the scale chooses them. `budget` is where the budget's line crosses it.

    `name` is what JSON calls a value on it.
    """

    scale: Scale
    label: Callable[[float], str]
    ticks: tuple[float, ...] = ()
    budget: float | None = None
    name: str = "wait_ns"

    def marks(self, most: int) -> list[tuple[float, str]]:
        """Each tick as a share of the axis, with its label."""
        ticks = self._uncrowded_ticks(most) if self.ticks else self.scale.ticks(most)
        return [(self.scale.share(tick), self.label(tick)) for tick in ticks]

    def _uncrowded_ticks(self, most: int) -> list[float]:
        """They are chosen from the far end, so that the last is always kept."""
        *earlier, last = self.ticks
        kept = [last]
        for tick in reversed(earlier):
            gap = self.scale.share(kept[0]) - self.scale.share(tick)
            if gap >= CROWDED / most:
                kept.insert(0, tick)
        return kept


def calendar_axis(first_at: float, last_at: float) -> Axis:
    """Dates and times in UTC, for values in Unix nanoseconds."""
    span_ns = last_at - first_at
    step_ns = _calendar_step_ns(span_ns)
    first_tick = divide_up(int(first_at), step_ns) * step_ns
    ticks = tuple(float(tick) for tick in range(first_tick, int(last_at) + 1, step_ns))
    if step_ns >= DAY:
        form = "%b %d"
    elif span_ns > DAY:
        form = "%d %H:%M"
    else:
        form = "%H:%M"
    return Axis(Scale(first_at, last_at), label=lambda at: moment(int(at)).strftime(form), ticks=ticks, name="unix_ns")


def _calendar_step_ns(span_ns: float) -> int:
    for step_ns in CALENDAR_STEPS_NS:
        if span_ns / step_ns <= MOST_CALENDAR_STEPS:
            return step_ns
    return LONGEST_CALENDAR_STEP_NS


def elapsed_axis(span_ns: float) -> Axis:
    """Seconds or minutes, for values in nanoseconds from the start."""
    span_ns = max(span_ns, SECOND)
    in_minutes = span_ns > MINUTES_BEYOND_NS
    unit_ns = MINUTE if in_minutes else SECOND
    unit = "min" if in_minutes else "s"
    step_ns = round_up(span_ns / unit_ns / MOST_ELAPSED_STEPS) * unit_ns
    ticks = tuple(step_ns * index for index in range(int(span_ns / step_ns) + 1))
    return Axis(Scale(0, span_ns), label=lambda ns: f"{ns / unit_ns:g} {unit}", ticks=ticks, name="elapsed_ns")
