"""The app: it wires the workspace to the screens, keeps the frames coming and holds the theme."""

import contextlib
import time
import traceback
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.events import Event, Key
from textual.screen import Screen
from textual.timer import Timer

from ttft_tui.config import editing, themes
from ttft_tui.core import events
from ttft_tui.core.errors import TtftError
from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import one_line, printable
from ttft_tui.core.units import plural
from ttft_tui.figures import stats
from ttft_tui.ui import bindings
from ttft_tui.ui.base import FRAME_S, Host
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.screens.main import MainScreen
from ttft_tui.ui.workspace import Workspace

if TYPE_CHECKING:
    from ttft_tui.config.discovery import Reach
    from ttft_tui.replay.blind import BlindTest

IDLE_S = 0.5
# Frames drawn after the last change, which let layout and late events settle.
COAST_FRAMES = 6


class TtftApp(Host):
    CSS_PATH = "app.tcss"
    TITLE = "ttft-tui"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "interrupt", priority=True, show=False)]

    def __init__(
        self,
        work: Workspace,
        theme: str | None = None,
        notices: Iterable[str] = (),
        held: bool = False,
        blind: "BlindTest | None" = None,
    ) -> None:
        super().__init__()
        self.work, self.actions = work, bindings.remapped(work.config.keys)
        self.failure: TtftError | None = None
        self.main = MainScreen("race" if work.source else "library")
        self._notices, self._held, self._blind = list(notices), held, blind
        self._frames: Timer | None = None
        self._coast, self._framed_at = 0, 0.0
        self._theme_file: tuple[Path, float] | None = None
        if theme:
            themes.load(theme)  # asked for by flag, so a bad one is an error and not a toast
        if not self._use_theme(theme or work.config.theme or themes.DEFAULT):
            self._apply(Palette(themes.DEFAULT, themes.built_in()))

    @property
    def _on_main(self) -> bool:
        """A timer can fire while the app closes, when there is no screen to ask for."""
        return self.screen_stack[-1:] == [self.main]

    def get_default_screen(self) -> Screen[None]:
        return self.main

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"lines": "gray"}

    def on_mount(self) -> None:
        self.set_keymap({id_: self.actions[id_].keys for id_ in self.work.config.keys})
        self._frames = self.set_interval(FRAME_S, self._frame)
        self.set_interval(IDLE_S, self._look_around)
        if self._blind:
            from ttft_tui.ui.screens.blind_screen import open_blind_test

            open_blind_test(self, self._blind)
        self.call_after_refresh(self._after_first_frame)

    def _after_first_frame(self) -> None:
        live = self.work.live
        if live and not live.started and not self._held:
            live.start()
            self._notices += filter(None, [live.setup.cost_line()])
        self.wake()
        self.aside(lambda: stats.verdict(1, 1), lambda _: None)  # loads scipy before a badge needs it
        if self.work.demo:
            self.aside(self._survey, self._offer)

    def _survey(self) -> "list[Reach]":
        from ttft_tui.config import discovery

        return discovery.survey(self.work.config)

    def _offer(self, reaches: "list[Reach]") -> None:
        found = [
            f"{r.provider} ({plural(len(r.models), 'model')})" if r.models else f"{r.provider} key"
            for r in reaches
            if r.ready
        ]
        if found:
            self.work.offer = one_line(f"Found {', '.join(found[:3])}. Press {self.key_for('add')} to race your own.")
            self.wake()

    def show_page(self, name: str) -> None:
        self.main.show_page(name)

    def wake(self) -> None:
        self._coast = COAST_FRAMES
        if self._frames:
            self._frames.resume()
            self.main.tick()

    def _follow_live(self) -> bool:
        """Whether the live run has anything new to draw."""
        if not (live := self.work.live):
            return False
        try:
            taken = live.drain()
        except TtftError as error:
            if len(self.work.runs) == 1 and not self._held:
                self.failure = error
                self.exit()
            live.board.apply(halted := events.Halted(str(error), fatal=True))
            taken = [halted]
        for event in taken:
            if isinstance(event, events.Halted):
                self.tell(event.message, "error" if event.fatal else "warning")
            elif isinstance(event, events.Noticed):
                self._notices.append(event.text)
            elif isinstance(event, events.Logged):
                self.tell(event.text, "warning" if event.alarming else "information")
        if live.expired:
            self.exit()
        lanes = () if self.work.watching else live.board.lanes.values()
        return bool(taken) or (live.started and not live.over and any(lane.open for lane in lanes))

    async def on_event(self, event: Event) -> None:
        """A key goes ahead of the next frame, unless that is overdue, and then draws one of its own."""
        if (
            isinstance(event, Key)
            and self._frames
            and self._coast > 0
            and time.monotonic() - self._framed_at < 2 * FRAME_S
        ):
            self._frames.reset()
        await super().on_event(event)

    def _frame(self) -> None:
        self._framed_at = time.monotonic()
        moving = self._follow_live()
        if player := self.work.player:
            was_moving = player.moving and self._on_main and self.main.page.id == "race"
            player.tick() if was_moving else player.hold()
            moving = moving or was_moving
        self._coast = COAST_FRAMES if moving else self._coast - 1
        live = self.work.live
        expecting = live and live.started and not (live.over or live.paused or live.board.idle or self.work.watching)
        if self._coast > 0 and self._on_main:
            self.main.tick()
        elif self._coast <= 0 and self._frames and not expecting:
            self._frames.pause()

    def _look_around(self) -> None:
        """What may change while no frames are drawn: late events, a countdown, the theme's file."""
        while self._notices and self._on_main:
            self.tell(self._notices.pop(0), "warning")
        if self._follow_live():
            self.wake()
        elif self._coast <= 0 and self._on_main and self.work.live:
            self.main.tick()
        with contextlib.suppress(OSError):
            if self._theme_file and self._theme_file[0].stat().st_mtime != self._theme_file[1]:
                self._use_theme(self._theme_file[0].stem)

    def _apply(self, palette: Palette) -> None:
        self.palette = palette
        self.register_theme(theme := palette.for_textual())
        if self.theme == theme.name:
            self.mutate_reactive(App.theme)
        self.theme = theme.name
        if self._frames:
            self.main.repaint()

    def _use_theme(self, name: str) -> bool:
        """A theme that is broken leaves the colours as they are, and is tried again when it is saved."""
        with contextlib.suppress(KeyError, OSError):
            path = themes.available()[name]
            self._theme_file = path, path.stat().st_mtime
        try:
            self._apply(Palette(name, themes.load(name)))
        except TtftError as error:
            self._notices.append(str(error))
            return False
        return True

    def choose_theme(self, name: str) -> None:
        if self._use_theme(name):
            self.clear_notifications()
            try:
                editing.save(name, "theme")
            except TtftError as error:
                self.tell(f"The theme is not remembered. {error}", "warning")
            else:
                self.tell(f"Theme: {name}")

    def do_theme(self) -> None:
        names = list(themes.available())
        current = self._theme_file[0].stem if self._theme_file else self.palette.name
        self.choose_theme(names[(names.index(current) + 1) % len(names)] if current in names else names[0])

    def do_quit(self) -> None:
        self.exit()

    def action_interrupt(self) -> None:
        self.exit(130)

    def action_command_palette(self) -> None:
        if self._on_main:
            super().action_command_palette()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for action in self.main.offered():
            key = f"key: {bindings.show_key(action.keys)}"
            yield SystemCommand(action.help, key.replace("[", "\\["), partial(self.main.action_do, action.id))
        for name in themes.available():
            yield SystemCommand(
                f"Theme: {one_line(name)}", "Use these colours, and remember them", partial(self.choose_theme, name)
            )

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, and those can hold keys."""
        hidden = [secret for run in self.work.runs for secret in run.setup.secrets]
        self.panic(Text(printable(scrub(traceback.format_exc(), hidden))))
