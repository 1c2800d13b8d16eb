"""The Requests page: every request in a sortable list, and the chosen one in full."""

from functools import partial

from textual.app import ComposeResult

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.replay.clip import Clip, Passage
from ttft_tui.replay.player import Player
from ttft_tui.replay.timeline import alone
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.page import DataPage, Handlers
from ttft_tui.ui.screens.request_table import NUMBER_TITLE, RequestTable
from ttft_tui.ui.widgets.listing import Listing
from ttft_tui.ui.widgets.request_detail import RequestDetail

# From this width, the chosen request is beside the list and not below it.
SIDE_BY_SIDE = 150
LINES_PER_SCROLL = 3
# Of the page's height, as the stylesheet has it.
LIST_SHARE = 0.55
# The header, and a blank line below the list.
AROUND_ROWS = 2


class RequestsPage(DataPage):
    _table: RequestTable | None = None
    _wanted: int | None = None

    def compose(self) -> ComposeResult:
        self.listing: Listing[Clip] = Listing()
        self.listing.empty = "Requests appear here as they finish."
        self.listing.sorted_by = NUMBER_TITLE
        self._detail = RequestDetail()
        yield self.listing
        yield self._detail

    def on_resize(self) -> None:
        self.set_class(self.size.width >= SIDE_BY_SIDE, "wide")
        self._share_height()

    def _share_height(self) -> None:
        """The detail gets the rows that a short list leaves."""
        is_short = self._table is not None and len(self.listing.rows) + AROUND_ROWS < LIST_SHARE * self.size.height
        stacks_tightly = is_short and not self.has_class("wide")
        self.listing.styles.height = len(self.listing.rows) + AROUND_ROWS if stacks_tightly else None
        self._detail.styles.height = "1fr" if stacks_tightly else None

    def prepare(self, data: Dataset) -> None:
        self._prepared = RequestTable(data)

    def show(self, data: Dataset | None) -> None:
        self._table = self._prepared if data else None
        self._detail.display = self._table is not None
        if self._table:
            fields = self._table.fields(host(self), lambda: self.listing.in_sight)
            self.listing.fill(fields, self._table.clips, _identity)
            self._go_to_wanted()
        else:
            self.listing.fill([], [], _identity)
        self._share_height()

    def point_at(self, request: int) -> None:
        self._wanted = request

    def _go_to_wanted(self) -> None:
        numbers = [clip.record.request for clip in self.listing.rows]
        if self._wanted in numbers:
            self.listing.move_to(numbers.index(self._wanted))
        self._wanted = None

    def on_listing_moved(self) -> None:
        clip = self.listing.current
        if clip and self._table:
            self._detail.show(clip.part.whole(clip.index), self._table.color(clip), self._table.sent(clip))
        else:
            self._detail.show(None, 0)

    def on_listing_chosen(self) -> None:
        self.do_replay()

    def handlers(self) -> Handlers:
        return {
            "replay": self.do_replay,
            "sort": self.listing.sort_by_next,
            "reverse": self.listing.reverse,
            "text_up": partial(self._detail.scroll_text, -LINES_PER_SCROLL),
            "text_down": partial(self._detail.scroll_text, LINES_PER_SCROLL),
        }

    def do_move(self, step: int, pages: bool) -> None:
        self.listing.move(step, pages)

    def do_replay(self) -> None:
        """Plays the chosen request alone, in place of any other that plays so."""
        app = host(self)
        work = app.work
        clip = self.listing.current
        if clip is None or self._table is None or work.source is None:
            return
        excerpt = alone({clip.record.target: Passage([clip])}, work.source.board.budget)
        title = f"request {clip.record.request} · {app.key_for('back')} goes back"
        if work.player and work.player.timeline.excerpt:
            work.players.pop()
        work.players.append(Player(excerpt, self._table.parts, title))
        app.show_page("race")


def _identity(clip: Clip) -> object:
    """What tells a row from the others when the recording is read again."""
    return clip.part.path, clip.record.request
