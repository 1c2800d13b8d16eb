"""One target's pane, laid out for the room that it has."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from rich.segment import Segment
from textual import events
from textual.message import Message

from ttft_tui.core.text import one_line
from ttft_tui.core.units import SECOND, show_cost, show_duration
from ttft_tui.figures.state import Board, Lane
from ttft_tui.figures.words import BRIEF
from ttft_tui.output.scales import Scale
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, boxed, first_fitting, size, wrapped
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.gauges import Gauges
from ttft_tui.ui.widgets.pane_charts import pane_charts
from ttft_tui.ui.widgets.stopwatch import Stopwatch
from ttft_tui.ui.widgets.transcript import Transcript

NARROW = 36


@dataclass
class Scene:
    """All that a pane draws in one frame. A `blind` one shows nothing but the text."""

    board: Board
    lane: Lane
    gauges: Gauges
    scale: Scale
    now_ns: int
    color: int
    view: str
    selected: bool = False
    live: bool = False
    held: bool = False
    blind: bool = False
    figures: bool = True


class Pane(Canvas):
    @dataclass
    class Clicked(Message):
        label: str
        twice: bool

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.transcript = Transcript()
        self._text_top = 0
        self._charts: tuple[object, list[Line]] = (None, [])

    def show(self, scene: Scene) -> None:
        self.scene = scene
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if self.scene:
            self.post_message(self.Clicked(self.scene.lane.target.label, event.chain == 2))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.transcript.scroll(-1, event.y - self._text_top)
        self.redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.transcript.scroll(1, event.y - self._text_top)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        if not (scene := self.scene) or width < 12 or height < 3:
            return []
        ink, lane = self.ink, scene.lane
        inner, room = width - 4, height - 2
        head: list[Line] = []
        if not scene.blind:
            rank = scene.board.rank(lane) if scene.figures else None
            watch = Stopwatch(lane, scene.board.budget, scene.view, scene.now_ns, rank, scene.color, ink)
            head = watch.large(inner) + [[]] * (room >= 20) if room >= 9 and inner >= 30 else watch.small(inner)
        # What to do about a failure matters more than the charts, where both do not fit.
        notice = [] if scene.blind else self._notice(scene, inner)
        charts = self._chart_block(scene, inner, room) if scene.figures and room >= 4 else []
        if len(head) + len(notice) + len(charts) > room:
            charts = []
        space = room - len(head) - len(charts)
        if len(notice) > space > 0:
            notice = [*notice[: space - 1], [*notice[space - 1], Segment(" " * inner, ink())]]
        text: list[Line] = []
        if attempt := lane.shown:
            color = "muted" if scene.blind else scene.color
            elapsed = attempt.elapsed(scene.now_ns)
            text = self.transcript.draw(
                attempt, scene.view, elapsed, inner, space - len(notice), ink, color, not scene.blind
            )
        self._text_top = 1 + len(head)
        body = head + (text + notice + [[]] * space)[: max(0, space)] + charts
        edge = ink(scene.color if scene.selected else "bad" if lane.stopped and not scene.blind else "lines")
        return boxed(body[:room], width, edge, *self._labels(scene, width), heavy=scene.selected)

    def _labels(self, scene: Scene, width: int) -> tuple[tuple[Line, Line], tuple[Line, Line]]:
        ink, gauges, target = self.ink, scene.gauges, scene.lane.target
        name = [Segment(one_line(target.label), ink("text" if scene.blind else scene.color, bold=True))]
        if scene.blind or not scene.figures:
            return (name, []), ([], [])
        mixed = target.simulated and not all(lane.target.simulated for lane in scene.board.lanes.values())
        name += [Segment(" simulated", ink("warn"))] * mixed
        other = ""
        if gauges.other_p95 and gauges.other_p95.value is not None:
            other = f"{BRIEF[gauges.other_metric]} p95 {show_duration(*gauges.other_p95)}"
        badge = gauges.badge(ink, short=width < NARROW)
        if width < NARROW or size(name) + size(badge) + 8 > width:
            brief = (
                other.replace("answer p95", "ans").replace("token p95", "tok").replace(" s", "s").replace(" ms", "ms")
            )
            aside = first_fitting(
                [other, brief] if other else gauges.score, width - size(badge) - 6 - 2 * (width >= NARROW)
            )
            count = [Segment(f"n {gauges.count:,}", ink("muted"))]
            crowded = size(name) + size(count) + 6 > width
            return (name, [] if crowded else count), ([Segment(aside, ink("muted"))] * bool(aside), badge)
        cost = show_cost(scene.lane.cost_usd) if scene.lane.cost_usd else ""
        right = first_fitting([f"{other} · {cost}" if other and cost else other or cost, other], width - 16)
        score = first_fitting(gauges.score, width - len(right) - (9 if right else 6))
        corners = [[Segment(text, ink("muted"))] * bool(text) for text in (score, right)]
        return (name, badge), (corners[0], corners[1])

    def _notice(self, scene: Scene, width: int) -> list[Line]:
        ink, lane, key = self.ink, scene.lane, host(self).key_for
        if scene.held:
            target = lane.target
            place = "a server on this machine" if target.started_by_us else urlsplit(target.url).netloc
            facts = f"to {one_line(place)}\nkey {one_line(target.key_env or 'none')}"
            return wrapped(facts, width, ink()) + wrapped(f"Press {key('pause')} to start.", width, ink("accent"))
        rest = lane.rest_left(scene.now_ns)
        record = lane.last if lane.stopped or rest else lane.shown and lane.shown.record
        if not record:
            return []
        lines: list[Line] = []
        if rest:
            lines += wrapped(f"Resting for {-(-rest // SECOND)} s more.", width, ink("warn"))
        if record.error:
            lines += wrapped(one_line(record.error), width, ink("bad"))
        elif "capped" in record.flags and record.first_answer_ns is None:
            lines += wrapped("The cap ran out while thinking. Raise --max-tokens.", width, ink("warn"))
        elif "buffered" in record.flags or "not_streamed" in record.flags:
            lines += wrapped("All at once: this reply did not stream.", width, ink("warn"))
        if lane.stopped:
            lines += wrapped("Stopped." + f" Press {key('again')} to retry." * scene.live, width, ink("muted"))
        return lines

    def _chart_block(self, scene: Scene, width: int, room: int) -> list[Line]:
        given = scene.gauges, scene.scale, scene.color, self.ink, width, room
        if self._charts[0] != given:
            self._charts = given, pane_charts(*given)
        return self._charts[1]
