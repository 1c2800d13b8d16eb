"""The Requests page: every request in a sortable list, and the chosen one in full."""

from collections.abc import Callable
from operator import attrgetter

from textual.app import ComposeResult

from ttft_tui.analysis.dataset import CASE, Dataset, show_case
from ttft_tui.core.budget import Metric
from ttft_tui.core.text import one_line
from ttft_tui.core.units import show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.stats import Sample
from ttft_tui.figures.words import show_time
from ttft_tui.replay.clip import Clip
from ttft_tui.replay.player import Player
from ttft_tui.replay.timeline import alone
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line
from ttft_tui.ui.screens.page import DataPage
from ttft_tui.ui.widgets.listing import Cell, Field, Listing
from ttft_tui.ui.widgets.request_detail import RequestDetail
from ttft_tui.ui.widgets.waterfall import waterfall

SIDE_BY_SIDE = 150


class RequestsPage(DataPage):
    def compose(self) -> ComposeResult:
        self.listing: Listing[Clip] = Listing()
        self.listing.empty, self.listing.sorted_by = "Requests appear here as they finish.", "#"
        self._detail = RequestDetail()
        self._colors: dict[str, int] = {}
        yield from (self.listing, self._detail)

    def on_resize(self) -> None:
        self.set_class(self.size.width >= SIDE_BY_SIDE, "wide")

    def prepare(self, data: Dataset) -> None:
        self._clips = [Clip(record, part, index) for part in data.parts for index, record in enumerate(part.records)]
        # One stall must not shrink every other bar to nothing.
        ends = Sample(record.end_ns for record in data.records)
        self._span_ns = min(ends.percentile(1).value or 1, 3 * (ends.percentile(0.9).value or 1))
        self._varying = [name for name in data.varying if name in CASE]

    def show(self, data: Dataset | None) -> None:
        self._colors = {label: place for place, label in enumerate(data.targets)} if data else {}
        self._detail.display = bool(data)
        rows = self._clips if data else []
        self.listing.fill(self._fields(data) if data else [], rows, lambda clip: (clip.part.path, clip.record.request))

    def _color(self, clip: Clip) -> int:
        return self._colors.get(clip.record.target, 0)

    def _fields(self, data: Dataset) -> list[Field[Clip]]:
        budget = data.budget

        def of(name: str) -> Callable[[Clip], object]:
            return attrgetter(f"record.{name}")

        def wait(title: str, metric: Metric, rank: int) -> Field[Clip]:
            def cell(clip: Clip) -> Cell:
                over = metric == budget.metric and metrics.within(clip.record, budget) is False
                return show_duration(*metrics.wait(clip.record, metric)), "warn" if over else "text"

            return Field(title, 8, cell, lambda clip: metrics.wait(clip.record, metric)[0], rank, right=True)

        def pace(clip: Clip) -> float | None:
            return metrics.tokens_per_s(clip.record.tpot_ns)

        def case(clip: Clip) -> str:
            return one_line(show_case({name: getattr(clip.record, name) for name in self._varying}, self._varying))

        def bar(clip: Clip, width: int, here: bool) -> Line:
            record = clip.record
            marks = metrics.phases(record)
            ink = host(self).palette
            return waterfall(marks, self._span_ns, width, self._color(clip), ink, metrics.failed(record), here, "■")

        def notes(clip: Clip) -> str:
            record = clip.record
            return " ".join([record.status] * (record.status != "ok") + [f for f in record.flags if f != "simulated"])

        names = min(22, max([7, *(len(label) for label in data.targets)]))
        noted = any(map(notes, self._clips[:2000])) or any(group.tally.failed for group in data.groups)
        return [
            Field(
                "#",
                len(str(len(self._clips))) + 1,
                lambda c: (str(c.record.request), "muted"),
                of("request"),
                right=True,
            ),
            *[Field[Clip]("recording", 18, lambda c: (one_line(c.part.name), "muted"), lambda c: c.part.name, 1)]
            * (len(data.names) > 1),
            Field("time", 8, lambda c: (show_time(c.record.started_at, "%H:%M:%S"), "muted"), of("started_at"), 6),
            Field("target", names, lambda c: (one_line(c.record.target), self._color(c)), of("target")),
            *[Field[Clip]("case", 14, lambda c: (case(c), "muted"), case, 3)] * bool(self._varying),
            wait("token", "ttft", 0),
            wait("answer", "first_answer", 2),
            wait("total", "total", 1),
            Field("tok/s", 6, lambda c: ("–" if (rate := pace(c)) is None else f"{rate:,.0f}", "text"), pace, 5, True),
            Field("waterfall", 12, paint=bar, grows=True),
            *[
                Field[Clip](
                    "notes",
                    10,
                    lambda c: (notes(c), "bad" if metrics.failed(c.record) else "muted"),
                    lambda c: notes(c) or None,
                    1,
                )
            ]
            * noted,
        ]

    def on_listing_moved(self) -> None:
        clip = self.listing.current
        self._detail.show(clip.part.whole(clip.index) if clip else None, self._color(clip) if clip else 0)

    def on_listing_chosen(self) -> None:
        self.do_replay()

    def do_move(self, step: int, pages: bool) -> None:
        self.listing.move(step, pages)

    def do_sort(self) -> None:
        self.listing.sort_by_next()

    def do_reverse(self) -> None:
        self.listing.sort(self.listing.sorted_by, not self.listing.descending)

    def do_text_up(self) -> None:
        self._detail.scroll_text(-3)

    def do_text_down(self) -> None:
        self._detail.scroll_text(3)

    def do_replay(self) -> None:
        app, clip = host(self), self.listing.current
        if clip and (source := app.work.source):
            one = alone({clip.record.target: clip}, source.board.budget)
            parts = list({id(row.part): row.part for row in self._clips}.values())
            if app.work.player and app.work.player.timeline.excerpt:
                app.work.players.pop()
            app.work.players.append(
                Player(one, parts, f"request {clip.record.request} · {app.key_for('back')} goes back")
            )
            app.show_page("race")
