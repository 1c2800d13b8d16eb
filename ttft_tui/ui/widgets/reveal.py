"""The end of a blind test: the user's picks, and the clocks that agreed."""

from rich.segment import Segment

from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural
from ttft_tui.replay.blind import BlindTest
from ttft_tui.ui.lines import Line, boxed, fit, size, wrapped
from ttft_tui.ui.widgets.canvas import Canvas


class Reveal(Canvas):
    def __init__(self, test: BlindTest) -> None:
        super().__init__()
        self._test = test

    def _bars(self, rows: list[tuple[str, int, str | int]], width: int) -> list[Line]:
        ink, total = self.ink, max(1, self._test.decided)
        names = min(width // 2, max(14, *(size([Segment(name)]) + 2 for name, _, _ in rows)))
        cells = width - names - 8
        return [
            [
                *fit([Segment(name, ink(role))], names, ink()),
                Segment("■" * round(cells * count / total), ink(role)),
                Segment("·" * (cells - round(cells * count / total)), ink("lines")),
                Segment(f"{count}/{self._test.decided}".rjust(8), ink()),
            ]
            for name, count, role in rows
        ]

    def draw(self, width: int, height: int) -> list[Line]:
        ink, test = self.ink, self._test
        inner = min(width, 84) - 4
        votes = [(one_line(label), count, test.labels.index(label)) for label, count in test.votes]
        best = max(count for _, count in test.agreement)
        winners = [words for words, count in test.agreement if count == best]
        verdict = f"Your picks followed {' and '.join(winners)} most often."
        if len(winners) == len(test.agreement):
            verdict = "No clock agreed with you more than another."
        ties = len(test.picks) - test.decided
        body = [
            [],
            [Segment("Felt faster", ink(bold=True))],
            *self._bars([*votes[: max(2, height - 14)]], inner),
            [],
            [Segment("The pane you picked was also the fastest by", ink(bold=True))],
            *self._bars([(words, count, "accent") for words, count in test.agreement], inner),
            [],
            *wrapped(verdict + f" You could not tell in {plural(ties, 'round')}." * bool(ties), inner, ink()),
            [],
        ]
        title = [Segment(f"After {plural(len(test.picks), 'round')}", ink("accent", bold=True))]
        box = boxed(body, inner + 4, ink("lines"), (title, []), ([], []))
        margin = Segment(" " * ((width - inner - 4) // 2), ink())
        return [[]] * max(0, (height - len(box)) // 2) + [[margin, *line] for line in box]
