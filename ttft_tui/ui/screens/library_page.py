"""The Library page: find recordings, and then replay, compare, follow, rerun, rename or delete them.

It loads no polars, so that its first rows do not wait for that.
"""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from ttft_tui.browsing import changing, search
from ttft_tui.browsing.gist import Depth
from ttft_tui.browsing.item import Item
from ttft_tui.core.errors import UsageError
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural
from ttft_tui.figures.words import show_time
from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import Action
from ttft_tui.ui.lines import first_fitting
from ttft_tui.ui.screens import library_columns
from ttft_tui.ui.screens.dialogs import Ask, Confirm
from ttft_tui.ui.screens.library_preview import Preview
from ttft_tui.ui.screens.library_reading import Reading
from ttft_tui.ui.screens.library_views import CompareView, TrendView, View, WatchView
from ttft_tui.ui.screens.page import Handlers, Page
from ttft_tui.ui.widgets.listing import HEADER_ROWS, Listing
from ttft_tui.ui.widgets.search_box import SearchBox

if TYPE_CHECKING:
    from ttft_tui.analysis.dataset import Dataset
    from ttft_tui.recording.store import Stored
    from ttft_tui.replay.player import Player

LIST_SHARE = 0.45
# What the search line needs besides its placeholder.
AROUND_PLACEHOLDER = 40
PLACEHOLDERS = (
    "Search by name, model, tag or kind, or by time: last week, 7d, 2026-12, since:2026-12-01",
    "Search by name, model, tag or kind, or by time: last week, 7d, 2026-12",
    "Search by name, model, tag or date",
    "Search",
)
# The actions that work while the search box takes the letters, with their words in the footer.
WHILE_TYPING = {"up": "choose", "down": "choose", "page_up": "", "page_down": "", "back": "leave the search"}


def _open(paths: list[Path]) -> "list[Stored]":
    from ttft_tui.recording.library import open_all

    return open_all(map(str, paths))


def _plays(player: "Player", item: Item) -> bool:
    return any(part.path.is_relative_to(item.path) for part in player.parts())


def _period_words(terms: list[search.Term]) -> str:
    """How `last week` was understood."""
    for _, period in terms:
        if period and period.since is not None and period.until is not None:
            first_day = show_time(period.since, "%b %d")
            last_day = show_time(period.until - 1, "%b %d")
            return first_day if first_day == last_day else f"{first_day} to {last_day}"
    return ""


class LibraryPage(Page):
    DEFAULT_CSS = "LibraryPage #browser, LibraryPage Sheet { height: 1fr; }"
    _view: View | None = None

    def compose(self) -> ComposeResult:
        app = host(self)
        self.listing: Listing[Item] = Listing()
        self.listing.sorted_by = library_columns.WHEN
        self.listing.descending = True
        self.listing.empty = "Looking in the library…"
        self._search = SearchBox(app.key_for("search"))
        self._reading = Reading(app, self._take_news, self._urgent)
        self._preview = Preview(self._reading)
        self._preview.display = False
        self._browser = Container(self.listing, self._preview, id="browser")
        self._columns = library_columns.Columns(self._is_marked)
        self._terms: list[search.Term] = []
        self._bad_search = ""
        self._marked: list[Path] = []
        # The order shifts while files are read. Until the user moves the cursor, it stays on the first row.
        self._stays_on_top = True
        self._watch_to_open = app.work.reopened_watch
        yield self._search
        yield self._browser

    def opened(self) -> None:
        self._preview.forget()
        self._reading.start()

    def tick(self) -> None:
        self._search.say(self._status())

    # What is offered

    @property
    def _is_typing(self) -> bool:
        return self.is_mounted and self.screen.focused is self._search.input

    @property
    def scopes(self) -> tuple[str, ...]:
        return ("library", "watch") if isinstance(self._view, WatchView) else ("library",)

    @property
    def withheld(self) -> tuple[str, ...]:
        actions = host(self).actions.values()
        if self._is_typing:
            return tuple(action.id for action in actions if action.id not in WHILE_TYPING)
        if self._view:
            own = [action.id for action in actions if action.within("library", "watch")]
            return tuple(action_id for action_id in own if action_id not in self._view.offers)
        return ()

    def hint_for(self, action: Action) -> str:
        if self._is_typing:
            return WHILE_TYPING.get(action.id, "")
        if not self.is_mounted:
            return action.hint
        current = self.listing.current
        opens_a_watch = not (self._view or self._marked) and current is not None and current.kind == "watch"
        return "open" if opens_a_watch and action.id == "replay" else action.hint

    def handlers(self) -> Handlers:
        return {
            "replay": self.do_replay,
            "mark": self.do_mark,
            "search": self.do_search,
            "compare": self.do_compare,
            "trend": self.do_trend,
            "rerun": self.do_rerun,
            "order": self.listing.sort_by_next,
            "flip": self.listing.reverse,
            "zoom": self.do_zoom,
            "blind": self.do_blind,
            "rename": self.do_rename,
            "delete": self.do_delete,
            "back": self.do_back,
        }

    # The list

    def _urgent(self) -> list[Item] | None:
        return self.listing.in_sight if self.display else None

    def _take_news(self) -> None:
        items = self._reading.items
        listed = {item.path for item in items}
        self._marked = [path for path in self._marked if path in listed]
        self._choose_columns()
        self._fill()
        if self._view:
            self._view.advance()
        elif self._watch_to_open:
            self._open_view(WatchView(self._item_at(self._watch_to_open), self._reading))
        self._watch_to_open = None

    def _item_at(self, path: Path) -> Item:
        """One is made up for a recording that lies outside the library."""
        for item in self._reading.items:
            if item.path == path:
                return item
        return Item(path.name, path, shipped=False, files=(), modified_at=0)

    def _choose_columns(self) -> None:
        self.listing.fields = self._columns.fields(self._reading.items, self.app.size.width)

    def _fill(self) -> None:
        found = search.matching(self._reading.items, self._terms)
        self._stays_on_top = self._stays_on_top and self.listing.cursor == 0
        self.listing.empty = self._why_empty()
        self.listing.fill(self.listing.fields, found, lambda item: item.path)
        if self._stays_on_top:
            self.listing.move_to(0)
        self._lay_out()
        self.tick()

    def _why_empty(self) -> str:
        app = host(self)
        reading = self._reading
        if reading.problem:
            return f"{one_line(str(reading.problem))}\nPress {app.key_for('library')} to try again."
        if reading.listed and not reading.items:
            return f"No recordings yet.\nEvery race is recorded here: press {app.key_for('race')} and start one."
        if not reading.has_reached(Depth.OUTLINED):
            return "Looking in the library…"
        return (
            f"Nothing matches among {plural(len(reading.items), 'recording')}.\n"
            "A run must have every word, in its name, models, labels, tags, kind or date.\n"
            f"Change the words, or press {app.key_for('back')} until they are cleared."
        )

    def _status(self) -> Text:
        palette = host(self).palette
        if self._bad_search:
            return Text(self._bad_search, palette.color("warn"))
        items = self._reading.items
        said = []
        if period := _period_words(self._terms):
            said.append(period)
        if self._terms:
            said.append(f"{len(self.listing.rows):,} of {len(items):,}")
        elif items:
            said.append(plural(len(items), "recording"))
        if self._marked:
            said.append(f"{len(self._marked):,} marked")
        if unread := len(items) - self._reading.count(Depth.MEASURED):
            said.append(f"reading {unread:,}")
        back = host(self).key_for("back")
        if self._is_typing:
            said.append("enter done")
        elif self._terms or self._marked:
            said.append(f"{back} clears")
        return Text(" · ".join(said), palette.color("muted"))

    def on_resize(self) -> None:
        self._choose_columns()
        self._lay_out()
        self.listing.move(0)

    def _lay_out(self) -> None:
        """The list takes no more rows than it has, and the preview takes the rest."""
        width, height = self.size
        needed = len(self.listing.rows) + HEADER_ROWS
        share = max(HEADER_ROWS + 1, int(height * LIST_SHARE))
        has_rows = bool(self.listing.rows)
        self._preview.display = has_rows
        self.listing.styles.height = min(needed, share) if has_rows else None
        self._search.input.placeholder = first_fitting(PLACEHOLDERS, width - AROUND_PLACEHOLDER)

    def do_move(self, step: int, pages: bool) -> None:
        (self._view or self.listing).move(step, pages)

    def _is_marked(self, item: Item) -> bool:
        return item.path in self._marked

    def do_mark(self) -> None:
        item = self.listing.current
        if item is None:
            return
        if item.path in self._marked:
            self._marked.remove(item.path)
        else:
            self._marked.append(item.path)
        self.listing.move(1)

    # Searching

    def do_search(self) -> None:
        self.screen.set_focus(self._search.input)

    def on_input_changed(self) -> None:
        try:
            self._terms = search.parse(self._search.input.value, time.time_ns())
        except UsageError:  # it may be half typed, so the list stays as it is
            self._bad_search = "needs a date or an age: 2026-12-01, 7d"
            self.tick()
            return
        self._bad_search = ""
        self._stays_on_top = True
        self.listing.cursor = 0
        self._fill()

    def on_descendant_focus(self) -> None:
        host(self).wake()

    def on_descendant_blur(self) -> None:
        host(self).wake()

    def do_back(self) -> None:
        """One step at a time."""
        if self._is_typing:
            self._search.action_leave()
        elif self._view:
            self._close_view()
        elif self._search.input.value:
            self._clear_search()
        elif self._marked:
            self._marked = []
            self.listing.move(0)
        else:
            host(self).show_page("race")

    def _clear_search(self) -> None:
        """The cursor stays on the run that was found."""
        with self._search.input.prevent(self._search.input.Changed):
            self._search.input.value = ""
        self._terms = []
        self._bad_search = ""
        self._stays_on_top = False
        self._fill()

    # The preview

    @property
    def chosen(self) -> list[Path]:
        """What the open view is about, or the marked recordings, or else the one under the cursor."""
        if self._view:
            return self._view.paths
        if self._marked:
            return list(self._marked)
        current = self.listing.current
        return [current.path] if current else []

    def _chosen_items(self) -> list[Item]:
        by_path = {item.path: item for item in self._reading.items}
        return [by_path[path] for path in self.chosen if path in by_path]

    def dataset(self) -> "Dataset | None":
        from ttft_tui.analysis.dataset import Dataset

        chosen = self.chosen
        return Dataset(_open(chosen)) if chosen else None

    def on_listing_moved(self) -> None:
        if not self._view:
            self._preview.follow(self._chosen_items())

    # Views

    def _open_view(self, view: View) -> None:
        if self._view:
            self._view.remove()
        self._view = view
        self._search.display = False
        self._browser.display = False
        self.mount(view)
        host(self).wake()

    def _close_view(self) -> None:
        if self._view:
            self._view.remove()
        self._view = None
        self._search.display = True
        self._browser.display = True
        self.listing.move(0)

    def _just_one(self, verb: str) -> Item:
        """The one that is marked or, with none or several marked, the one under the cursor."""
        chosen = self._chosen_items()
        item = chosen[0] if len(chosen) == 1 else self.listing.current
        if item is None or (self._view and not chosen):
            raise UsageError(f"There is nothing to {verb}. Choose a recording in the library first.")
        if item.problem:
            raise UsageError(f"{item.name} cannot be read: {item.problem}")
        return item

    def do_compare(self) -> None:
        chosen = self._chosen_items()
        if len(chosen) > 2:
            raise UsageError(f"{len(chosen):,} are marked, and a comparison takes two. Unmark the others.")
        if len(chosen) == 2:
            self._open_view(CompareView(chosen[0], self._reading, other=chosen[1]))
        else:
            self._open_view(CompareView(self._just_one("compare"), self._reading))

    def do_trend(self) -> None:
        sought = [term.text for term in self._terms if term.text]
        self._open_view(TrendView(self._just_one("follow"), self._reading, sought))

    def do_zoom(self) -> None:
        if isinstance(self._view, WatchView):
            self._view.zoom()

    # Leaving for another page

    def on_listing_chosen(self) -> None:
        self.do_replay()

    def do_replay(self) -> None:
        app = host(self)
        chosen = self.chosen
        items = self._chosen_items()
        is_one_watch = len(items) == 1 and items[0].kind == "watch"
        if is_one_watch and not isinstance(self._view, WatchView):
            self._open_view(WatchView(items[0], self._reading))
            return

        def load() -> "Player":
            from ttft_tui.replay.player import Player

            return Player.of(_open(chosen))

        def play(player: "Player") -> None:
            app.work.players[:] = [player]
            app.show_page("race")

        if chosen:
            app.aside(load, play)

    def do_rerun(self) -> None:
        host(self).open_settings(recording=self._just_one("rerun").path)

    def do_blind(self) -> None:
        from ttft_tui.replay.blind import BlindTest
        from ttft_tui.ui.screens.blind_screen import open_blind_test

        if self.chosen:
            open_blind_test(host(self), BlindTest(_open(self.chosen)))

    # Changing a recording

    def _forget(self, item: Item) -> None:
        """A replay reads its file as it goes, so one whose file has moved is closed."""
        work = host(self).work
        work.players[:] = [player for player in work.players if not _plays(player, item)]
        work.runs[:] = [run for run in work.runs if run.path != item.path]
        self.opened()

    def _change(self, item: Item, dialog: Ask | Confirm) -> None:
        def closed(changed: object) -> None:
            if changed:
                self._forget(item)

        changing.check_changeable(item)
        self.app.push_screen(dialog, closed)

    def do_rename(self) -> None:
        if item := self.listing.current:
            self._change(item, Ask("Rename the recording", item.name, lambda name: changing.rename(item, name)))

    def do_delete(self) -> None:
        if item := self.listing.current:
            question = f"Delete {item.name}? This cannot be undone."
            self._change(item, Confirm(question, "Delete", lambda: changing.delete(item)))
