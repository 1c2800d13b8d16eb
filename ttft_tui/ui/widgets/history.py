"""One watched target in a box: its state, its chart and its figures."""

from rich.segment import Segment

from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_duration
from ttft_tui.drift.detector import Detector, Episode
from ttft_tui.drift.memory import Watched
from ttft_tui.drift.thresholds import LEARN
from ttft_tui.figures.words import EPISODES, show_time
from ttft_tui.ui.lines import Line, boxed, first_fitting
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.canvas import BOX_COLUMNS, BOX_ROWS
from ttft_tui.ui.widgets.history_plot import Span, episode_role, plot, time_axis

# The chart needs a row of dots and its row of marks. All else appears only where it leaves the chart enough.
LEAST_PLOT_ROWS = 2
TIME_AXIS_FROM_ROWS = 5
SINCE_FROM_WIDTH = 50
# The cells of the bottom edge that its labels cannot have.
AROUND_FIGURES = 6
AROUND_FIGURES_AND_COUNTS = 10


def episode_words(episode: Episode) -> str:
    mark = "✗" if episode.kind == "failing" else "▲"
    return f"{mark} {EPISODES[episode.kind]}"


def history_box(
    label: str, watched: Watched, *, span: Span, width: int, height: int, color: int, ink: Palette, stopped: bool
) -> list[Line]:
    body = _body(watched, span, width - BOX_COLUMNS, height - BOX_ROWS, color, ink)
    name = [Segment(one_line(label), ink(color, bold=True))]
    badge = [_badge(watched, width, ink)]
    figures = first_fitting(_figures(watched.detector, stopped), width - AROUND_FIGURES)
    counts = _counts(watched)
    counts_fit = len(figures) + len(counts) + AROUND_FIGURES_AND_COUNTS <= width
    bottom_left = [Segment(figures, ink())]
    bottom_right = [Segment(counts, ink("muted"))] if counts_fit else []
    return boxed(body, width, ink("lines"), top=(name, badge), bottom=(bottom_left, bottom_right))


def _body(watched: Watched, span: Span, width: int, room: int, color: int, ink: Palette) -> list[Line]:
    """The chart, over its times and the error of the last probe."""
    last_probe_failed = bool(watched.history) and watched.history[-1].mark == "failed"
    error = []
    if last_probe_failed and room > LEAST_PLOT_ROWS:
        error = [[Segment(one_line(watched.last_error or ""), ink("bad"))]]
    times = []
    if room - len(error) >= TIME_AXIS_FROM_ROWS:
        times = [time_axis(span, width, ink)]
    plot_rows = max(LEAST_PLOT_ROWS, room - len(times) - len(error))
    lines = plot(watched, span, width, plot_rows, color, ink) + times + error
    return lines[:room]


def _badge(watched: Watched, width: int, ink: Palette) -> Segment:
    if episode := watched.open:
        words = episode_words(episode)
        if width >= SINCE_FROM_WIDTH:
            words += f" since {show_time(episode.since, '%H:%M')}"
        return Segment(f" {words} ", ink(episode_role(episode), bold=True, filled=True))
    if watched.detector.ready:
        return Segment("✓ normal", ink("good"))
    return Segment(f"learning {watched.detector.learned}/{LEARN}", ink("muted"))


def _figures(detector: Detector, stopped: bool) -> list[str]:
    """Ways to give the wait and its normal, longest first."""
    when = "at the end" if stopped else "now"
    figures = f"{when} {show_duration(detector.now_ns)} · normal {show_duration(detector.normal_ns)}"
    band = detector.band_ns
    if band is None:
        return [figures]
    low_ns, high_ns = band
    return [f"{figures} ({show_duration(low_ns)} to {show_duration(high_ns)})", figures]


def _counts(watched: Watched) -> str:
    episodes = len(watched.episodes)
    if watched.open:
        episodes += 1
    counts = plural(episodes, "episode")
    stalls = sum(point.mark == "stall" for point in watched.history)
    if stalls:
        counts += f" · ↑ {plural(stalls, 'stall')}"
    return counts
