"""The Race page: panes, the strip, and a prompt box or a replay's timeline."""

from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from ttft_tui.config import editing
from ttft_tui.core.errors import TtftError
from ttft_tui.core.text import well_formed
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.dialogs import Confirm
from ttft_tui.ui.screens.page import Handlers, Page
from ttft_tui.ui.source import Feed, Source
from ttft_tui.ui.widgets.call_strip import CallStrip, rows_for_calls
from ttft_tui.ui.widgets.caption import Caption
from ttft_tui.ui.widgets.grid import Grid, capacity
from ttft_tui.ui.widgets.pane import Pane
from ttft_tui.ui.widgets.race_strip import RaceStrip, rows_for
from ttft_tui.ui.widgets.seek_bar import Transport
from ttft_tui.ui.widgets.tap_welcome import TapWelcome

if TYPE_CHECKING:
    from ttft_tui.replay.player import Player

# About what the caption, the strip and the bottom line take. The grid's own height depends on the strip's.
ROWS_BESIDE_GRID = 6


def _takes_commands(feed: Feed) -> bool:
    return feed.running and not feed.board.halted


class RacePage(Page):
    def compose(self) -> ComposeResult:
        self.grid = Grid()
        self._caption = Caption(self.grid)
        self._strip = RaceStrip(self.grid)
        self._calls = CallStrip(self.grid)
        self._welcome = TapWelcome()
        self._transport = Transport()
        self._box = Input(compact=True, select_on_focus=False)
        self._box.cursor_blink = False
        self._prompt = Horizontal(Label("❯"), self._box, id="prompt")
        yield from (self._caption, self._welcome, self.grid, self._strip, self._calls, self._transport, self._prompt)

    # Drawing

    def on_resize(self) -> None:
        self.call_after_refresh(host(self).wake)

    def tick(self) -> None:
        work = host(self).work
        self._transport.display = work.player is not None
        self._prompt.display = work.player is None and work.live is not None and not work.live.board.load
        self._welcome.display = work.awaits_a_call
        self.grid.display = work.source is not None and not work.awaits_a_call
        if work.player:
            self._draw_replay(work.player, work.view)
        elif work.feed:
            self._draw_feed(work.feed, work.view)
        self._caption.redraw()
        self._welcome.redraw()

    def _draw_replay(self, player: "Player", view: str) -> None:
        timeline = player.timeline
        self.grid.show(
            player.board, player.now_ns, view, timeline.views, figures=not timeline.excerpt, at_rest=player.finished
        )
        self._transport.redraw()
        one_request = bool(timeline.views)
        self._draw_strip(player, hidden=one_request)
        self._draw_calls(player, is_going=not player.finished)

    def _draw_feed(self, feed: Feed, view: str) -> None:
        at_rest = feed.over or feed.paused or feed.board.idle
        self.grid.show(feed.board, feed.now_ns, view, live=True, held=not feed.started, at_rest=at_rest)
        self._box.placeholder = self._placeholder()
        self._draw_strip(feed, hidden=False)
        self._draw_calls(feed, is_going=not feed.over)

    def _placeholder(self) -> str:
        app = host(self)
        if self._box.has_focus:
            return "Ask every model something…"
        if app.work.demo and app.work.offer:
            return app.work.offer
        return f"Press {app.key_for('ask')} to ask every model something…"

    def _draw_strip(self, source: Source, hidden: bool) -> None:
        most_panes = capacity(self.size.width, self.size.height - ROWS_BESIDE_GRID)
        panes = min(len(source.board.lanes), most_panes)
        rows = 0 if hidden or source.board.calls or source.board.load else rows_for(panes, self.app.size.height)
        if self._strip.size.height != rows or self._strip.styles.height is None:
            self._strip.styles.height = rows
        self._strip.show(source.board, source.now_ns)

    def _draw_calls(self, source: Source, is_going: bool) -> None:
        log = source.board.calls
        rows = rows_for_calls(log, self.size.height) if log and log.calls else 0
        if self._calls.size.height != rows:
            self._calls.styles.height = rows
        if log:
            self._calls.show(log, source.now_ns, is_going)

    # The mouse and the prompt box

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        self.grid.select(message.label)
        if message.twice:
            self.do_zoom()
        host(self).wake()

    def on_input_submitted(self, message: Input.Submitted) -> None:
        text = well_formed(message.value).strip()
        if text:
            sent = self._send(text)
            if not sent:
                return  # what was typed stays in the box
        self._box.clear()
        self._box.blur()
        host(self).wake()

    def _send(self, text: str) -> bool:
        app = host(self)
        live = app.work.live
        if live is None or not _takes_commands(live):
            app.tell("No race is running, so there is nobody to ask.", "warning")
            return False
        try:
            live.ask(text)
        except TtftError as error:
            app.tell(error, "error")
            return False
        if not live.board.idle:
            when = "next" if live.setup.settings.in_rounds else "after the load test"
            app.tell(f"Your prompt goes {when}.")
        return True

    # Keys

    @property
    def scopes(self) -> tuple[str, ...]:
        work = host(self).work
        if work.player:
            return "race", "replay"
        return ("race",) if work.is_tapping else ("race", "live")

    @property
    def withheld(self) -> tuple[str, ...]:
        """A tap never holds traffic back."""
        return ("pause",) if host(self).work.is_tapping else ()

    def handlers(self) -> Handlers:
        app = host(self)
        own: Handlers = {
            "back": self.do_back,
            "pause": self.do_pause,
            "view": app.work.next_view,
            "zoom": self.do_zoom,
            "next_pane": partial(self.grid.select_next, 1),
            "previous_pane": partial(self.grid.select_next, -1),
            "ask": self.do_ask,
            "again": self.do_again,
            "add": self.do_add,
            "remove": self.do_remove,
        }
        if app.work.player:
            from ttft_tui.ui.screens.steering import replay_handlers  # loads polars

            own |= replay_handlers(app, app.work.player, self.grid)
        return own

    def do_back(self) -> None:
        work = host(self).work
        something_behind = work.feed is not None or len(work.players) > 1
        if self._box.has_focus:
            self._box.blur()
        elif self.grid.zoomed:
            self.grid.zoom(False)
        elif self.grid.selected:
            self.grid.select(None)
        elif work.players and something_behind:
            work.players.pop()

    def do_pause(self) -> None:
        work = host(self).work
        if work.player:
            work.player.toggle()
        elif work.live and not work.live.started:
            work.live.start()
        elif work.live and work.live.running:
            work.live.pause(not work.live.paused)

    def do_zoom(self) -> None:
        self.grid.zoom(not self.grid.zoomed)

    def do_move(self, step: int, pages: bool) -> None:
        if pages:
            self.grid.turn_page(step)
        else:
            self.grid.scroll_text(step)

    def do_ask(self) -> None:
        if self._prompt.display:
            self._box.focus()

    def do_again(self) -> None:
        work = host(self).work
        live = work.live
        if live is None or not live.started:
            return
        is_search = live.setup.settings.is_search
        if _takes_commands(live) and not is_search:
            live.again()
        elif live.over or live.board.halted or live.board.idle:
            work.restart()

    def do_add(self) -> None:
        from ttft_tui.ui.screens.add_models import AddModels  # loads httpx

        self.app.push_screen(AddModels())

    def do_remove(self) -> None:
        app = host(self)
        live = app.work.live
        label = self.grid.selected
        if live is None or label is None:
            app.tell(f"Select a pane first, with {app.key_for('next_pane')} or a click.")
            return
        live.remove(label)
        if editing.in_user_config(label):
            forget = partial(editing.save, None, "targets", label)
            app.push_screen(Confirm(f"Remove {label} from your config file too?", "Remove", forget))
