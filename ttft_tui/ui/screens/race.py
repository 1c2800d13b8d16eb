"""The Race page: panes, the strip, and a prompt box or a replay's timeline."""

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from ttft_tui.config import load
from ttft_tui.core.errors import TtftError
from ttft_tui.core.text import one_line, shorten, well_formed
from ttft_tui.core.units import SECOND, show_duration
from ttft_tui.output.formats import VIEWS
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, size, spread
from ttft_tui.ui.screens.page import Page
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.grid import Grid, capacity
from ttft_tui.ui.widgets.pane import Pane
from ttft_tui.ui.widgets.race_strip import RaceStrip, rows_for
from ttft_tui.ui.widgets.transport import Transport
from ttft_tui.ui.widgets.waterfall import legend
from ttft_tui.words import METRICS

SEEK_NS = 2 * SECOND


class Caption(Canvas):
    """The round's prompt, and what else the user should know about the panes."""

    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self._grid = grid

    def draw(self, width: int, height: int) -> list[Line]:
        app, ink, grid = host(self), self.ink, self._grid
        source = app.work.source
        if source is None:
            return [
                [
                    Segment(
                        f"  Nothing is open. Press {app.key_for('add')} to race some models.",
                        ink("muted"),
                    )
                ]
            ]
        leader, live = source.board.leader, source if isinstance(source, LiveRun) else None
        text, role = shorten((leader and leader.prompt) or "", 400), "text"
        if live and live.board.halted:
            text, role = live.board.halted.message, "bad"
        elif live and not live.started:
            text, role = (
                f"Nothing is sent until you press {app.key_for('pause')}. {live.setup.cost_line() or ''}",
                "muted",
            )
        elif live and live.activity:
            text, role = f"{live.activity}…", "muted"
        elif leader and not text and not live:
            paced = any("imported_from" in part.info.environment for part in source.parts())
            text, role = (
                "Imported: the pace between the first and last token is not recorded."
                if paced
                else "No text was kept.",
                "muted",
            )
        notes = [f"{app.work.view} view"] * (app.work.view != VIEWS[0])
        notes += [f"{'pane' if grid.zoomed else 'page'} {grid.page + 1}/{grid.pages} · {app.key_for('page_down')}"] * (
            grid.pages > 1
        )
        right = [Segment(f"  {note}", ink("accent")) for note in notes]
        left = [Segment("  " + one_line(text), ink(role, italic=role == "text"))]
        if size(left) + size(right) + size(legend(ink)) + 5 <= width:
            right += [Segment("   ", ink()), *legend(ink)]
        return [spread(left, [*right, Segment(" ", ink())], width, ink())]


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
        if load.in_user_config(label):
            app.push_screen(
                Confirm(
                    f"Remove {label} from your config file too?", "Remove", lambda: load.save(None, "targets", label)
                )
            )

    def do_replay(self, action: str) -> None:
        """Every action of the replay scope."""
        app = host(self)
        player = app.work.player
        assert player
        step = -1 if action.endswith("back") or action == "slower" else 1
        match action:
            case "seek_back" | "seek_on":
                player.seek(player.now_ns + step * SEEK_NS)
            case "round_back" | "round_on":
                player.step_round(step)
            case "token_back" | "token_on":
                player.step_token(step)
            case "slower" | "faster":
                player.change_speed(step)
            case "loop":
                player.toggle_loop()
            case "restart":
                player.seek(0)
            case "median" | "p95" | "worst":
                self._jump(action)
            case "four_views":
                self._four_views()
            case "blind":
                from ttft_tui.replay.blind import BlindTest
                from ttft_tui.ui.screens.blind import open_blind_test

                open_blind_test(app, BlindTest(player.parts()))

    def _jump(self, which: str) -> None:
        app, label = host(self), self.grid.selected
        player = app.work.player
        assert player
        if found := player.jump({"median": 0.5, "p95": 0.95, "worst": 1.0}[which], label):
            wait = show_duration(player.timeline.wait_of(found, label))
            app.clear_notifications()
            app.tell(
                f"The {which} round: {METRICS[player.board.budget.metric]} in {wait} for {label or 'its slowest'}."
            )
        else:
            app.tell("No round has a wait to go by.", "warning")

    def _four_views(self) -> None:
        """Of the selected pane, or else of the one that thought longest, where the views differ most."""
        from ttft_tui.replay.player import Player
        from ttft_tui.replay.timeline import alone

        work = host(self).work
        player = work.player
        assert player
        if any(track.view for track in player.timeline.tracks.values()):
            work.players.pop()
            return
        labels = [self.grid.selected] if self.grid.selected else self.grid.labels
        if clips := [clip for label in labels if (clip := player.clip_of(label))]:
            clip = max(clips, key=lambda c: (c.record.first_answer_ns or 0) - (c.record.first_token_ns or 0))
            player.paused = True
            four = alone(dict.fromkeys(VIEWS, clip), player.board.budget, views=True)
            work.players.append(Player(four, player.parts(), f"{clip.record.target} in four views"))
