"""Every watched target's history, over the list of episodes."""

import math

from rich.segment import Segment

from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_cost, show_duration
from ttft_tui.figures.words import show_span, show_time
from ttft_tui.ui.lines import Line, spread
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.history import STATES, Span, history_box
from ttft_tui.watch.live import WatchRun

LOWEST, NARROWEST = 6, 40


class Histories(Canvas):
    def __init__(self, watch: WatchRun) -> None:
        super().__init__()
        self._watch = watch
        self.page, self.latest = 0, False

    def _episodes(self, most: int) -> list[Line]:
        ink, targets = self.ink, self._watch.monitor.memory.targets
        found = [
            (episode, label, color)
            for color, (label, watched) in enumerate(targets.items())
            for episode in watched.all_episodes
        ]
        lines = []
        for episode, label, color in sorted(found, key=lambda item: -item[0].since)[:most]:
            words, tone = STATES[episode.kind]
            lasted = (
                "still going" if episode.until is None else f"for {show_span(max(0, episode.until - episode.since))}"
            )
            figures = (
                f", {show_duration(episode.now_ns)} against {show_duration(episode.normal_ns)}"
                if episode.now_ns and episode.normal_ns
                else ""
            )
            figures += f", {plural(episode.lost, 'probe')} failed" * bool(episode.lost)
            when = Segment(f"  {show_time(episode.since, '%b %d %H:%M')}  ", ink("muted"))
            lines.append(
                [
                    when,
                    Segment(f"{words:14}", ink(tone)),
                    Segment(one_line(label), ink(color)),
                    Segment(f" {lasted}{figures}", ink()),
                ]
            )
        return lines or [[Segment("  No episode so far.", ink("muted"))]]

    def draw(self, width: int, height: int) -> list[Line]:
        ink, watch = self.ink, self._watch
        state, every = watch.monitor.memory, show_span(watch.setup.settings.every_ns or 0)
        episodes = self._episodes(max(1, height // 8))
        room, count = height - 1 - len(episodes), len(state.targets)
        if room < 4 or width < 24:
            return []
        most_rows = max(1, room // LOWEST)
        across = min(max(1, width // NARROWEST), math.ceil(count / (most_rows if width < 140 else min(most_rows, 4))))
        pages = math.ceil(count / (most_rows * across))
        self.page %= pages
        shown = list(enumerate(state.targets.items()))[self.page * most_rows * across :][: most_rows * across]
        rows = math.ceil(len(shown) / across)
        span = Span.of(state.targets.values(), watch.setup.settings.every_ns or 0, self.latest)
        lines: list[Line] = []
        for row in range(rows):
            tall, members = room * (row + 1) // rows - room * row // rows, shown[row * across :][:across]
            widths = [width * (x + 1) // len(members) - width * x // len(members) for x in range(len(members))]
            boxes = [
                history_box(label, watched, wide, tall, color, ink, span)
                for wide, (color, (label, watched)) in zip(widths, members, strict=True)
            ]
            lines += [[segment for part in parts for segment in part] for parts in zip(*boxes, strict=True)]
        caption = Segment(f"  A probe every {every}. Shaded: normal.  ↑ stall  × failure  ━ episode", ink("muted"))
        if watch.board.halted:
            caption = Segment(f"  {one_line(watch.board.halted.message)}", ink("bad"))
        elif state.capped:
            caption = Segment(
                f"  Paused until midnight UTC: the daily cap of {show_cost(watch.setup.settings.max_cost)} is spent.",
                ink("warn"),
            )
        paging = [Segment(f"page {self.page + 1}/{pages} ", ink("accent"))] * (pages > 1)
        return [spread([caption], paging, width, ink()), *lines, *episodes]
