"""What the keys of a replay do."""

from ttft_tui.core.choices import VIEWS
from ttft_tui.core.units import SECOND, show_duration
from ttft_tui.figures.words import METRICS
from ttft_tui.replay.blind import BlindTest
from ttft_tui.replay.player import Player
from ttft_tui.replay.timeline import JUMPS, alone
from ttft_tui.ui.base import Host
from ttft_tui.ui.screens.blind_screen import open_blind_test
from ttft_tui.ui.widgets.grid import Grid
from ttft_tui.ui.workspace import Workspace

SEEK_NS = 2 * SECOND


def steer(app: Host, grid: Grid, action: str) -> None:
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
            _jump(app, player, action, grid.selected)
        case "four_views":
            _four_views(app.work, player, grid)
        case "blind":
            open_blind_test(app, BlindTest(player.parts()))


def _jump(app: Host, player: Player, which: str, label: str | None) -> None:
    if found := player.jump(JUMPS[which], label):
        wait = show_duration(player.timeline.wait_of(found, label))
        app.clear_notifications()
        app.tell(f"The {which} round: {METRICS[player.board.budget.metric]} in {wait} for {label or 'its slowest'}.")
    else:
        app.tell("No round has a wait to go by.", "warning")


def _four_views(work: Workspace, player: Player, grid: Grid) -> None:
    """Of the selected pane, or else of the one that thought longest, where the views differ most."""

    if any(track.view for track in player.timeline.tracks.values()):
        work.players.pop()
        return
    labels = [grid.selected] if grid.selected else grid.labels
    if clips := [clip for label in labels if (clip := player.clip_of(label))]:
        clip = max(clips, key=lambda c: (c.record.first_answer_ns or 0) - (c.record.first_token_ns or 0))
        player.paused = True
        four = alone(dict.fromkeys(VIEWS, clip), player.board.budget, views=True)
        work.players.append(Player(four, player.parts(), f"{clip.record.target} in four views"))
