"""A pane's border, and the labels set into its corners."""

from typing import NamedTuple

from rich.segment import Segment

from ttft_tui.core.allotment import TYPED
from ttft_tui.core.text import one_line
from ttft_tui.core.units import show_cost, show_duration
from ttft_tui.figures.words import BRIEF, CACHE_WORDS
from ttft_tui.ui.lines import ROOMY_BOX, Line, boxed, first_fitting, size
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.gauges import Gauges
from ttft_tui.ui.widgets.scene import Scene
from ttft_tui.ui.widgets.stopwatch import abbreviation

# The cells of an edge that its labels cannot have: corners, dashes, and a space on both sides of each label.
AROUND_ONE_LABEL = 6
AROUND_TWO_LABELS = 8
AROUND_TWO_NARROW_LABELS = 6
# A dash, with a space on each side.
BETWEEN_LABELS = 3


class _Corners(NamedTuple):
    """The labels besides the name, which is always at the top left."""

    top_right: Line
    bottom_left: Line
    bottom_right: Line


def bordered(body: list[Line], scene: Scene, width: int, ink: Palette) -> list[Line]:
    name = name_of(scene, ink)
    corners = _corners(scene, name, width, ink)
    top = (name, corners.top_right)
    bottom = (corners.bottom_left, corners.bottom_right)
    return boxed(body, width, ink(edge_role(scene)), top, bottom, heavy=scene.selected)


def edge_role(scene: Scene) -> str | int:
    if scene.selected:
        return scene.color
    return "bad" if scene.lane.stopped and not scene.blind else "lines"


def name_of(scene: Scene, ink: Palette) -> Line:
    target = scene.lane.target
    role = "text" if scene.blind else scene.color
    name = [Segment(one_line(target.label), ink(role, bold=True))]
    if scene.blind or not scene.figures:
        return name
    all_simulated = all(lane.target.simulated for lane in scene.board.lanes.values())
    if target.simulated and not all_simulated:
        name.append(Segment(" simulated", ink("warn")))
    if case := _case(scene):
        name.append(Segment(f" {one_line(case)}", ink("muted")))
    return name


def _case(scene: Scene) -> str:
    """What the pane's figures are of, where the run has several cases."""
    case = scene.lane.case
    if case is None or scene.lane.crowd:
        return ""
    if case.prompt_label == TYPED:
        return "chat"
    planned = scene.lane.ledger.planned_cases
    words = []
    if case.length:
        words.append(f"{case.length:,} tokens")
    if case.prompt_label:
        words.append(case.prompt_label)
    if case.cache and any(other.cache != case.cache for other in planned):
        words.append(CACHE_WORDS.get(case.cache, case.cache))
    if any(other.concurrency != case.concurrency for other in planned):
        words.append(f"{case.concurrency} at once")
    return ", ".join(words)


def _corners(scene: Scene, name: Line, width: int, ink: Palette) -> _Corners:
    if scene.blind or not scene.figures:
        return _Corners(top_right=[], bottom_left=[], bottom_right=[])
    is_narrow = width < ROOMY_BOX
    badge = scene.gauges.badge(ink, short=is_narrow)
    if not is_narrow and size(name) + size(badge) + AROUND_TWO_LABELS <= width:
        return _with_badge_above(scene, badge, width, ink)
    return _with_badge_below(scene.gauges, name, badge, width, ink)


def _with_badge_above(scene: Scene, badge: Line, width: int, ink: Palette) -> _Corners:
    other_wait, brief_other_wait = _other_wait(scene.gauges)
    cost = show_cost(scene.lane.cost_usd) if scene.lane.cost_usd else ""
    both = f"{other_wait} · {cost}" if other_wait and cost else other_wait + cost
    shortest_score = min(map(len, scene.gauges.score), default=0)
    kept = AROUND_ONE_LABEL + BETWEEN_LABELS + shortest_score
    aside = first_fitting([both, other_wait, brief_other_wait], width - kept)
    room = width - AROUND_ONE_LABEL
    if aside:
        room -= len(aside) + BETWEEN_LABELS
    score = first_fitting(scene.gauges.score, room)
    return _Corners(top_right=badge, bottom_left=_muted(score, ink), bottom_right=_muted(aside, ink))


def _with_badge_below(gauges: Gauges, name: Line, badge: Line, width: int, ink: Palette) -> _Corners:
    count = _muted(f"n {gauges.count:,}", ink)
    if size(name) + size(count) + AROUND_TWO_NARROW_LABELS > width:
        count = []
    other_wait, brief_other_wait = _other_wait(gauges)
    choices = [other_wait, brief_other_wait] if other_wait else gauges.score
    around = AROUND_TWO_NARROW_LABELS if width < ROOMY_BOX else AROUND_TWO_LABELS
    aside = first_fitting(choices, width - size(badge) - around)
    return _Corners(top_right=count, bottom_left=_muted(aside, ink), bottom_right=badge)


def _other_wait(gauges: Gauges) -> tuple[str, str]:
    """The p95 of the wait that the budget ignores, in full and in brief. Both are empty if there is none."""
    p95 = gauges.other_p95
    if p95 is None or p95.value is None:
        return "", ""
    duration = show_duration(p95.value, p95.at_least)
    number, _, unit = duration.rpartition(" ")
    metric = gauges.other_metric
    return f"{BRIEF[metric]} p95 {duration}", f"{abbreviation(metric)} {number}{unit}"


def _muted(text: str, ink: Palette) -> Line:
    return [Segment(text, ink("muted"))] if text else []
