"""One target's pane, laid out for the room that it has: stopwatch, text, notice and charts, from the top down."""

from dataclasses import dataclass

from rich.segment import Segment
from textual import events
from textual.message import Message

from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, wrapped
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.canvas import BOX_COLUMNS, BOX_ROWS, Canvas, blank_lines
from ttft_tui.ui.widgets.load.load_pane import LoadPane
from ttft_tui.ui.widgets.load.rungs import Rungs
from ttft_tui.ui.widgets.pane_border import bordered
from ttft_tui.ui.widgets.pane_charts import PaneCharts
from ttft_tui.ui.widgets.pane_notice import notice
from ttft_tui.ui.widgets.scene import Scene
from ttft_tui.ui.widgets.scrollback import Scrollback, heading
from ttft_tui.ui.widgets.stopwatch import Stopwatch
from ttft_tui.ui.widgets.story import Story
from ttft_tui.ui.widgets.transcript import Transcript

# These count the cells inside the border. Each part appears only where it leaves room for some text.
LEAST_WIDTH = 8
CHARTS_FROM_ROWS = 4
LARGE_STOPWATCH_FROM_ROWS = 9
LARGE_STOPWATCH_FROM_WIDTH = 30
GAP_UNDER_STOPWATCH_FROM_ROWS = 20


class Pane(Canvas):
    @dataclass
    class Clicked(Message):
        label: str
        twice: bool

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self._transcript = Transcript()
        self._story = Story()
        self._scrollback = Scrollback()
        self._rungs = Rungs()
        self._text_top = 0
        self._present_rows = 0
        self._drawn_charts: PaneCharts | None = None
        self._chart_lines: list[Line] = []

    def show(self, scene: Scene) -> None:
        self.scene = scene
        self.redraw()

    def scroll_text(self, step: int, row: int | None = None) -> None:
        """Above the start of the present lies the past."""
        if self._scrollback.is_scrolled:
            self._scrollback.scroll(step)
            return
        if self.scene and _tells_a_story(self.scene):
            moved = self._story.scroll(step)
        else:
            moved = self._transcript.scroll(step, row)
        if not moved and step < 0:
            self._scrollback.scroll(step)

    @property
    def is_scrolled(self) -> bool:
        return self._scrollback.is_scrolled

    def follow(self) -> None:
        self._scrollback.follow()

    def on_click(self, event: events.Click) -> None:
        if self.scene:
            self.post_message(self.Clicked(self.scene.lane.target.label, twice=event.chain == 2))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.scroll_text(-1, row=event.y - self._text_top)
        self.redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.scroll_text(1, row=event.y - self._text_top)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        inner_width = width - BOX_COLUMNS
        room = height - BOX_ROWS
        if self.scene is None or inner_width < LEAST_WIDTH or room < 1:
            return []
        ink = self.ink
        scene = self.scene
        crowd = scene.lane.crowd
        if crowd and not scene.held:
            rungs = self._rungs.of(scene.lane, crowd, host(self).clock.now_ns(), scene.at_rest)
            return LoadPane(scene, crowd, rungs, ink).draw(width, height, self._notice(scene, inner_width, ink))
        return bordered(self._body(scene, inner_width, room, ink), scene, width, ink)

    def _body(self, scene: Scene, width: int, room: int, ink: Palette) -> list[Line]:
        stopwatch = _stopwatch(scene, width, room, ink)
        notice_lines = self._notice(scene, width, ink)
        charts = self._charts(scene, width, room, ink)
        # What to do about a failure matters more than the charts, where both do not fit.
        if len(stopwatch) + len(notice_lines) + len(charts) > room:
            charts = []
        middle_rows = room - len(stopwatch) - len(charts)
        notice_lines = _cut_short(notice_lines, middle_rows, width, ink)
        text = self._text(scene, width, middle_rows - len(notice_lines), ink)
        middle = text + notice_lines
        self._text_top = 1 + len(stopwatch) + len(text) - self._present_rows  # the border is row 0
        return stopwatch + middle + blank_lines(middle_rows - len(middle)) + charts

    def _notice(self, scene: Scene, width: int, ink: Palette) -> list[Line]:
        if scene.blind:
            return []
        lines = []
        for text, role in notice(scene, host(self).key_for):
            lines += wrapped(text, width, ink(role))
        return lines

    def _charts(self, scene: Scene, width: int, room: int, ink: Palette) -> list[Line]:
        """They change with each request and not with each frame, so the last drawing is kept."""
        if not scene.figures or scene.held or room < CHARTS_FROM_ROWS:
            return []
        charts = PaneCharts(scene.gauges, scene.scale, scene.color, ink, width, room)
        if charts != self._drawn_charts:
            self._drawn_charts = charts
            self._chart_lines = charts.draw()
        return self._chart_lines

    def _text(self, scene: Scene, width: int, height: int, ink: Palette) -> list[Line]:
        present = self._present(scene, width, height, ink)
        self._present_rows = len(present)
        turn = scene.lane.turn
        shows_the_past = height > 0 and bool(scene.lane.past.places) and not scene.blind
        if turn is None or not shows_the_past:
            self._scrollback.follow()
            return present
        if turn.conversation is None:
            rule = [heading(turn.round, turn.warmup, turn.prompt or "", [], width, ink)]
        else:  # each of its turns has a heading
            rule = [[Segment("─" * width, ink("lines"))]]
        needs_the_rule = len(present) < height or self._scrollback.is_scrolled
        return self._scrollback.draw(rule + present if needs_the_rule else present, scene, width, height, ink)

    def _present(self, scene: Scene, width: int, height: int, ink: Palette) -> list[Line]:
        attempt = scene.lane.shown
        if attempt is None:
            return []
        if _tells_a_story(scene):
            return self._story.draw(scene, width, height, ink)
        return self._transcript.draw(
            attempt,
            view=scene.view,
            elapsed_ns=attempt.elapsed(scene.now_ns),
            width=width,
            height=height,
            ink=ink,
            cursor_role="muted" if scene.blind else scene.color,
            with_count=not scene.blind,
        )


def _tells_a_story(scene: Scene) -> bool:
    turn = scene.lane.turn
    return scene.view == "spoken" or (turn is not None and turn.conversation is not None)


def _stopwatch(scene: Scene, width: int, room: int, ink: Palette) -> list[Line]:
    if scene.blind:
        return []
    stopwatch = Stopwatch(scene, ink)
    if room < LARGE_STOPWATCH_FROM_ROWS or width < LARGE_STOPWATCH_FROM_WIDTH:
        return stopwatch.small(width)
    lines = stopwatch.large(width)
    if room >= GAP_UNDER_STOPWATCH_FROM_ROWS:
        lines.append([])
    return lines


def _cut_short(lines: list[Line], most: int, width: int, ink: Palette) -> list[Line]:
    if len(lines) <= most:
        return lines
    kept = lines[:most]
    if kept:
        # The border ends a line that is too wide with an ellipsis, which shows that there was more.
        kept[-1] = [*kept[-1], Segment(" " * width, ink())]
    return kept
