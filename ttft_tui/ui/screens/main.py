"""The main screen: the bars, the pages between them, and the routing of keys to them."""

import importlib
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.screen import Screen

from ttft_tui.core.errors import TtftError
from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import ACTIONS, Action
from ttft_tui.ui.screens.page import Page
from ttft_tui.ui.screens.race_page import RacePage
from ttft_tui.ui.widgets.bars import PAGES, Footer, TopBar
from ttft_tui.ui.widgets.canvas import Canvas

if TYPE_CHECKING:
    from ttft_tui.analysis.dataset import Dataset

MOVES = {"up": (-1, False), "down": (1, False), "page_up": (-1, True), "page_down": (1, True)}


class MainScreen(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS = [Binding(action.keys, f"do('{action.id}')", id=action.id, show=False) for action in ACTIONS]  # noqa: RUF012

    def __init__(self, first_page: str) -> None:
        super().__init__()
        self._first_page = first_page
        self.page: Page = RacePage(id="race")
        self._pages = {"race": self.page}
        self._top, self._footer = TopBar(self.action_do), Footer(self.action_do)
        self._holder = Container(self.page, id="pages")

    def compose(self) -> ComposeResult:
        yield from (self._top, self._holder, self._footer)

    def on_mount(self) -> None:
        self.show_page(self._first_page)

    def on_screen_resume(self) -> None:
        host(self).wake()

    def show_page(self, name: str) -> None:
        tab, name = name, "watch" if name == "race" and host(self).work.watching else name
        if name not in self._pages:  # the other pages load polars, which the first frame should not wait for
            module = importlib.import_module(f"ttft_tui.ui.screens.{name}_page")
            self._pages[name] = getattr(module, f"{name.title()}Page")(id=name)
            self.call_later(self._holder.mount(self._pages[name]))
        self.page, self._top.page = self._pages[name], tab
        self.set_focus(None)
        for page in self._pages.values():
            page.display = page is self.page
        self.call_later(self.reopen)

    def reopen(self) -> None:
        self.page.opened()
        host(self).wake()

    def repaint(self) -> None:
        for canvas in self.query(Canvas):
            canvas.on_resize()
        self.reopen()

    def offered(self) -> tuple[Action, ...]:
        scopes = ("all", *self.page.scopes)
        return tuple(action for action in host(self).actions.values() if action.within(*scopes))

    def tick(self) -> None:
        if self.page.id == "race" and host(self).work.watching:
            self.show_page("race")
        if self.page.is_mounted:
            self.page.tick()
        self._footer.offered = self.offered()
        self._top.redraw()
        self._footer.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "do" or any(offered.id == parameters[0] for offered in self.offered())

    def action_do(self, name: str) -> None:
        app, page = host(self), self.page
        try:
            if name in PAGES:
                self.show_page(name)
            elif not page.is_mounted:
                return
            elif name in MOVES:
                page.do_move(*MOVES[name])
            elif isinstance(page, RacePage) and app.actions[name].within("replay"):
                from ttft_tui.ui.screens.steering import steer

                steer(app, page.grid, name)
            else:
                next(filter(None, (getattr(owner, f"do_{name}", None) for owner in (page, self, app))))()
        except TtftError as error:
            app.tell(error, "error")
        app.wake()

    def do_back(self) -> None:
        self.show_page("race")

    def do_help(self) -> None:
        from ttft_tui.ui.screens.help import Help

        self.app.push_screen(Help(self.page.scopes))

    def do_export(self) -> None:
        from ttft_tui.ui.screens.export_dialog import Export

        app = host(self)

        def ask(data: "Dataset | None") -> None:
            if data is None:
                app.tell("There is nothing to export until a request has finished.", "warning")
            elif self.is_current:
                app.push_screen(Export(data))

        app.aside(self.page.dataset, ask)
