"""The blind test. It is a screen of its own, so that nothing else shows through."""

from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from ttft_tui.core.text import one_line
from ttft_tui.replay.blind import BlindTest
from ttft_tui.ui.base import Host, host
from ttft_tui.ui.frames import FRAME_S
from ttft_tui.ui.lines import Line, spread
from ttft_tui.ui.widgets.bars import simulated_mark
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.caption import LONGEST_PROMPT
from ttft_tui.ui.widgets.grid import Grid
from ttft_tui.ui.widgets.pane import Pane
from ttft_tui.ui.widgets.reveal import Reveal


class Banner(Canvas):
    """A line that the screen writes: some on the left, some on the right."""

    def __init__(self) -> None:
        super().__init__()
        self._left: Line = []
        self._right: Line = []

    def show(self, left: Line, right: Line | None = None) -> None:
        self._left = left
        self._right = right or []
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        return [spread(self._left, self._right, width, self.ink())]


class BlindScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("escape,q", "leave"),
        ("enter", "reveal"),
        ("space", "again"),
        ("v", "view"),
    ]

    def __init__(self, test: BlindTest) -> None:
        super().__init__()
        self._test = test
        self._player = test.deal()
        self._revealed = False

    def compose(self) -> ComposeResult:
        self._top = Banner()
        self._question = Banner()
        self._grid = Grid()
        self._reveal = Reveal(self._test)
        self._reveal.display = False
        self._keys = Banner()
        yield from (self._top, self._question, self._grid, self._reveal, self._keys)

    def on_mount(self) -> None:
        self.app.clear_notifications()  # a toast may name a model
        self._frames = host(self).clock.every(FRAME_S, self, self._frame)

    def on_resize(self) -> None:
        self._frames.resume()

    @property
    def _letters(self) -> list[str]:
        return list(self._player.board.lanes)

    # Drawing

    def _frame(self) -> None:
        self._player.tick(host(self).clock.now_ns())
        if self._revealed:
            self._draw_result()
        else:
            self._draw_round()
        if self._revealed or not self._player.moving:
            self._frames.pause()

    def _draw_round(self) -> None:
        view = host(self).work.view
        board = self._player.board
        self._grid.show(board, self._player.now_ns, view, blind=True, figures=False, at_rest=self._player.finished)
        progress = f"{len(self._test.picks) + 1} of {self._test.rounds}"
        self._draw_top(task="  Which feels faster?", status=f"{view} view   {progress} ")
        prompt = board.leader.prompt if board.leader else None
        self._draw_question(prompt or "")
        picks = "a b" if len(self._letters) == 2 else f"a–{self._letters[-1].lower()}"
        self._draw_keys({picks: "felt faster", "=": "can't tell", "space": "again", "v": "view", "enter": "reveal"})

    def _draw_result(self) -> None:
        self._draw_top(task="", status="")
        self._draw_question("")
        self._draw_keys({"esc": "close"})

    def _draw_top(self, task: str, status: str) -> None:
        ink = host(self).palette
        left = [Segment("  Blind test", ink("accent", bold=True)), Segment(task, ink())]
        right: Line = []
        if self._test.simulated:
            right += [simulated_mark(ink), Segment("  ", ink())]
        right.append(Segment(status, ink("muted")))
        self._top.show(left, right)

    def _draw_question(self, prompt: str) -> None:
        ink = host(self).palette
        self._question.show([Segment("  " + one_line(prompt)[:LONGEST_PROMPT], ink(italic=True))])

    def _draw_keys(self, hints: dict[str, str]) -> None:
        ink = host(self).palette
        line: Line = []
        for keys, words in hints.items():
            line += [Segment(f"  {keys} ", ink("accent", bold=True)), Segment(words, ink("muted"))]
        self._keys.show(line)

    # Keys and the mouse

    def _pick(self, letter: str | None) -> None:
        """With no letter, the user could not tell."""
        if self._revealed:
            return
        self._test.pick(None if letter is None else self._letters.index(letter))
        if self._test.done:
            self.action_reveal()
        else:
            self._player = self._test.deal()
        self._frames.resume()

    def on_key(self, event: events.Key) -> None:
        if event.character == "=":
            self._pick(None)
        elif event.character and event.character.upper() in self._letters:
            self._pick(event.character.upper())

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if not message.twice:
            self._pick(message.label)

    def action_again(self) -> None:
        self._player.seek(0)
        self._frames.resume()

    def action_view(self) -> None:
        host(self).work.next_view()
        self.action_again()

    def action_reveal(self) -> None:
        if self._test.picks:
            self._revealed = True
            self._grid.display = False
            self._reveal.display = True
            self._frames.resume()

    def action_leave(self) -> None:
        """Picks that were made are revealed first."""
        if self._test.picks and not self._revealed:
            self.action_reveal()
        elif self.is_active:  # the key may come twice
            self.dismiss()


def open_blind_test(app: Host, test: BlindTest) -> None:
    screen = BlindScreen(test)
    if app.work.player:
        app.work.player.paused = True
    app.push_screen(screen)
