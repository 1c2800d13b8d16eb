"""The Race page: panes, the strip, and a prompt box or a replay's timeline."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from ttft_tui.config import editing
from ttft_tui.core.errors import TtftError
from ttft_tui.core.text import well_formed
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.page import Page
from ttft_tui.ui.widgets.caption import Caption
from ttft_tui.ui.widgets.grid import Grid, capacity
from ttft_tui.ui.widgets.pane import Pane
from ttft_tui.ui.widgets.race_strip import RaceStrip, rows_for
from ttft_tui.ui.widgets.seek_bar import Transport


class RacePage(Page):
    def compose(self) -> ComposeResult:
        self.grid = Grid()
        self._caption, self._strip, self._transport = Caption(self.grid), RaceStrip(self.grid), Transport()
        self._box = Input(compact=True, select_on_focus=False)
        self._box.cursor_blink = False
        self._prompt = Horizontal(Label("❯"), self._box, id="prompt")
        yield from (self._caption, self.grid, self._strip, self._transport, self._prompt)

    @property
    def scopes(self) -> tuple[str, ...]:
        return "race", "replay" if host(self).work.player else "live"

    def on_resize(self) -> None:
        self.call_after_refresh(host(self).wake)

    def tick(self) -> None:
        app = host(self)
        work, source = app.work, app.work.source
        self._transport.display = work.player is not None
        self._prompt.display = work.player is None and source is not None
        self.grid.display = source is not None
        if source is not None:
            board, now_ns = source.board, source.now_ns
            if isinstance(source, LiveRun):
                self.grid.show(board, now_ns, work.view, live=True, held=not source.started)
                hint = (
                    work.offer
                    if work.demo and work.offer
                    else f"Press {app.key_for('ask')} to ask every model something…"
                )
                self._box.placeholder = "Ask every model something…" if self._box.has_focus else hint
            else:
                tracks = source.timeline.tracks
                views = {label: track.view for label, track in tracks.items() if track.view}
                self.grid.show(board, now_ns, work.view, views, figures=not source.timeline.excerpt)
                self._transport.redraw()
            in_sight = min(len(board.lanes), capacity(self.size.width, self.size.height - 6))
            one_request = not isinstance(source, LiveRun) and any(t.view for t in source.timeline.tracks.values())
            rows = 0 if one_request else rows_for(in_sight, self.app.size.height)
            if self._strip.size.height != rows or self._strip.styles.height is None:
                self._strip.styles.height = rows
            self._strip.show(board, now_ns)
        self._caption.redraw()

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        self.grid.select(message.label)
        if message.twice:
            self.do_zoom()
        host(self).wake()

    def on_input_submitted(self, message: Input.Submitted) -> None:
        app = host(self)
        live, text = app.work.live, well_formed(message.value).strip()
        if text and not (live and live.running and not live.board.halted):
            app.tell("No race is running, so there is nobody to ask.", "warning")
            return
        if live and text:
            try:
                live.ask(text)
            except TtftError as error:
                app.tell(error, "error")
                return
            if not live.board.idle:
                app.tell(f"Your prompt goes {'next' if live.setup.settings.in_rounds else 'after the load test'}.")
        self._box.clear()
        self._box.blur()
        app.wake()

    def do_back(self) -> None:
        work = host(self).work
        if self._box.has_focus:
            self._box.blur()
        elif self.grid.zoomed:
            self.grid.zoom(False)
        elif self.grid.selected:
            self.grid.select(None)
        elif work.players and (work.live or len(work.players) > 1):
            work.players.pop()

    def do_pause(self) -> None:
        work = host(self).work
        if work.player:
            work.player.toggle()
        elif work.live and not work.live.started:
            work.live.start()
        elif work.live and work.live.running:
            work.live.pause(not work.live.paused)

    def do_view(self) -> None:
        host(self).work.next_view()

    def do_zoom(self) -> None:
        self.grid.zoom(not self.grid.zoomed)

    def do_next_pane(self) -> None:
        self.grid.select_next(1)

    def do_previous_pane(self) -> None:
        self.grid.select_next(-1)

    def do_move(self, step: int, pages: bool) -> None:
        self.grid.turn_page(step) if pages else self.grid.scroll_text(step)

    def do_ask(self) -> None:
        if self._prompt.display:
            self._box.focus()

    def do_again(self) -> None:
        app = host(self)
        if (live := app.work.live) and live.running and not live.board.halted:
            live.again()
        elif live and live.started and (live.over or live.board.halted):
            app.work.restart()

    def do_add(self) -> None:
        from ttft_tui.ui.screens.add_models import AddModels

        self.app.push_screen(AddModels())

    def do_remove(self) -> None:
        from ttft_tui.ui.screens.dialogs import Confirm

        app, label = host(self), self.grid.selected
        if not (live := app.work.live) or label is None:
            app.tell(f"Select a pane first, with {app.key_for('next_pane')} or a click.")
            return
        live.remove(label)
        if editing.in_user_config(label):
            app.push_screen(
                Confirm(
                    f"Remove {label} from your config file too?", "Remove", lambda: editing.save(None, "targets", label)
                )
            )
