"""What each chart holds. The terminal and the HTML page draw the same ones."""

from collections.abc import Callable
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset, moment
from ttft_tui.core.budget import Metric
from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line
from ttft_tui.core.units import FINE_STEPS, SECOND, UNITS, is_dated, round_up, show_round_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.tally import Tally
from ttft_tui.figures.words import METRICS
from ttft_tui.output.scales import Scale

Point = tuple[float, float]
MOST_POINTS = 600


class Axis(NamedTuple):
    scale: Scale
    label: Callable[[float], str]
    ticks: tuple[float, ...] = ()
    budget: float | None = None

    def marks(self, most: int) -> list[tuple[float, str]]:
        """Ticks as shares of the axis. Of fixed ones, those that would crowd the last are left out."""
        marks: list[tuple[float, str]] = []
        for tick in reversed(self.ticks or self.scale.ticks(most)):
            if not (self.ticks and marks and marks[-1][0] - self.scale.share(tick) < 0.7 / most):
                marks.append((self.scale.share(tick), self.label(tick)))
        return marks[::-1]


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    series: dict[str, list[Point]]
    joined: bool


def _thinned(points: list[Point], most: int) -> list[Point]:
    """Keeps each stretch's extremes, as the outliers are what a reader looks for."""
    if len(points) <= most:
        return points
    size = -(-len(points) * 2 // most)
    stretches = (points[start : start + size] for start in range(0, len(points), size))
    return sorted({pick(stretch, key=lambda point: point[1]) for stretch in stretches for pick in (min, max)})


def series_of(data: Dataset) -> dict[str, list[Record]]:
    """A series per target, and per recording where a target is in several."""
    apart = len(data.names) > 1 and not data.by
    owners: dict[str, dict[str, list[Record]]] = {}
    for group in data.groups:
        target = owners.setdefault(group.target, {})
        target.setdefault(group.key["recording"] if apart else "", []).extend(group.counted)
    return {
        one_line(f"{label} · {name}" if len(runs) > 1 else label): records
        for label, runs in owners.items()
        for name, records in runs.items()
    }


def _time_axis(first: float, last: float, dated: bool) -> tuple[Axis, float]:
    """The axis, and the instant that its zero stands for."""
    span = max(last - first, SECOND)
    if dated and span > 3 * UNITS["h"]:
        steps = [count * UNITS[unit] for count, unit in ((1, "h"), (3, "h"), (6, "h"), (12, "h"), (1, "d"), (7, "d"))]
        step = next((step for step in steps if span / step <= 7), 30 * UNITS["d"])
        ticks = tuple(float(tick) for tick in range(int(-(-first // step) * step), int(last) + 1, step))
        form = "%b %d" if step >= UNITS["d"] else "%d %H:%M" if span > UNITS["d"] else "%H:%M"
        return Axis(Scale(first, last), lambda ns: moment(int(ns)).strftime(form), ticks), 0
    unit, name = (UNITS["m"], "min") if span > 5 * UNITS["m"] else (SECOND, "s")
    gap = round_up(span / unit / 6) * unit
    ticks = tuple(gap * index for index in range(int(span / gap) + 1))
    return Axis(Scale(0, span), lambda ns: f"{ns / unit:g} {name}", ticks), first


def _sweep(
    data: Dataset, series: dict[str, list[Record]], column: str, metric: Metric, share: float
) -> dict[str, list[Point]]:
    lines = {}
    for name, records in series.items():
        levels: dict[int, Tally] = {}
        for record in records:
            if (level := getattr(record, column)) is not None:
                levels.setdefault(level, Tally(data.budget)).add(record)
        values = ((level, levels[level].sample(metric).percentile(share).value) for level in sorted(levels))
        lines[name] = [(float(level), value) for level, value in values if value is not None]
    return lines


def charts(data: Dataset) -> list[Chart]:
    budget, series = data.budget, series_of(data)
    metric: Metric = budget.metric
    timed = {
        name: sorted(
            (float(r.started_at), float(wait)) for r in records if (wait := metrics.wait(r, metric)[0]) is not None
        )
        for name, records in series.items()
    }
    everything = [point for points in timed.values() for point in points]
    if not everything:
        return []
    values = [wait for _, wait in everything]
    waits = Axis(
        Scale.of_waits([min(values), max(values)], budget.limit_ns), show_round_duration, budget=budget.limit_ns
    )
    most, words = max(40, MOST_POINTS // len(series)), METRICS[metric]

    def cumulative(points: list[Point]) -> list[Point]:
        ordered = sorted(wait for _, wait in points)
        steps = [(wait, 100 * rank / len(ordered)) for rank, wait in enumerate(ordered, 1)]
        return _thinned([(wait, 0.0) for wait in ordered[:1]] + steps, most)

    shares = Axis(Scale(0, 100), lambda share: f"{share:g}%", (0, 25, 50, 75, 100))
    first, last = min(everything)[0], max(everything)[0]
    when, zero = _time_axis(first, last, is_dated(first))
    over_time = {name: _thinned([(at - zero, wait) for at, wait in points], most) for name, points in timed.items()}
    found = [
        Chart(
            f"Share of requests with their {words} by then",
            waits,
            shares,
            {n: cumulative(p) for n, p in timed.items()},
            True,
        ),
        Chart(f"{words.capitalize()} over time" + " (UTC)" * (not zero and first > 0), when, waits, over_time, False),
    ]
    for column, title, share in (("length", "prompt tokens", 0.5), ("concurrency", "streams in flight", 0.95)):
        lines = _sweep(data, series, column, metric, share)
        levels = sorted({level for points in lines.values() for level, _ in points})
        if len(levels) > 1:
            top = max(wait for points in lines.values() for _, wait in points)
            limit = budget.limit_ns if budget.limit_ns and budget.limit_ns < 2 * top else None
            y = Axis(
                Scale(0, round_up(max(top, limit or 0) * 1.05, FINE_STEPS)),
                show_round_duration,
                budget=limit,
            )
            scale = Scale(0, levels[-1]) if column == "length" else Scale(levels[0], levels[-1], log=True)
            x = Axis(scale, lambda level: f"{level / 1000:g}k" if level >= 1000 else f"{level:g}", tuple(levels))
            found.append(Chart(f"{words.capitalize()} p{share * 100:g} against {title}", x, y, lines, True))
    return found
