"""What each chart holds. The terminal and the HTML page draw the same ones."""

from operator import attrgetter
from typing import NamedTuple

from ttft_tui.analysis.answer import View
from ttft_tui.analysis.answer.over_time import in_order_of_time
from ttft_tui.analysis.dataset import CASE, Dataset, show_case
from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.fitting import divide_up
from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line
from ttft_tui.core.units import FINE_STEPS, UNITS, is_dated, round_up, show_round_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.tally import Tally
from ttft_tui.figures.words import METRICS, NEARLY_ALL
from ttft_tui.output.axes import Axis, calendar_axis, elapsed_axis
from ttft_tui.output.scales import Scale
from ttft_tui.output.series import series_name, series_places

# The series of a chart share this many points, as more are slow to draw and show nothing new.
MOST_POINTS = 600
FEWEST_POINTS_PER_SERIES = 40
# A longer run is labelled with times of day, and a shorter one with the time since its start.
CALENDAR_BEYOND_NS = 3 * UNITS["h"]
# A budget further above the waits than this factor is left out of a sweep's chart, as it would flatten them.
BUDGET_IN_SIGHT = 2
HEADROOM = 1.05
TYPICAL = 0.5
# Two runs are set side by side, and more are drawn as a line.
FEWEST_RUNS = 3
PERCENT_AXIS = Axis(Scale(0, 100), label=lambda percent: f"{percent:g}%", ticks=(0, 25, 50, 75, 100))

# Each field of a server's state that is drawn, with its words and the factor to its axis.
SERVER_CHARTS = {
    "waiting": ("Requests waiting", 1),
    "running": ("Requests running", 1),
    "memory_used": ("Cache memory in use", 100),
}


class Point(NamedTuple):
    x: float
    y: float


class Chart(NamedTuple):
    """`view` names it, if an answer may ask for it."""

    title: str
    x: Axis
    y: Axis
    series: dict[str, list[Point]]
    joined: bool
    marked: bool = False
    bare: bool = False
    view: View | None = None

    @property
    def dotted(self) -> bool:
        """Each point is marked in a scatter, and on a line through a few fixed levels."""
        return not self.joined or self.marked or (bool(self.x.ticks) and not self.bare)


class _Sweep(NamedTuple):
    """A field of a record that a run can vary, and the percentile of the wait that is drawn against it.

    Its axis starts at `lowest`, or else at the lowest level.
    """

    view: View
    words: str
    percentile: float
    log: bool
    lowest: int | None = 0


_SWEEPS = (
    _Sweep("length", "prompt tokens", percentile=0.5, log=False),
    _Sweep("concurrency", "requests at once", percentile=0.95, log=True, lowest=None),
    _Sweep("rate", "requests a second", percentile=0.95, log=False),
)
_BY_TURN = _Sweep("turn", "turn", percentile=0.5, log=False, lowest=None)


def charts(data: Dataset) -> list[Chart]:
    budget = data.budget
    series = _series_of(data)
    timed = {name: _waits_in_time(records, budget.metric) for name, records in series.items()}
    waits = [point.y for points in timed.values() for point in points]
    if not waits:
        return []
    wait_scale = Scale.of_waits([min(waits), max(waits)], budget.limit_ns)
    wait_axis = Axis(wait_scale, label=show_round_duration, budget=budget.limit_ns)
    words = METRICS[budget.metric]
    unit = "turns" if data.has_conversations else "requests"
    time_chart = _time_chart(timed, wait_axis, words)
    found = [time_chart]
    if not {"concurrency", "rate"} & set(data.varying):  # it would pool the levels
        found.insert(0, _cumulative_chart(timed, wait_axis, f"Share of {unit} with their {words} by then"))
    has_users = data.has_users
    for sweep in _SWEEPS:
        if has_users and sweep.view == "concurrency":
            sweep = sweep._replace(words="users")
        if chart := _sweep_chart(sweep, series, budget):
            found.append(chart)
    if by_turn := _sweep_chart(_BY_TURN, series, budget):
        found.insert(0, by_turn)
    first_at = min(point.x for points in timed.values() for point in points)
    found += _server_charts(data, time_chart, first_at)
    if against_throughput := _throughput_chart(data, list(series)):
        found.insert(0, against_throughput)
    return found


def _percentile_of(words: str, share: float) -> str:
    """The start of a title."""
    return f"Typical {words}" if share == TYPICAL else f"Slow {words} ({NEARLY_ALL} are sooner)"


def runs_chart(data: Dataset) -> Chart | None:
    """A line for each target and case, through the runs that have it. None unless there is a line to draw."""
    if len(data.names) < FEWEST_RUNS or data.by:
        return None
    numbers = {name: number for number, name in enumerate(in_order_of_time(data), 1)}
    lines: dict[str, list[Point]] = {}
    for group in data.groups:
        wait_ns = group.tally.sample(data.budget.metric).percentile(TYPICAL).value
        if wait_ns is not None:
            case = show_case(group.key, [name for name in data.varying if name in CASE], group.has_users)
            name = one_line(f"{group.target} ({case})" if case else group.target)
            lines.setdefault(name, []).append(Point(numbers[group.key["recording"]], wait_ns))
    if all(len(line) < 2 for line in lines.values()):
        return None
    run_axis = Axis(Scale(1, len(numbers)), label=_show_level, ticks=tuple(numbers.values()), name="run")
    longest_ns = max(point.y for line in lines.values() for point in line)
    wait_axis = _linear_wait_axis(longest_ns, data.budget.limit_ns)
    title = f"{_percentile_of(METRICS[data.budget.metric], TYPICAL)} in each run, oldest first"
    series = {name: sorted(line) for name, line in lines.items()}
    return Chart(title, x=run_axis, y=wait_axis, series=series, joined=True, view="runs")


def _throughput_chart(data: Dataset, names: list[str]) -> Chart | None:
    """A point for each level of load, in the order of the levels. None if the run did not vary the load."""
    lines: dict[str, list[Point]] = {name: [] for name in names}
    varies_only_the_load = bool(data.varying) and set(data.varying) <= {"concurrency", "rate"}
    for group in data.groups if varies_only_the_load else []:
        wait_ns = group.tally.sample(group.budget.metric).percentile(0.95).value
        tokens_per_s = group.flow.output_tokens_per_s
        if wait_ns and tokens_per_s:
            lines[series_name(data, group)].append(Point(tokens_per_s, wait_ns))
    points = [point for line in lines.values() for point in line]
    if all(len(line) < 2 for line in lines.values()):
        return None
    pace_axis = Axis(Scale(0, round_up(max(point.x for point in points) * HEADROOM, FINE_STEPS)), label=_show_level)
    wait_axis = _linear_wait_axis(max(point.y for point in points), data.budget.limit_ns)
    title = f"{_percentile_of(METRICS[data.budget.metric], 0.95)} against tokens a second"
    return Chart(title, x=pace_axis, y=wait_axis, series=lines, joined=True, marked=True)


def _server_charts(data: Dataset, time_chart: Chart, first_at: float) -> list[Chart]:
    """What the servers said of themselves, on the axis of the waits over time."""
    if len(data.parts) > 1 or not data.records:
        return []
    origin_at = data.records[0].started_at - data.records[0].start_ns
    zero_at = 0 if time_chart.x.scale.low else first_at
    found = []
    for field, (words, times) in SERVER_CHARTS.items():
        lines: dict[str, list[Point]] = {name: [] for name in time_chart.series}
        for state in data.parts[0].info.server_states:
            value, at = getattr(state, field), origin_at + state.at_ns - zero_at
            is_on_the_axis = time_chart.x.scale.low <= at <= time_chart.x.scale.high
            if value is not None and is_on_the_axis and one_line(state.target) in lines:
                lines[one_line(state.target)].append(Point(at, value * times))
        if highest := max((point.y for line in lines.values() for point in line), default=0):
            axis = PERCENT_AXIS if field == "memory_used" else Axis(Scale(0, round_up(highest)), label=_show_level)
            series = {name: _thinned(line, len(lines)) for name, line in lines.items()}
            found.append(Chart(f"{words}, by the server's metrics", time_chart.x, axis, series, joined=True, bare=True))
    return found


def _series_of(data: Dataset) -> dict[str, list[Record]]:
    series: dict[str, list[Record]] = {name: [] for name in series_places(data)}
    for group in data.groups:
        series[series_name(data, group)] += group.counted
    return series


def _waits_in_time(records: list[Record], metric: Metric) -> list[Point]:
    """Each wait against when its request started, earliest first."""
    points = []
    for record in records:
        wait_ns, _ = metrics.wait(record, metric)
        if wait_ns is not None:
            points.append(Point(float(record.started_at), float(wait_ns)))
    return sorted(points)


def _thinned(points: list[Point], series_count: int) -> list[Point]:
    """Keeps each stretch's lowest and highest point, as the outliers are what a reader looks for."""
    most = max(FEWEST_POINTS_PER_SERIES, MOST_POINTS // series_count)
    if len(points) <= most:
        return points
    stretch_length = divide_up(2 * len(points), most)
    kept = set()
    for start in range(0, len(points), stretch_length):
        stretch = points[start : start + stretch_length]
        kept.add(min(stretch, key=attrgetter("y")))
        kept.add(max(stretch, key=attrgetter("y")))
    return sorted(kept)


def _cumulative(points: list[Point]) -> list[Point]:
    """The percentage of waits that are over by each wait. It starts from zero at the shortest."""
    waits = sorted(point.y for point in points)
    if not waits:
        return []
    steps = [Point(wait, 100 * rank / len(waits)) for rank, wait in enumerate(waits, 1)]
    return [Point(waits[0], 0.0), *steps]


def _cumulative_chart(timed: dict[str, list[Point]], wait_axis: Axis, title: str) -> Chart:
    series = {name: _thinned(_cumulative(points), len(timed)) for name, points in timed.items()}
    return Chart(title, x=wait_axis, y=PERCENT_AXIS, series=series, joined=True)


def _time_chart(timed: dict[str, list[Point]], wait_axis: Axis, words: str) -> Chart:
    starts = [point.x for points in timed.values() for point in points]
    first_at = min(starts)
    last_at = max(starts)
    title = f"{words.capitalize()} over time"
    if is_dated(first_at) and last_at - first_at > CALENDAR_BEYOND_NS:
        title += " (UTC)"
        time_axis = calendar_axis(first_at, last_at)
        zero_at = 0.0
    else:
        time_axis = elapsed_axis(last_at - first_at)
        zero_at = first_at
    series = {}
    for name, points in timed.items():
        series[name] = [Point(at - zero_at, wait) for at, wait in _thinned(points, len(timed))]
    return Chart(title, x=time_axis, y=wait_axis, series=series, joined=False, view="time")


def _sweep_line(sweep: _Sweep, records: list[Record], budget: Budget) -> list[Point]:
    by_level: dict[float, list[Record]] = {}
    for record in records:
        level = getattr(record, sweep.view)
        if level is not None:
            by_level.setdefault(level, []).append(record)
    points = []
    for level in sorted(by_level):
        sample = Tally(budget, by_level[level]).sample(budget.metric)
        wait_ns = sample.percentile(sweep.percentile).value
        if wait_ns is not None:
            points.append(Point(float(level), wait_ns))
    return points


def _sweep_chart(sweep: _Sweep, series: dict[str, list[Record]], budget: Budget) -> Chart | None:
    """None if the run did not vary this."""
    lines = {name: _sweep_line(sweep, records, budget) for name, records in series.items()}
    points = [point for line in lines.values() for point in line]
    levels = sorted({point.x for point in points})
    if len(levels) < 2:
        return None
    lowest = levels[0] if sweep.lowest is None else sweep.lowest
    level_axis = Axis(Scale(lowest, levels[-1], log=sweep.log), label=_show_level, ticks=tuple(levels), name=sweep.view)
    wait_axis = _linear_wait_axis(max(point.y for point in points), budget.limit_ns)
    title = f"{_percentile_of(METRICS[budget.metric], sweep.percentile)} against {sweep.words}"
    return Chart(title, x=level_axis, y=wait_axis, series=lines, joined=True, view=sweep.view)


def _linear_wait_axis(longest_ns: float, limit_ns: int | None) -> Axis:
    top_ns = longest_ns
    shown_limit_ns = None
    if limit_ns and limit_ns < BUDGET_IN_SIGHT * longest_ns:
        top_ns = max(longest_ns, limit_ns)
        shown_limit_ns = limit_ns
    scale = Scale(0, round_up(top_ns * HEADROOM, FINE_STEPS))
    return Axis(scale, label=show_round_duration, budget=shown_limit_ns)


def _show_level(level: float) -> str:
    return f"{level / 1000:g}k" if level >= 1000 else f"{level:g}"
