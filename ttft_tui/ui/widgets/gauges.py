"""A pane's figures over many requests: the badge, the histogram and the sparkline."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from rich.segment import Segment

from ttft_tui.core.budget import Metric
from ttft_tui.core.units import clock_ns, show_duration, show_round_duration
from ttft_tui.figures.tally import Tally
from ttft_tui.figures.words import VERDICTS, show_score
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import BARS, Line, ruler, runs
from ttft_tui.ui.palette import Palette

RECENT = 120


class Gauges:
    """A tally's figures at one moment, so that they are worked out per request and not per frame."""

    def __init__(self, tally: Tally) -> None:
        began = clock_ns()
        self.budget, self.count = tally.budget, len(tally)
        self.sample = tally.sample(tally.budget.metric)
        self.p50, self.p95 = self.sample.percentile(0.5), self.sample.percentile(0.95)
        self.typical_total = tally.sample("total").percentile(0.5).value
        self.recent = tally.latest(RECENT)
        self.failed, self.verdict, self.score = tally.failed, tally.verdict, show_score(tally)
        # A model that reasons has two waits, and the one that the budget ignores is shown too.
        self.other_metric: Metric = "first_answer" if tally.budget.metric == "ttft" else "ttft"
        self.other_p95 = tally.sample(self.other_metric).percentile(0.95) if tally.reasons else None
        # In a huge run, spend no more than a sliver of our time on this.
        self.fresh_until_ns = clock_ns() + 40 * (clock_ns() - began) if self.count > 1000 else 0

    def badge(self, ink: Palette, short: bool) -> Line:
        """Filled once the verdict is settled, and hollow until then."""
        figure = show_duration(*self.p95)
        text = f"p95 {figure.replace(' ', '') if short else figure}"
        if self.verdict is None:
            return [Segment(text, ink("muted" if self.p95.value is None else "text"))]
        wording = VERDICTS[self.verdict]
        if wording.settled:
            return [Segment(f" {text} {wording.mark} ", ink(wording.tone, bold=True, filled=True))]
        return [Segment(f"{text} {wording.mark}", ink(wording.tone))]

    def histogram(self, scale: Scale, width: int, height: int, color: int, ink: Palette) -> list[Line]:
        """The budget is a cell of its own between two bins, so no bar lies on both sides of it."""
        values, limit = self.sample.values, self.budget.limit_ns
        bins = width - (limit is not None)
        edges = [scale.low * (scale.high / scale.low) ** (step / bins) for step in range(1, bins)]
        mark = None
        if limit is not None and edges:
            mark = min(max(1, round(scale.share(limit) * bins)), bins - 1)
            edges[mark - 1] = limit + 0.5
        ranks = [0, *(bisect_left(values, edge) for edge in edges), len(values)]
        counts = [high - low for low, high in pairwise(ranks)]
        top = max(*counts, 3)  # so that the first request or two do not draw a wall
        columns: list[tuple[float, str | int]] = [
            (count / top, color if mark is None or place < mark else "warn") for place, count in enumerate(counts)
        ]
        if mark is not None:
            columns.insert(mark, (math.nan, "muted"))
        return bars(columns, height, ink, gap="┊")

    def sparkline(self, scale: Scale, width: int, height: int, color: int, ink: Palette) -> list[Line]:
        """The latest requests, oldest first, on the histogram's scale. A cross never got that far."""
        thick = 2 if height > 1 and (width >= 40 or 2 * len(self.recent) <= width) else 1
        columns: list[tuple[float, str | int]] = []
        for entry in self.recent[-(width // thick) :]:
            value = getattr(entry, self.budget.metric)
            role = "bad" if entry.failed else "warn" if entry.within is False else color
            columns.append((math.nan if value is None else max(0.01, scale.share(value)), role))
            columns += [(0, role)] * (thick - 1)
        return bars(columns + [(0, color)] * (width - len(columns)), height, ink, gap="×")


def bars(columns: Sequence[tuple[float, str | int]], height: int, ink: Palette, gap: str) -> list[Line]:
    """Columns of heights from 0 to 1, on a faint floor. One that is not a number is drawn as `gap`."""
    rows = []
    for row in reversed(range(height)):
        cells = []
        for share, role in columns:
            if math.isnan(share):
                cells.append((gap if gap == "┊" or not row else " ", ink(role)))
            elif eighths := min(8, max(0, math.ceil(share * (height * 8 - 1)) - row * 8)):
                cells.append((BARS[eighths], ink(role)))
            else:
                cells.append((" " if row else "_", ink("lines")))
        rows.append(runs(cells))
    return rows


def axis(scale: Scale, limit_ns: int | None, width: int, ink: Palette) -> Line:
    ticks = [*([limit_ns] if limit_ns else []), scale.low, scale.high, *scale.ticks(width // 3)]
    return [Segment(ruler([(scale.share(tick), show_round_duration(tick)) for tick in ticks], width), ink("muted"))]
