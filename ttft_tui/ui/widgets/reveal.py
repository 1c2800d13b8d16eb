"""The end of a blind test: the user's picks, and the clocks that agreed."""

from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural
from ttft_tui.replay.blind import BlindTest
from ttft_tui.ui.lines import Line, boxed, fit, wrapped
from ttft_tui.ui.widgets.canvas import BOX_COLUMNS, Canvas, blank_lines

WIDEST_BOX = 84
LEAST_NAME_WIDTH = 14
AFTER_NAME = 2
COUNT_WIDTH = 8
# On a low screen, the list of targets gives way to the rest of the box.
ROWS_BESIDES_TARGETS = 15
FEWEST_TARGETS = 2


class _Score(NamedTuple):
    name: str
    rounds: int
    role: str | int


def _verdict(test: BlindTest) -> str:
    best = max(count for _, count in test.agreement)
    winners = [clock for clock, count in test.agreement if count == best]
    if len(winners) == len(test.agreement):
        verdict = "No clock agreed with you more than another."
    else:
        verdict = f"Your picks followed {' and '.join(winners)} most often."
    ties = len(test.picks) - test.decided
    if ties:
        verdict += f" You could not tell in {plural(ties, 'round')}."
    return verdict


class Reveal(Canvas):
    def __init__(self, test: BlindTest) -> None:
        super().__init__()
        self._test = test

    def draw(self, width: int, height: int) -> list[Line]:
        ink = self.ink
        box_width = min(width, WIDEST_BOX)
        most_targets = max(FEWEST_TARGETS, height - ROWS_BESIDES_TARGETS)
        body = self._body(box_width - BOX_COLUMNS, most_targets)
        title = [Segment(f"After {plural(len(self._test.picks), 'round')}", ink("accent", bold=True))]
        box = boxed(body, box_width, ink("lines"), top=(title, []), bottom=([], []))
        above = blank_lines((height - len(box)) // 2)
        margin = Segment(" " * ((width - box_width) // 2), ink())
        return above + [[margin, *line] for line in box]

    def _body(self, width: int, most_targets: int) -> list[Line]:
        ink = self.ink
        test = self._test
        targets = [_Score(one_line(label), count, role=test.labels.index(label)) for label, count in test.votes]
        clocks = [_Score(clock, count, role="accent") for clock, count in test.agreement]
        return [
            [],
            [Segment("Felt faster", ink(bold=True))],
            *self._bars(targets[:most_targets], width),
            [],
            [Segment("The pane you picked was also the fastest by", ink(bold=True))],
            *self._bars(clocks, width),
            [],
            *wrapped(_verdict(test), width, ink()),
            [],
        ]

    def _bars(self, scores: list[_Score], width: int) -> list[Line]:
        ink = self.ink
        decided = self._test.decided
        longest_name = max(cell_len(score.name) for score in scores)
        name_width = min(width // 2, max(LEAST_NAME_WIDTH, longest_name + AFTER_NAME))
        bar_width = width - name_width - COUNT_WIDTH
        lines = []
        for score in scores:
            filled = round(bar_width * score.rounds / max(1, decided))
            name = fit([Segment(score.name, ink(score.role))], name_width, ink())
            bar = [Segment("■" * filled, ink(score.role)), Segment("·" * (bar_width - filled), ink("lines"))]
            count = Segment(f"{score.rounds}/{decided}".rjust(COUNT_WIDTH), ink())
            lines.append([*name, *bar, count])
        return lines
