"""The main screen: the bars, the pages between them, and the routing of keys to them."""

from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen

from ttft_tui.core.errors import TtftError
from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import IN_THE_BOX, Action
from ttft_tui.ui.screens.help import Help
from ttft_tui.ui.screens.page import Handlers, Page
from ttft_tui.ui.screens.race_page import RacePage
from ttft_tui.ui.widgets.bars import TABS, Footer, TopBar
from ttft_tui.ui.widgets.call_strip import CallStrip
from ttft_tui.ui.widgets.canvas import Canvas

if TYPE_CHECKING:
    from ttft_tui.analysis.dataset import Dataset


def _make_page(name: str) -> Page:
    """These load polars or the watch, which the first frame of a race should not wait for."""
    match name:
        case "stats":
            from ttft_tui.ui.screens.stats_page import StatsPage

            return StatsPage(id=name)
        case "requests":
            from ttft_tui.ui.screens.requests_page import RequestsPage

            return RequestsPage(id=name)
        case "library":
            from ttft_tui.ui.screens.library_page import LibraryPage

            return LibraryPage(id=name)
        case "watch":
            from ttft_tui.ui.screens.watch_page import WatchPage

            return WatchPage(id=name)
    raise KeyError(name)


class MainScreen(Screen[None], inherit_bindings=False):
    """The app binds its keys, as they come from the config."""

    AUTO_FOCUS = ""

    def __init__(self, first_tab: str) -> None:
        super().__init__()
        self._first_tab = first_tab
        self._live: object = None
        self.first_page = RacePage(id="race")
        self.page: Page = self.first_page
        self._pages: dict[str, Page] = {"race": self.page}
        self._top = TopBar(self.action_do)
        self._holder = Container(self.page, id="pages")
        self._footer = Footer(self.action_do)

    def compose(self) -> ComposeResult:
        yield self._top
        yield self._holder
        yield self._footer

    def on_mount(self) -> None:
        self.show_page(self._first_tab)

    def on_screen_resume(self) -> None:
        host(self).wake()

    @property
    def shows_panes(self) -> bool:
        return isinstance(self.page, RacePage)

    def show_page(self, tab: str) -> None:
        """In a watch, the first tab holds the Watch page in place of the race."""
        name = "watch" if tab == "race" and host(self).work.watching else tab
        self._forget_an_earlier_watch()
        if name not in self._pages:
            self._pages[name] = _make_page(name)
            mounted = self._holder.mount(self._pages[name])
            self.call_later(mounted)  # so that what is queued next waits for the page
        self.page = self._pages[name]
        self._top.tab = tab
        self.set_focus(None)
        for page in self._pages.values():
            page.display = page is self.page
        self.call_later(self._reopen)

    def _forget_an_earlier_watch(self) -> None:
        """Its page is made for one watch."""
        live = host(self).work.live
        if live is not self._live and "watch" in self._pages:
            self._pages.pop("watch").remove()
        self._live = live

    def on_call_strip_chosen(self, message: CallStrip.Chosen) -> None:
        self.show_page("requests")
        self.page.point_at(message.request)

    def _reopen(self) -> None:
        self.page.opened()
        host(self).wake()

    def repaint(self) -> None:
        for canvas in self.query(Canvas):
            canvas.on_resize()
        self._reopen()

    def tick(self) -> None:
        if self.shows_panes and host(self).work.watching:  # a replay on top of the watch has closed
            self.show_page("race")
        if self.page.is_mounted:
            self.page.tick()
        self._footer.offered = self._hinted()
        self._top.redraw()
        self._footer.redraw()

    def _hinted(self) -> tuple[Action, ...]:
        if not self.page.is_mounted:
            return self.offered()
        if self.page.is_typing:
            *first, leave = IN_THE_BOX
            return (*first, host(self).actions["new_chat"]._replace(hint="new chat"), leave)
        return tuple(action._replace(hint=self.page.hint_for(action)) for action in self.offered())

    def offered(self) -> tuple[Action, ...]:
        return self.offered_by(self.page)

    def offered_by(self, page: Page) -> tuple[Action, ...]:
        in_scope = [action for action in host(self).actions.values() if action.within("all", *page.scopes)]
        withheld = page.withheld
        return tuple(action for action in in_scope if action.id not in withheld)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A key may be bound to several actions, and Textual runs the one that this lets through."""
        if action != "do":
            return True
        (action_id,) = parameters
        return any(offered.id == action_id for offered in self.offered())

    def action_do(self, action_id: str) -> None:
        if action_id not in TABS and not self.page.is_mounted:
            return
        app = host(self)
        handler = self.handlers().get(action_id)
        if handler is None:  # a hint of the chat's box was clicked
            return
        try:
            handler()
        except TtftError as error:
            app.tell(error, "error")
        app.wake()

    def handlers(self) -> Handlers:
        """For every action that is offered on this page."""
        app = host(self)
        tabs: Handlers = {tab: partial(self.show_page, tab) for tab in TABS}
        everywhere: Handlers = {
            "up": partial(self.page.do_move, -1, pages=False),
            "down": partial(self.page.do_move, 1, pages=False),
            "page_up": partial(self.page.do_move, -1, pages=True),
            "page_down": partial(self.page.do_move, 1, pages=True),
            "back": partial(self.show_page, "race"),
            "settings": app.open_settings,
            "export": self._export,
            "theme": app.next_theme,
            "help": self._help,
            "quit": app.exit,
        }
        own = self.page.handlers() if self.page.is_mounted else {}
        return tabs | everywhere | own

    def _help(self) -> None:
        self.app.push_screen(Help(self.page.scopes))

    def _export(self) -> None:
        from ttft_tui.ui.screens.export_dialog import Export  # loads polars

        app = host(self)

        def ask(data: "Dataset | None") -> None:
            if data is None:
                app.tell("There is nothing to export until a request has finished.", "warning")
            elif self.is_active:
                app.push_screen(Export(data))

        app.aside(self.page.dataset, ask)
