"""The app: it wires the workspace to the screens, keeps the frames coming and holds the theme."""

import contextlib
import math
import traceback
from collections import deque
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import App
from textual.binding import Binding, BindingType
from textual.events import Event, Key
from textual.screen import Screen

from ttft_tui.config import editing, themes
from ttft_tui.core import events
from ttft_tui.core.errors import TtftError
from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import printable
from ttft_tui.figures import stats
from ttft_tui.ui import bindings
from ttft_tui.ui.app_clock import AppClock
from ttft_tui.ui.base import Host
from ttft_tui.ui.finder import FinderScreen
from ttft_tui.ui.frames import Frames
from ttft_tui.ui.offer import find_offer
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.screens.main import MainScreen
from ttft_tui.ui.screens.page import REST_PER_READ
from ttft_tui.ui.source import Feed
from ttft_tui.ui.theme_file import ThemeFile
from ttft_tui.ui.workspace import Workspace

if TYPE_CHECKING:
    from ttft_tui.replay.blind import BlindTest

LOOK_AROUND_S = 0.5
# What a shell reports for a command that ctrl+c has ended.
INTERRUPTED = 130


class TtftApp(Host):
    """A `held` run sends nothing until the user starts it. `failure` is what ended the app, if anything did."""

    CSS_PATH = "app.tcss"
    TITLE = "ttft-tui"
    # Textual's selection crashes on a double click in a toast. The terminal's own works, with shift held.
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "interrupt", priority=True, show=False)]

    def __init__(
        self,
        work: Workspace,
        theme: str | None = None,
        notices: Iterable[str] = (),
        held: bool = False,
        blind: "BlindTest | None" = None,
        clock: AppClock | None = None,
    ) -> None:
        super().__init__()
        self.work = work
        self.clock = clock or AppClock()
        self.actions = bindings.remapped(work.config.keys)
        self.failure: TtftError | None = None
        self.main = MainScreen("race" if work.source and not work.reopened_watch else "library")
        self._notices = deque(notices)
        self._held = held
        self._blind = blind
        self._follows_again_ns: float = 0
        self._frames = Frames(self.clock)
        self._theme_file: ThemeFile | None = None
        if theme:
            themes.load(theme)  # asked for by flag, so a bad one is an error and not a toast
        usable = self._use_theme(theme or work.config.theme or themes.DEFAULT)
        if not usable:
            self._apply(Palette(themes.DEFAULT, themes.built_in()))

    @property
    def _on_main(self) -> bool:
        # A timer can fire while the app closes, when there is no screen to ask for.
        return bool(self.screen_stack) and self.screen is self.main

    def get_default_screen(self) -> Screen[None]:
        return self.main

    def show_page(self, name: str) -> None:
        self.main.show_page(name)

    def open_settings(self, field: str = "", kind: str = "", recording: Path | None = None) -> None:
        from ttft_tui.ui.settings.opening import open_settings  # the first frame does not wait for it

        open_settings(self, field, kind, recording)

    # Starting

    def on_mount(self) -> None:
        self._bind_keys()
        self._frames.start(self, self._frame)
        self.clock.every(LOOK_AROUND_S, self, self._look_around)
        if self._blind:
            from ttft_tui.ui.screens.blind_screen import open_blind_test  # loads polars

            open_blind_test(self, self._blind)
        self.call_after_refresh(self._after_first_frame)

    def _bind_keys(self) -> None:
        """Textual's own keymap would take a moved key from every action that shares it."""
        declared = [(action.keys, f"screen.do('{action.id}')") for action in self.actions.values() if action.keys]
        for binding in Binding.make_bindings(declared):
            self.bind(binding.key, binding.action, show=False)

    def _after_first_frame(self) -> None:
        live = self.work.live
        if live and not live.started and not self._held:
            live.start()
            if cost := live.setup.cost_line():
                self._notices.append(cost)
        self.wake()
        self.aside(lambda: stats.verdict(1, 1), lambda _: None)  # loads scipy before a badge needs it
        if self.work.demo:
            self.aside(partial(find_offer, self.work.config, self.key_for("add")), self._make_offer)

    def _make_offer(self, offer: str) -> None:
        if offer:
            self.work.offer = offer
            self.wake()

    # Frames

    def wake(self) -> None:
        self._frames.wake()
        if self._frames.started:
            self.main.tick()

    def _starts_a_search(self, event: Key) -> bool:
        """A binding runs only once its key has bubbled back up, and letters that were typed meanwhile are lost."""
        search = self.actions["search"]
        is_its_key = event.character in search.all_keys or event.key in search.all_keys
        return is_its_key and self._on_main and search in self.main.offered()

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key):
            self._frames.put_off()  # the key goes first, and draws a frame of its own
            if self._starts_a_search(event):
                self.main.action_do("search")
                return
        await super().on_event(event)

    def _frame(self) -> None:
        feed_moved = self._follow_feed()
        replay_moved = self._play_replay()
        self._frames.count(moving=feed_moved or replay_moved)
        if self._frames.wanted:
            if self._on_main:
                self.main.tick()
        elif not self._expecting_requests():
            self._frames.sleep()

    def _look_around(self) -> None:
        """What may change while no frames are drawn: late events, a countdown, the theme's file."""
        while self._notices and self._on_main:
            self.tell(self._notices.popleft(), "warning")
        if self._follow_feed():
            self.wake()
        elif self.work.feed and self._on_main and not self._frames.wanted:
            self.main.tick()
        self._keep_following()
        with contextlib.suppress(OSError):  # an editor may remove the file while it saves
            if self._theme_file and self._theme_file.was_saved_again():
                self._use_theme(self._theme_file.name)

    def _keep_following(self) -> None:
        """Reads a run that another process is recording, and rests for longer the longer that takes."""
        player = self.work.player
        if player is None or not player.is_following or self.clock.now_ns() < self._follows_again_ns:
            return
        from ttft_tui.replay.following import Follower, News  # loads polars

        assert isinstance(player, Follower)
        began_ns = self.clock.now_ns()
        self._follows_again_ns = math.inf

        def take(news: News | None) -> None:
            now_ns = self.clock.now_ns()
            self._follows_again_ns = now_ns + REST_PER_READ * (now_ns - began_ns)
            if news:
                player.take(news)
                self.wake()

        def give_up(error: TtftError) -> None:
            player.is_following = False
            self.tell(error, "warning")

        self.aside(player.look, take, give_up)

    def _play_replay(self) -> bool:
        """Whether the replay moved. It stands still while it is out of sight."""
        player = self.work.player
        if player is None:
            return False
        in_sight = self._on_main and self.main.shows_panes
        if not (player.moving and in_sight):
            player.hold()
            return False
        player.tick(self.clock.now_ns())
        return True

    # Following a feed

    def _follow_feed(self) -> bool:
        """Whether the feed has anything new to draw."""
        feed = self.work.feed
        if feed is None:
            return False
        news = self._drain(feed)
        for event in news:
            self._announce(event)
        if feed.expired:
            self.exit()
        return bool(news) or self._stopwatch_runs(feed)

    def _drain(self, feed: Feed) -> list[events.Event]:
        try:
            return feed.drain()
        except TtftError as error:
            # A run that the command line started fails the command. One that the user started here only halts.
            from_command_line = len(self.work.runs) <= 1 and not self._held
            if from_command_line:
                self.failure = error
                self.exit()
            halted = events.Halted(str(error), fatal=True)
            feed.board.apply(halted)
            return [halted]

    def _announce(self, event: events.Event) -> None:
        if isinstance(event, events.Halted):
            self.tell(event.message, "error" if event.fatal else "warning")
        elif isinstance(event, events.Noticed):
            self._notices.append(event.text)
        elif isinstance(event, events.Logged):
            self.tell(event.text, "warning" if event.alarming else "information")

    def _is_racing(self, feed: Feed) -> bool:
        """A watch has no panes, and changes too seldom to need frames."""
        return feed.started and not feed.over and not self.work.watching

    def _stopwatch_runs(self, feed: Feed) -> bool:
        return self._is_racing(feed) and any(lane.open for lane in feed.board.lanes.values())

    def _expecting_requests(self) -> bool:
        feed = self.work.feed
        return feed is not None and self._is_racing(feed) and not feed.paused and not feed.board.idle

    # Themes

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"lines": "gray"}

    def _apply(self, palette: Palette) -> None:
        self.palette = palette
        theme = palette.for_textual()
        self.register_theme(theme)
        if self.theme == theme.name:
            self.mutate_reactive(App.theme)  # assigning the same name would do nothing
        self.theme = theme.name
        if self._frames.started:
            self.main.repaint()

    def _use_theme(self, name: str) -> bool:
        """A theme that is broken leaves the colours as they are, and is tried again when it is saved."""
        self._theme_file = ThemeFile.find(name) or self._theme_file
        try:
            self._apply(Palette(name, themes.load(name)))
        except TtftError as error:
            self._notices.append(str(error))
            return False
        return True

    def choose_theme(self, name: str) -> None:
        usable = self._use_theme(name)
        if not usable:
            return
        self.clear_notifications()
        try:
            editing.save(name, "theme")
        except TtftError as error:
            self.tell(f"The theme is not remembered. {error}", "warning")
        else:
            self.tell(f"Theme: {name}")

    def next_theme(self) -> None:
        names = list(themes.available())
        current = self._theme_file.name if self._theme_file else self.palette.name
        place = names.index(current) + 1 if current in names else 0
        self.choose_theme(names[place % len(names)])

    # The command palette, and ways out

    def action_command_palette(self) -> None:
        if self._on_main:
            self.push_screen(FinderScreen())

    def action_interrupt(self) -> None:
        self.exit(INTERRUPTED)

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, and those can hold keys."""
        report = scrub(traceback.format_exc(), self.work.secrets)
        self.panic(Text(printable(report)))
