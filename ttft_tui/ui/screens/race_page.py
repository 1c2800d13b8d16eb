"""The Race page: panes, the strip, and a prompt box or a replay's timeline."""

from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Label

from ttft_tui.config import editing
from ttft_tui.core.errors import TtftError, UsageError
from ttft_tui.planning.plan_words import sent_to
from ttft_tui.planning.setup import Setup
from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import Action
from ttft_tui.ui.screens.dialogs import Confirm
from ttft_tui.ui.screens.page import Handlers, Page
from ttft_tui.ui.source import Feed, Source
from ttft_tui.ui.widgets.call_strip import CallStrip, rows_for_calls
from ttft_tui.ui.widgets.caption import Caption
from ttft_tui.ui.widgets.chat_box import ChatBox
from ttft_tui.ui.widgets.grid import Grid, capacity
from ttft_tui.ui.widgets.pane import Pane
from ttft_tui.ui.widgets.race_strip import RaceStrip, rows_for
from ttft_tui.ui.widgets.seek_bar import Transport
from ttft_tui.ui.widgets.tap_welcome import TapWelcome

if TYPE_CHECKING:
    from ttft_tui.replay.player import Player

# About what the caption, the strip and the bottom line take. The grid's own height depends on the strip's.
ROWS_BESIDE_GRID = 6
ROWS_PER_PAGE = 4


def _takes_commands(feed: Feed) -> bool:
    return feed.running and not feed.board.halted


class RacePage(Page):
    _planned: Setup | None = None
    _facts: dict[str, list[str]]

    def compose(self) -> ComposeResult:
        self.grid = Grid()
        self._caption = Caption(self.grid)
        self._strip = RaceStrip(self.grid)
        self._calls = CallStrip(self.grid)
        self._welcome = TapWelcome()
        self._transport = Transport()
        self._box = ChatBox()
        self._prompt = Horizontal(Label("❯"), self._box, id="prompt")
        yield from (self._caption, self._welcome, self.grid, self._strip, self._calls, self._transport, self._prompt)

    # Drawing

    def on_resize(self) -> None:
        self.call_after_refresh(host(self).wake)

    def tick(self) -> None:
        work = host(self).work
        self._transport.display = work.player is not None
        self._prompt.display = work.can_chat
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
        plans = None if feed.started else self._plans()
        self.grid.show(feed.board, feed.now_ns, view, live=True, held=not feed.started, at_rest=at_rest, plans=plans)
        self._box.placeholder = self._placeholder()
        self._draw_strip(feed, hidden=not feed.started)
        self._draw_calls(feed, is_going=not feed.over)

    def _plans(self) -> dict[str, list[str]]:
        """What a held run will send to each target. A search's warning is too long for the caption alone."""
        live = host(self).work.live
        if live is None:
            return {}
        setup = live.setup
        if setup is not self._planned:
            warning = [setup.cost_line() or ""] if setup.settings.is_search else []
            self._planned = setup
            self._facts = {one.target.label: sent_to(setup, one) + warning for one in setup.endpoints}
        return self._facts

    def _placeholder(self) -> str:
        app = host(self)
        live = app.work.live
        is_chatting = live is not None and bool(live.chat.typed)
        if self._box.has_focus:
            return "Your reply…" if is_chatting else "Say something to every model…"
        if is_chatting:
            return f"Press {app.key_for('ask')} to reply, or {app.key_for('new_chat')} for a new chat."
        if app.work.demo and app.work.offer:
            return app.work.offer
        if app.work.demo:
            return (
                f"These are simulated. Press {app.key_for('add')} for your own models, or {app.key_for('ask')} to chat."
            )
        return f"Press {app.key_for('ask')} to chat with every model…"

    def _draw_strip(self, source: Source, hidden: bool) -> None:
        most_panes = capacity(self.size.width, self.size.height - ROWS_BESIDE_GRID)
        panes = min(len(source.board.lanes), most_panes)
        is_a_race = not (source.board.calls or source.board.load)
        rows = 0 if hidden or not is_a_race else rows_for(panes, self.app.size.height)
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

    def on_input_submitted(self) -> None:
        """The box keeps the focus, or the next words would run as shortcuts."""
        app = host(self)
        if not self._box.text:
            return
        try:
            self._send(self._box.text)
        except TtftError as error:
            app.tell(error, "error")
        else:
            self._box.note_sent()
            self.grid.follow()
        app.wake()

    def _send(self, text: str) -> None:
        app = host(self)
        live = app.work.live
        assert live
        if live.over or live.board.halted:
            raise UsageError(f"This run has stopped. Leave the box, and press {app.key_for('again')} to start another.")
        if not live.started and live.setup.settings.lengths:
            raise UsageError(f"A length study must start first. Leave the box, and press {app.key_for('pause')}.")
        is_racing = live.started and not (live.board.idle or live.paused or live.has_only_chatted)
        live.ask(text)
        if is_racing:  # or its next round would push the reply away
            live.pause(True)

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
        work = host(self).work
        withheld = []
        if work.is_tapping:
            withheld.append("pause")
        if work.earlier is None:
            withheld.append("earlier")
        if not work.can_chat:
            withheld += ["ask", "new_chat"]
        return tuple(withheld)

    @property
    def is_typing(self) -> bool:
        return self._box.has_focus

    def hint_for(self, action: Action) -> str:
        work = host(self).work
        live = None if work.player else work.live
        if action.id == "again" and live and not live.started:
            return ""
        if action.id == "again" and live and live.has_only_chatted:
            return "race"
        if action.id != "pause":
            return action.hint
        if work.player:
            return "pause" if work.player.moving else "play"
        if live is None or live.over or live.board.idle:
            return ""
        if not live.started:
            return "start"
        return "go on" if live.paused else "pause"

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
            "new_chat": self.do_new_chat,
            "earlier": self.do_earlier,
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
        elif self.grid.is_scrolled:
            self.grid.follow()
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
        has_other_pages = self.grid.pages > 1 and not self.is_typing
        if pages and has_other_pages:
            self.grid.turn_page(step)
        elif pages:
            self.grid.scroll_text(step * ROWS_PER_PAGE)
        else:
            self.grid.scroll_text(step)

    def do_ask(self) -> None:
        self.screen.set_focus(self._box)  # at once, as the first letters may be on their way

    def do_new_chat(self) -> None:
        app = host(self)
        if app.work.live:
            app.work.live.new_chat()
            app.tell("A new chat: the models will not see the last one.")
            self.do_ask()

    def do_earlier(self) -> None:
        from ttft_tui.recording import library  # these load polars
        from ttft_tui.replay.player import Player

        app = host(self)
        earlier = str(app.work.earlier)

        def show(player: Player) -> None:
            player.seek(player.timeline.duration_ns)
            app.work.players[:] = [player]
            app.tell(f"The run before. {app.key_for('stats')} has its figures, and {app.key_for('back')} goes back.")
            app.wake()

        app.aside(lambda: Player.of(library.open_all([earlier])), show)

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
