"""The top of a pane: the stopwatch, and what the request is doing."""

from bisect import bisect_left
from functools import lru_cache
from operator import attrgetter

from rich.segment import Segment
from rich.style import Style
from textual.renderables.digits import Digits

from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.record import Chunk
from ttft_tui.core.units import SECOND, show_duration
from ttft_tui.figures.attempts import Attempt, ShownTurn
from ttft_tui.figures.chunks import spread_tokens, time_per_token, tokens_so_far
from ttft_tui.figures.words import BRIEF, METRICS, STATUSES, TIMED, show_pace, show_stopwatch
from ttft_tui.ui.lines import Line, first_fitting, fit, size, spread
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.scene import USUAL_VIEW, Scene

# The pace of a reply that is still streaming comes from its latest chunks.
FEWEST_PACE_CHUNKS = 4
MOST_PACE_CHUNKS = 100
# A figure that changed with each token could not be read, so it moves four times a second.
PACE_EVERY_NS = SECOND // 4


DIGITS_WIDTH = 10
UNIT = " s  "
NO_UNIT = " " * len(UNIT)
SEPARATOR = " · "
ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}


def ordinal(place: int) -> str:
    if place % 100 in (11, 12, 13):
        return f"{place}th"
    return f"{place}{ORDINAL_ENDINGS.get(place % 10, 'th')}"


def abbreviation(metric: Metric) -> str:
    """Three letters, such as "tok" or "ans"."""
    return BRIEF[metric][:3]


def pace(attempt: Attempt) -> str:
    if attempt.record:
        return show_pace(attempt.record.tpot_ns)
    if not attempt.chunks:
        return ""
    latest_ns = attempt.chunks[-1].at_ns
    last_update_ns = latest_ns - latest_ns % PACE_EVERY_NS
    end = bisect_left(attempt.chunks, last_update_ns, key=attrgetter("at_ns"))
    start = max(0, end - MOST_PACE_CHUNKS)
    return _running_pace(tuple(attempt.chunks[start:end]))


@lru_cache(maxsize=128)
def _running_pace(chunks: tuple[Chunk, ...]) -> str:
    if len(chunks) < FEWEST_PACE_CHUNKS:
        return ""
    tokens = spread_tokens(chunks, tokens_so_far(chunks))
    tpot_ns = time_per_token(chunks, tokens)
    return f"~{show_pace(tpot_ns)}" if tpot_ns else ""


@lru_cache(maxsize=128)
def large_digits(figure: str) -> tuple[str, str, str]:
    rendered = Digits(figure).render(Style(bold=True))
    text = "".join(part.text for part in rendered if isinstance(part, Segment))
    top, middle, bottom, *_ = text.split("\n")
    return top, middle, bottom


def _bad_ending(turn: ShownTurn | None) -> str | None:
    """The status of a request that has ended, unless it ended well."""
    record = turn.latest.record if turn else None
    return record.status if record and record.status != "ok" else None


def _caption(turn: ShownTurn | None, metric: Metric, frozen: bool) -> str:
    if turn is None:
        return "ready"
    if turn.warmup:
        return "warming up"
    if turn.unusable:
        return "unusable"
    if frozen:
        return METRICS[metric]
    return f"no {BRIEF[metric]}" if turn.record else "waiting"


def _is_late(waited_ns: int, metric: Metric, budget: Budget) -> bool:
    return metric == budget.metric and budget.limit_ns is not None and waited_ns > budget.limit_ns


class Stopwatch:
    """It runs until the request reaches what the budget times, or what a view other than the usual one shows first."""

    def __init__(self, scene: Scene, ink: Palette) -> None:
        self._scene = scene
        self._ink = ink
        follows_the_budget = scene.figures and scene.view == USUAL_VIEW
        self._metric = scene.board.budget.metric if follows_the_budget else TIMED[scene.view]
        self._place = scene.board.rank(scene.lane) if scene.figures else None

        turn = scene.lane.turn
        reached_ns = turn.reached(self._metric) if turn else None
        waited_ns = turn.elapsed(scene.now_ns) if turn else 0
        frozen = reached_ns is not None
        self._figure = show_stopwatch(waited_ns if reached_ns is None else reached_ns, frozen)

        status = _bad_ending(turn)
        is_unusable = turn is not None and turn.unusable
        self._caption = STATUSES[status] if status else _caption(turn, self._metric, frozen)
        self._caption_role = "muted" if status in (None, "cancelled") and not is_unusable else "bad"

        self._figure_role: str | int
        if is_unusable:
            self._figure_role = "bad"
        elif frozen:
            self._figure_role = scene.color
        elif status:
            self._figure_role = self._caption_role
        elif _is_late(waited_ns, self._metric, scene.board.budget):
            self._figure_role = "warn"
        else:
            self._figure_role = "waiting"

    def small(self, width: int) -> list[Line]:
        """One line: the figure, its caption, the facts that fit, and the rank at the far end."""
        ink = self._ink
        figure = Segment(f"{self._figure} s ", ink(self._figure_role, bold=True))
        caption = self._caption
        runs_into_rank = self._place and len(figure.text) + len(caption) + len(ordinal(self._place)) >= width
        if runs_into_rank:
            caption = caption.removeprefix("first ")
        left = [figure, Segment(caption, ink(self._caption_role))]
        rank = self._rank(width - size(left) - 1)
        room = width - size(rank) - 1
        for fact in self._facts():
            if size(left) + len(SEPARATOR) + size(fact) <= room:
                left += [self._muted(SEPARATOR), *fact]
        return [spread(left, rank, width, ink())]

    def large(self, width: int) -> list[Line]:
        """Three lines of large digits. Beside them are the caption and the rank, over two lines of facts."""
        ink = self._ink
        top, middle, bottom = large_digits(self._figure)
        room = width - max(DIGITS_WIDTH, len(top)) - len(UNIT)
        rank = self._rank(room - len(self._caption) - 1)
        heading = spread([Segment(self._caption, ink(self._caption_role))], rank, room, ink())
        upper_facts, lower_facts = self._facts_on_two_lines(room)
        style = ink(self._figure_role)
        blank = ink()
        return [
            [Segment(top.rjust(DIGITS_WIDTH) + NO_UNIT, style), *fit(heading, room, blank)],
            [Segment(middle.rjust(DIGITS_WIDTH) + NO_UNIT, style), *fit(upper_facts, room, blank)],
            [Segment(bottom.rjust(DIGITS_WIDTH) + UNIT, style), *fit(lower_facts, room, blank)],
        ]

    def _muted(self, text: str) -> Segment:
        return Segment(text, self._ink("muted"))

    def _rank(self, room: int) -> Line:
        """The rank follows the budget. If that times something other than the stopwatch does, the rank says what."""
        if not self._place:
            return []
        text = ordinal(self._place)
        style = self._ink(self._scene.color, bold=True) if self._place == 1 else self._ink("muted")
        rank = Segment(text, style)
        ranked_by = self._scene.board.budget.metric
        if ranked_by == self._metric:
            return [rank]
        name = first_fitting([f"{BRIEF[ranked_by]} ", f"{abbreviation(ranked_by)} "], room - len(text))
        return [self._muted(name), rank] if name else [rank]

    def _facts(self) -> list[Line]:
        """What else is known of the request, the most useful first."""
        lane = self._scene.lane
        facts = []
        if lane.open > 1:
            facts.append([self._muted(f"{lane.open} in flight")])
        turn = lane.turn
        if turn is None:
            return facts
        if phase := self._phase(turn):
            facts.append(phase)
        if speed := pace(turn.latest):
            facts.append([self._muted(speed)])
        total_ns = turn.reached("total")
        if total_ns is not None and self._metric != "total":
            facts.append(self._moment("done", total_ns))
        return facts

    def _facts_on_two_lines(self, width: int) -> tuple[Line, Line]:
        """The third fact joins the second, if it fits."""
        facts = iter(self._facts())
        first = next(facts, [])
        second = next(facts, [])
        third = next(facts, [])
        if third and size(second) + len(SEPARATOR) + size(third) <= width:
            return first, [*second, self._muted(SEPARATOR), *third]
        return first, second

    def _phase(self, turn: ShownTurn) -> Line:
        """Where a turn has got to with its tools. Or else when the answer began, unless the reply began with it."""
        # After a step that failed, a tapped application is about to try again, and runs no tool.
        if turn.awaits_tools and not _bad_ending(turn):
            return [Segment("waiting for a tool", self._ink("accent"))]
        if len(turn.steps) > 1:
            return [self._muted(f"{len(turn.steps)} steps")]
        attempt = turn.latest
        if not attempt.chunks:
            return []
        first_token_ns = attempt.first_token_ns
        if self._metric != "ttft" and first_token_ns not in (None, attempt.reached(self._metric)):
            return self._moment("token", first_token_ns)
        began_with_answer = attempt.chunks[0].kind == "answer" and attempt.first_answer_ns == attempt.first_token_ns
        if began_with_answer:
            return []
        if attempt.first_answer_ns is not None:
            what = "tool call" if attempt.chunks[-1].kind == "tool" else "answer"
            return self._moment(what, attempt.first_answer_ns)
        if attempt.record:
            return []
        return [Segment("still thinking", self._ink("reasoning"))]

    def _moment(self, what: str, ns: int | None) -> Line:
        return [self._muted(f"{what} at "), Segment(show_duration(ns), self._ink())]
