"""The line above the panes."""

from rich.segment import Segment

from ttft_tui.core.choices import VIEWS
from ttft_tui.core.text import one_line, shorten
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, size, spread
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.grid import Grid
from ttft_tui.ui.widgets.waterfall import legend


class Caption(Canvas):
    """The round's prompt, and what else the user should know about the panes."""

    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self._grid = grid

    def _words(self) -> tuple[str, str]:
        """The text, and its colour's role."""
        app = host(self)
        source = app.work.source
        if source is None:
            return f"Nothing is open. Press {app.key_for('add')} to race some models.", "muted"
        leader = source.board.leader
        if isinstance(source, LiveRun):
            if source.board.halted:
                return source.board.halted.message, "bad"
            if not source.started:
                cost = source.setup.cost_line() or ""
                return f"Nothing is sent until you press {app.key_for('pause')}. {cost}", "muted"
            if source.activity:
                return f"{source.activity}…", "muted"
        elif leader and not leader.prompt:
            if any("imported_from" in part.info.environment for part in source.parts()):
                return "Imported: the pace between the first and last token is not recorded.", "muted"
            return "No text was kept.", "muted"
        return shorten((leader and leader.prompt) or "", 400), "text"

    def draw(self, width: int, height: int) -> list[Line]:
        app, ink, grid = host(self), self.ink, self._grid
        text, role = self._words()
        left = [Segment("  " + one_line(text), ink(role, italic=role == "text"))]
        if app.work.source is None:
            return [left]
        notes = [f"{app.work.view} view"] * (app.work.view != VIEWS[0])
        if grid.pages > 1:
            notes.append(
                f"{'pane' if grid.zoomed else 'page'} {grid.page + 1}/{grid.pages} · {app.key_for('page_down')}"
            )
        right = [Segment(f"  {note}", ink("accent")) for note in notes]
        if size(left) + size(right) + size(legend(ink)) + 5 <= width:
            right += [Segment("   ", ink()), *legend(ink)]
        return [spread(left, [*right, Segment(" ", ink())], width, ink())]
