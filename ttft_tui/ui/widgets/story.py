"""A pane's conversation so far. It follows the end, unless the user has scrolled back."""

from ttft_tui.figures.attempts import ShownTurn
from ttft_tui.ui.lines import Line
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.scene import Scene
from ttft_tui.ui.widgets.turn_lines import TurnLines

# In a lower pane, a blank line between turns costs more than it helps.
GAPS_FROM_ROWS = 8


class Story:
    def __init__(self) -> None:
        self._first_turn: ShownTurn | None = None
        self._made_for: object = None
        self._earlier: list[Line] = []
        self._earlier_turns = 0
        self._last_top = 0
        self._scrolled_to: int | None = None

    def scroll(self, step: int) -> bool:
        """Returns whether it moved."""
        before = self._last_top if self._scrolled_to is None else self._scrolled_to
        top = min(max(0, before + step), self._last_top)
        self._scrolled_to = top if top < self._last_top else None
        return top != before

    def draw(self, scene: Scene, width: int, height: int, ink: Palette) -> list[Line]:
        if height <= 0:
            return []
        turn_lines = TurnLines(scene.lane.turns[-1], scene, width, ink)
        steps = turn_lines.steps()
        lines = self._lines_before(scene, width, height, ink) + turn_lines.question() + steps
        self._last_top = max(0, len(lines) - height)
        pinned = turn_lines.question(rows=1)
        reply_fills_the_pane = len(pinned) + len(steps) >= height
        if self._scrolled_to is None and reply_fills_the_pane and height > 1:
            # The question's line has the wait, so it stays while the reply scrolls under it.
            rows_for_reply = height - len(pinned)
            return pinned + steps[-rows_for_reply:]
        top = self._last_top if self._scrolled_to is None else min(self._scrolled_to, self._last_top)
        return lines[top : top + height]

    def _lines_before(self, scene: Scene, width: int, height: int, ink: Palette) -> list[Line]:
        """Those of the earlier turns, which no longer change and so are kept."""
        turns = scene.lane.turns
        earlier = turns[:-1]
        has_gaps = height >= GAPS_FROM_ROWS
        made_for = (width, has_gaps, scene.view, ink)
        if turns[0] is not self._first_turn or made_for != self._made_for:
            self._first_turn = turns[0]
            self._made_for = made_for
            self._earlier = []
            self._earlier_turns = 0
            self._scrolled_to = None
        for turn in earlier[self._earlier_turns :]:
            turn_lines = TurnLines(turn, scene, width, ink)
            self._earlier += turn_lines.question() + turn_lines.steps()
            if has_gaps:
                self._earlier.append([])
        self._earlier_turns = len(earlier)
        return self._earlier
