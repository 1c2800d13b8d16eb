"""What the grid hands to a pane for each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

from ttft_tui.core.choices import VIEWS
from ttft_tui.figures.state import Board, Lane
from ttft_tui.output.scales import Scale
from ttft_tui.ui.widgets.gauges import Gauges

USUAL_VIEW = VIEWS[0]


@dataclass
class Scene:
    """All that a pane draws in one frame.

    A `held` run waits for the user to start it, and its `plan` says what it will send.
    A `blind` pane shows nothing but the text.
    Without `figures`, a pane leaves out its rank and all that sums up many requests.
    A run that is `at_rest` draws no more frames.
    """

    board: Board
    lane: Lane
    gauges: Gauges
    scale: Scale
    now_ns: int
    color: int
    view: str
    selected: bool = False
    live: bool = False
    held: bool = False
    blind: bool = False
    figures: bool = True
    at_rest: bool = False
    plan: Sequence[str] = ()
