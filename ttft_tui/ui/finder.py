"""The command palette's search: every action and setting, by the words that people would type."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from rich.text import Text
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider

from ttft_tui.config import themes
from ttft_tui.core.choices import VIEWS
from ttft_tui.core.text import one_line
from ttft_tui.figures.words import show_budget
from ttft_tui.planning.settings import parse_budget
from ttft_tui.ui.base import Host, host
from ttft_tui.ui.bindings import SCOPES, Action, show_key
from ttft_tui.ui.screens.dialogs import Closable
from ttft_tui.ui.screens.main import MainScreen

# Keys that only move about would crowd the list that the palette opens with.
MOVES = ("up", "down", "page_up", "page_down", "back", "next_pane", "previous_pane")
# What a word of the query counts for, by where it is found.
IN_TITLE = 3
IN_ALSO = 2
IN_ABOUT = 1


class Entry(NamedTuple):
    title: str
    about: str
    run: Callable[[], object]
    also: str = ""
    is_suggested: bool = False

    def score(self, query: str) -> float:
        """Each word must start one of its own. Those of the title count most, and a short title wins a tie."""
        total = 0.0
        for word in query.lower().split():
            if _has(self.title, word):
                total += IN_TITLE
            elif _has(self.also, word):
                total += IN_ALSO
            elif _has(self.about, word):
                total += IN_ABOUT
            else:
                return 0
        brevity = 1 / (1 + len(self.title))
        return total + brevity


def _has(text: str, word: str) -> bool:
    return any(own.lstrip('-({"').startswith(word.lstrip("-")) for own in text.lower().split())


def _go_and_do(main: MainScreen, tab: str, action: Action) -> None:
    """What acts on the chosen row is left for the user to press, once they can see which row that is."""
    main.show_page(tab)
    if tab == "race" or action.id == "search":
        main.call_after_refresh(main.action_do, action.id)
    else:
        host(main).tell(f"{action.help}: press {show_key(action.keys)}.")


def _tab_for(action: Action, of_first_page: tuple[Action, ...]) -> str | None:
    """Where to go for an action that this page does not offer."""
    if action in of_first_page:
        return "race"
    for tab in ("library", "stats", "requests"):
        if action.within(tab):
            return tab
    return None


def _actions(app: Host, main: MainScreen) -> Iterator[Entry]:
    offered = main.offered()
    of_first_page = () if app.work.watching else main.offered_by(main.first_page)
    for action in app.actions.values():
        key = f"key: {show_key(action.keys)}" if action.keys else ""
        also = f"{action.hint} {action.also}"
        if action in offered:
            do = partial(main.action_do, action.id)
            yield Entry(action.help, key, do, also, is_suggested=action.id not in MOVES)
        elif tab := _tab_for(action, of_first_page):
            about = f"{key}, in {SCOPES[tab]}"
            yield Entry(action.help, about, partial(_go_and_do, main, tab, action), also)


def _settings(app: Host) -> Iterator[Entry]:
    from ttft_tui.planning.drafts.kinds import FIELDS, KINDS  # the first frame does not wait for it

    for name, kind in KINDS.items():
        if name != "rerun":
            start = partial(app.open_settings, kind=name)
            yield Entry(f"Start {kind.title}", kind.about, start, also=f"new {name}", is_suggested=True)
    for name, option in FIELDS.items():
        also = f"{option.also} {option.spelling} {name}"
        yield Entry(f"Setting: {option.title}", option.description, partial(app.open_settings, field=name), also)
    twice = partial(app.open_settings, field="models")
    yield Entry("Race a model against itself", "Copy it, and give each copy its reasoning", twice, "twin duplicate")
    yield Entry("Copy the command for this run", "In the settings, with ctrl+y", app.open_settings, "clipboard repeat")
    yield Entry("Save these settings to my config", "In the settings, with ctrl+s", app.open_settings, "defaults")


def _looks(app: Host) -> Iterator[Entry]:
    work = app.work
    budget_names = work.config.budgets if work.can_rejudge else ()
    for name in budget_names:
        budget = parse_budget(name, work.config)
        about = one_line(f"Judge the same requests by {show_budget(budget, long=True)}")
        yield Entry(f"Budget: {one_line(name)}", about, partial(app.rejudge, budget))
    for view in VIEWS:
        yield Entry(f"View: {view}", "Show replies this way", partial(setattr, work, "view", view))
    for name in themes.available():
        yield Entry(f"Theme: {one_line(name)}", "Use these colours, and remember them", partial(app.choose_theme, name))


class Finder(Provider):
    async def startup(self) -> None:
        app, main = host(self.screen), self.screen
        assert isinstance(main, MainScreen)
        self._entries = [*_actions(app, main), *_settings(app), *_looks(app)]

    async def discover(self) -> Hits:
        for entry in self._entries:
            if entry.is_suggested:
                yield DiscoveryHit(Text(entry.title), entry.run, entry.title, _inert(entry.about))

    async def search(self, query: str) -> Hits:
        for entry in self._entries:
            if score := entry.score(query):
                yield Hit(score, Text(entry.title), entry.run, entry.title, _inert(entry.about))


def _inert(text: str) -> str:
    """The palette reads markup."""
    return text.replace("[", "\\[")


class FinderScreen(CommandPalette, Closable[None]):
    def __init__(self) -> None:
        super().__init__([Finder], placeholder="Find a setting or an action…")
