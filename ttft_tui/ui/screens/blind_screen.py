"""The blind test. It is a screen of its own, so that nothing else shows through."""

from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from ttft_tui.core.text import one_line
from ttft_tui.replay.blind import BlindTest
from ttft_tui.ui.base import FRAME_S, Host, host
from ttft_tui.ui.lines import Line, spread
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.grid import Grid
from ttft_tui.ui.widgets.pane import Pane
from ttft_tui.ui.widgets.reveal import Reveal


class Banner(Canvas):
    """A line that the screen writes: some on the left, some on the right."""

    parts: tuple[Line, Line] = ([], [])

    def draw(self, width: int, height: int) -> list[Line]:
        return [spread(*self.parts, width, self.ink())]


class BlindScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("escape,q", "leave"),
        ("enter", "reveal"),
        ("space", "again"),
        ("v", "view"),
    ]

    def __init__(self, test: BlindTest) -> None:
        super().__init__()
        self._test, self._player = test, test.deal()
        self._revealed = False

    def compose(self) -> ComposeResult:
        self._top, self._question, self._grid, self._reveal, self._keys = (
            Banner(),
            Banner(),
            Grid(),
            Reveal(self._test),
            Banner(),
        )
        self._reveal.display = False
        yield from (self._top, self._question, self._grid, self._reveal, self._keys)

    def on_mount(self) -> None:
        self.app.clear_notifications()
        self._timer = self.set_interval(FRAME_S, self._tick)

    def on_resize(self) -> None:
        self._timer.resume()

    def _tick(self) -> None:
        app, player, test = host(self), self._player, self._test
        ink, letters = app.palette, list(player.board.lanes)
        player.tick()
        hints = {"esc": "close"}
        if not self._revealed:
            self._grid.show(player.board, player.now_ns, app.work.view, blind=True, figures=False)
            picks = f"a–{letters[-1].lower()}" if len(letters) > 2 else "a b"
            hints = {picks: "felt faster", "=": "can't tell", "space": "again", "v": "view", "enter": "reveal"}
        leader = None if self._revealed else player.board.leader
        self._question.parts = [Segment("  " + one_line((leader and leader.prompt) or "")[:400], ink(italic=True))], []
        status = "" if self._revealed else f"{app.work.view} view   {len(test.picks) + 1} of {test.rounds} "
        title = [
            Segment("  Blind test", ink("accent", bold=True)),
            Segment("" if self._revealed else "  Which feels faster?", ink()),
        ]
        marks = [Segment(" simulated ", ink("warn", bold=True, filled=True)), Segment("  ", ink())] * test.simulated
        self._top.parts = title, [*marks, Segment(status, ink("muted"))]
        self._keys.parts = (
            [
                s
                for k, w in hints.items()
                for s in (Segment(f"  {k} ", ink("accent", bold=True)), Segment(w, ink("muted")))
            ],
            [],
        )
        for line in (self._top, self._question, self._keys):
            line.redraw()
        if self._revealed or not player.moving:
            self._timer.pause()

    def _pick(self, place: int | None) -> None:
        if self._revealed:
            return
        self._test.pick(place)
        if self._test.done:
            self.action_reveal()
        else:
            self._player = self._test.deal()
        self._timer.resume()

    def on_key(self, event: events.Key) -> None:
        letters = list(self._player.board.lanes)
        if (letter := (event.character or "").upper()) in letters:
            self._pick(letters.index(letter))
        elif event.character == "=":
            self._pick(None)

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if not message.twice:
            self._pick(list(self._player.board.lanes).index(message.label))

    def action_again(self) -> None:
        self._player.seek(0)
        self._timer.resume()

    def action_view(self) -> None:
        host(self).work.next_view()
        self.action_again()

    def action_reveal(self) -> None:
        if self._test.picks:
            self._revealed, self._grid.display, self._reveal.display = True, False, True
            self._timer.resume()

    def action_leave(self) -> None:
        self.dismiss() if self._revealed or not self._test.picks else self.action_reveal()


def open_blind_test(app: Host, test: BlindTest) -> None:
    screen = BlindScreen(test)
    if app.work.player:
        app.work.player.paused = True
    app.push_screen(screen)
