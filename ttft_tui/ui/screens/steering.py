"""What the keys of a replay do."""

from functools import partial

from ttft_tui.core.choices import VIEWS_OF_TEXT
from ttft_tui.core.units import SECOND, show_duration
from ttft_tui.figures.words import METRICS
from ttft_tui.replay.blind import BlindTest
from ttft_tui.replay.clip import Passage
from ttft_tui.replay.player import Player
from ttft_tui.replay.timeline import JUMPS, alone
from ttft_tui.ui.base import Host
from ttft_tui.ui.screens.blind_screen import open_blind_test
from ttft_tui.ui.screens.page import Handlers
from ttft_tui.ui.widgets.grid import Grid
from ttft_tui.ui.workspace import Workspace

SEEK_NS = 2 * SECOND


def replay_handlers(app: Host, player: Player, grid: Grid) -> Handlers:
    return {
        "seek_back": lambda: player.seek(player.now_ns - SEEK_NS),
        "seek_on": lambda: player.seek(player.now_ns + SEEK_NS),
        "round_back": player.previous_round,
        "round_on": player.next_round,
        "token_back": player.previous_token,
        "token_on": player.next_token,
        "slower": player.slower,
        "faster": player.faster,
        "loop": player.toggle_loop,
        "restart": partial(player.seek, 0),
        "median": partial(_jump, app, player, grid, "median"),
        "p95": partial(_jump, app, player, grid, "p95"),
        "worst": partial(_jump, app, player, grid, "worst"),
        "four_views": partial(_toggle_four_views, app.work, player, grid),
        "blind": lambda: open_blind_test(app, BlindTest(player.parts())),
    }


def _jump(app: Host, player: Player, grid: Grid, which: str) -> None:
    label = grid.selected
    found = player.jump(JUMPS[which], label)
    if found is None:
        app.tell("No round has a wait to go by.", "warning")
        return
    metric = METRICS[player.board.budget.metric]
    wait = show_duration(player.timeline.wait_of(found, label))
    app.clear_notifications()
    is_typical = which == "median" and label is None and len(found.passages) > 1
    if is_typical:
        app.tell(f"The median round: the one with each model nearest its own median {metric}.")
    else:
        app.tell(f"The {which} round: {metric} in {wait} for {label or 'its slowest'}.")


def _toggle_four_views(work: Workspace, player: Player, grid: Grid) -> None:
    """Of the selected pane, or else of the one that thought longest, where the views differ most."""
    if player.timeline.views:
        work.players.pop()
        return
    labels = [grid.selected] if grid.selected else grid.labels
    shown = [passage for label in labels if (passage := player.passage_of(label))]
    if not shown:
        return
    passage = max(shown, key=_thinking_ns)
    player.paused = True
    four = alone(dict.fromkeys(VIEWS_OF_TEXT, passage), player.board.budget, views=True)
    work.players.append(Player(four, player.parts(), f"{passage.record.target} in four views"))


def _thinking_ns(passage: Passage) -> int:
    """It is negative for a reply that began and never answered, which so comes last."""
    record = passage.record
    first_token_ns = 0 if record.first_token_ns is None else record.first_token_ns
    if record.first_answer_ns is None:
        return -first_token_ns
    return record.first_answer_ns - first_token_ns
