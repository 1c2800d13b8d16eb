"""The line above the panes."""

from typing import TYPE_CHECKING, NamedTuple

from rich.segment import Segment

from ttft_tui.core.options import Settings
from ttft_tui.core.text import one_line, shorten
from ttft_tui.core.units import show_round_duration
from ttft_tui.figures.words import METRICS
from ttft_tui.planning.plan_words import what_it_costs
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, size, spread
from ttft_tui.ui.source import Feed, Source
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.grid import Grid
from ttft_tui.ui.widgets.scene import USUAL_VIEW
from ttft_tui.ui.widgets.waterfall import legend

if TYPE_CHECKING:
    from ttft_tui.replay.player import Player

# More than a line holds. A prompt may be megabytes long, and is measured on every frame.
LONGEST_PROMPT = 400
# The spaces before and after the legend, and at least one more to part it from the prompt.
AROUND_LEGEND = 5


class Words(NamedTuple):
    text: str
    role: str = "muted"
    italic: bool = False


class Caption(Canvas):
    """The round's prompt, and what else the user should know about the panes."""

    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self._grid = grid

    def draw(self, width: int, height: int) -> list[Line]:
        ink = self.ink
        words = self._words()
        left = [Segment("  " + one_line(words.text), ink(words.role, italic=words.italic))]
        source = host(self).work.source
        if source is None:
            return [left]
        right = [Segment(f"  {note}", ink("accent")) for note in self._notes()]
        key = legend(ink)
        has_its_own_legend = source.board.calls or source.board.load
        key_fits = size(left) + size(right) + size(key) + AROUND_LEGEND <= width
        if key_fits and not has_its_own_legend:
            right += [Segment("   ", ink()), *key]
        right.append(Segment(" ", ink()))
        return [spread(left, right, width, ink())]

    def _words(self) -> Words:
        app = host(self)
        if app.work.player:
            return _about_replay(app.work.player)
        if app.work.feed:
            return self._about_feed(app.work.feed)
        return Words(f"Nothing is open. Press {app.key_for('add')} to race some models.")

    def _about_feed(self, feed: Feed) -> Words:
        app = host(self)
        live = app.work.live
        if feed.board.halted:
            return Words(feed.board.halted.message, "bad")
        if live and not live.started:
            cost = "" if live.setup.settings.is_search else what_it_costs(live.setup)
            return Words(f"Nothing is sent until you press {app.key_for('pause')}. {cost}", "text")
        if feed.activity:
            return Words(f"{feed.activity}…")
        if feed.board.idle and not (feed.board.leader and feed.board.leader.is_typed):
            return Words(
                f"Done. Press {app.key_for('stats')} for the answer, or {app.key_for('settings')} to try more.", "good"
            )
        return _prompt(feed)

    def _notes(self) -> list[str]:
        app = host(self)
        grid = self._grid
        notes = []
        if app.work.is_tapping and not app.work.awaits_a_call:
            ours, _ = app.work.addresses[0]
            notes.append(one_line(ours))
        if grid.is_scrolled:
            notes.append(f"scrolled back · {app.key_for('back')}")
        if app.work.view != USUAL_VIEW:
            notes.append(f"{app.work.view} view")
        if grid.pages > 1:
            unit = "pane" if grid.zoomed else "page"
            notes.append(f"{unit} {grid.page + 1}/{grid.pages} · {app.key_for('page_down')}")
        return notes


def _about_replay(player: "Player") -> Words:
    leader = player.board.leader
    if leader is None or leader.prompt or player.board.load:
        return _prompt(player)
    if any("imported_from" in part.info.environment for part in player.parts()):
        return Words("Imported: the pace between the first and last token is not recorded.")
    return Words("No text was kept.")


def _about_load(source: Source, settings: Settings) -> Words:
    kept = f"95% of {METRICS[source.board.budget.metric]}s"
    limit_ns = source.board.budget.limit_ns
    if settings.is_search and limit_ns:
        return Words(f"Looking for the most load with {kept} within {show_round_duration(limit_ns)}.")
    return Words("Each cell is a stream, and each level has figures of its own.")


def _prompt(source: Source) -> Words:
    if source.board.load:
        return _about_load(source, source.board.load)
    leader = source.board.leader
    prompt = leader.prompt if leader else None
    text = shorten(prompt or "", LONGEST_PROMPT)
    if leader and leader.conversation is not None:
        which = "Chat" if leader.is_typed else f"Conversation {leader.conversation:,}"
        text = f"{which}, turn {leader.number:,}: {text}"
    return Words(text, "text", italic=True)
