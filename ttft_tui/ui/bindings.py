"""Every key, declared once. The footer, the help, the palette and remapping all come from here."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from textual.keys import Keys, key_to_character

from ttft_tui.core.errors import UsageError, choose


class Action(NamedTuple):
    """Commas separate its `keys`, and spaces its `scopes`. `hint` is its word in the footer, if it has one.

    One that `gives_way` loses its key to a config that has another use for it, and stays in the palette. An action
    that a release adds must give way, or it could break a config that works.
    The palette `also` finds it by those words.
    """

    id: str
    keys: str
    scopes: str
    help: str
    hint: str = ""
    gives_way: bool = False
    also: str = ""

    @property
    def all_keys(self) -> list[str]:
        return self.keys.split(",") if self.keys else []

    @property
    def shown_keys(self) -> list[str]:
        return [show_key(key) for key in self.all_keys]

    def within(self, *scopes: str) -> bool:
        return any(scope in scopes for scope in self.scopes.split())


# In the order of the footer, which drops hints from the right as room runs out.
ACTIONS = (
    Action("pause", "space", "race watch", "Start, pause or go on", "pause"),
    Action("replay", "enter", "requests library", "Replay what is selected or marked", "replay"),
    Action("mark", "space", "library", "Mark, to replay or compare together", "mark"),
    Action("search", "/", "library", "Search by name, model or tag", "search", gives_way=True),
    Action("compare", "c", "library", "Compare the marked, or this with the run before", "compare", gives_way=True),
    Action("trend", "h", "library", "A model's history across runs", "history", gives_way=True),
    Action("rerun", "a", "library", "Run it again, on the same or other models", "rerun", gives_way=True),
    Action("evidence", "enter", "stats", "Show or hide the evidence", "evidence", gives_way=True),
    Action("settings", "s", "race stats library watch", "Change the settings", "settings", gives_way=True),
    Action("add", "a", "live", "Add models to the race", "add model", also="provider pick"),
    Action("ask", "enter,/", "live", "Chat with every model", "chat", also="type prompt ask"),
    Action("new_chat", "ctrl+n", "live chat", "Start a new chat", gives_way=True, also="clear forget"),
    Action("again", "r", "live", "Run the rounds again", "again", also="retry repeat"),
    Action("earlier", "p", "live", "Replay the run before this one", "previous run", gives_way=True, also="last"),
    Action("remove", "x", "live", "Remove the selected model"),
    Action("seek_back", "left", "replay", "Back two seconds", "seek"),
    Action("seek_on", "right", "replay", "On two seconds", "seek"),
    Action("round_back", "[", "replay", "Back a round", "round"),
    Action("round_on", "]", "replay", "On a round", "round"),
    Action("slower", "-", "replay", "Slower, down to 0.1x", "speed"),
    Action("faster", "+,=", "replay", "Faster, up to 16x", "speed"),
    Action("view", "v", "race", "Next view: reasoning, placeholder, blank, buffered, spoken", "view"),
    Action("blind", "b", "replay library", "Blind test: pick what feels faster", "blind"),
    Action("four_views", "f", "replay", "One request in all four views", "four views"),
    Action("median", "m", "replay", "Go to the median round", "median"),
    Action("p95", "p", "replay", "Go to the p95 round", "p95"),
    Action("worst", "w", "replay", "Go to the worst round", "worst"),
    Action("loop", "l", "replay", "Loop this round", "loop"),
    Action("token_back", "comma", "replay", "Back a token", "token"),
    Action("token_on", ".", "replay", "On a token", "token"),
    Action("restart", "home", "replay", "From the start"),
    Action("sort", "s", "requests", "Sort by the next column", "sort"),
    Action("reverse", "r", "requests", "Reverse the order", "reverse"),
    Action("order", "o", "stats library", "Order by the next column", "order", gives_way=True),
    Action("flip", "O", "stats library", "Turn the order round", "order", gives_way=True),
    Action("text_up", "left", "requests", "Scroll the reply up", "text"),
    Action("text_down", "right", "requests", "Scroll the reply down", "text"),
    Action("rename", "r", "library", "Rename", "rename"),
    Action("delete", "d,delete", "library", "Delete, after asking", "delete"),
    Action(
        "export",
        "e",
        "all",
        "Export a page, a card, a clip or a CSV table",
        "export",
        also="save share post csv json html markdown picture image png svg gif cast video",
    ),
    Action("theme", "t", "all", "Next theme", "theme", also="colours colors"),
    Action("zoom", "z", "race watch", "Zoom in or out", "zoom"),
    Action("next_pane", "tab", "race", "Select the next pane", "pane"),
    Action("previous_pane", "shift+tab", "race", "Select the previous pane"),
    Action("up", "up,k", "all", "Scroll or move up", also="scrollback"),
    Action("down", "down,j", "all", "Scroll or move down"),
    Action("page_up", "pageup", "all", "Previous page"),
    Action("page_down", "pagedown", "all", "Next page"),
    Action("back", "escape", "all", "Back, or out of a zoom"),
    Action("race", "1", "all", "Show the race"),
    Action("stats", "2", "all", "Show the stats", also="answer results report charts"),
    Action("requests", "3", "all", "Show the requests"),
    Action("library", "4", "all", "Show the library", also="recordings old runs open"),
    Action("help", "?", "all", "Help", "help"),
    Action("quit", "q", "all", "Quit", "quit", also="exit"),
)
SCOPES = {
    "all": "Everywhere",
    "race": "Race and replay",
    "live": "Live race",
    "chat": "Chat",
    "replay": "Replay",
    "watch": "Watch",
    "stats": "Stats",
    "requests": "Requests",
    "library": "Library",
}
# The scopes that can be in force together.
CONTEXTS = (
    ("all", "race", "live"),
    ("all", "race", "replay"),
    ("all", "stats"),
    ("all", "requests"),
    ("all", "library"),
    ("all", "watch"),
)
PALETTE = "ctrl+p"
RESERVED = ("ctrl+q", "ctrl+c", PALETTE)
SHOWN = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "esc", "pageup": "pgup", "pagedown": "pgdn"}
WITH_MODIFIERS = re.compile(r"((ctrl|alt|shift)\+)+\w+")


# The chat's box has these keys, which are fixed.
IN_THE_BOX = (
    Action("send", "enter", "chat", "Send it to every model", "send"),
    Action("recall", "up", "chat", "Bring back what you typed before", "recall"),
    Action("page_up", "pageup", "chat", "Scroll the panes up", "scroll"),
    Action("page_down", "pagedown", "chat", "Scroll the panes down", "scroll"),
    Action("back", "escape", "chat", "Leave the box", "leave the box"),
)


def remapped(changes: Mapping[str, str]) -> dict[str, Action]:
    """Every action by its id, with the keys that the config gives it."""
    actions = {action.id: action for action in ACTIONS}
    for action_id, typed in changes.items():
        choose("action in [keys]:", action_id, actions)
        keys = _parse_keys(typed)
        for key in keys:
            _check_key(key, action_id)
        actions[action_id] = actions[action_id]._replace(keys=",".join(keys))
    for scopes in CONTEXTS:
        together = [action for action in actions.values() if action.within(*scopes)]
        taken = {key for action in together if action.id in changes for key in action.shown_keys}
        for action in together:
            if action.gives_way and action.id not in changes and taken.intersection(action.shown_keys):
                actions[action.id] = action._replace(keys="", hint="")
        _check_no_clash([action for action in actions.values() if action.within(*scopes)])
    return actions


def _parse_keys(typed: str) -> list[str]:
    if typed.strip() == ",":
        return ["comma"]
    keys = [key.strip() for key in typed.split(",")]
    # Case tells one letter from another, and means nothing in a key's name.
    return [key if len(key) == 1 else key.lower() for key in keys]


def _check_key(key: str, action_id: str) -> None:
    if key in RESERVED:
        raise UsageError(f"keys.{action_id}: {key} cannot be remapped. Choose another key.")
    is_character = len(key) == 1 or key_to_character(key)
    if not is_character and not WITH_MODIFIERS.fullmatch(key):
        names = [*(known.value for known in Keys), "comma", "space"]
        choose(f"key in keys.{action_id}:", key, names)


def _check_no_clash(actions: list[Action]) -> None:
    owners: dict[str, str] = {}
    for action in actions:
        for key in action.all_keys:
            shown = show_key(key)  # the same for every name of a key
            owner = owners.setdefault(shown, action.id)
            if owner != action.id:
                raise UsageError(f"[keys]: '{key}' is both {owner} and {action.id}. Move one of them.")


def show_key(keys: str) -> str:
    """The first of an action's keys, as it is printed on the keyboard. One with none is reached by the palette."""
    key, _, _ = (keys or PALETTE).partition(",")
    if key in SHOWN:
        return SHOWN[key]
    character = key_to_character(key)
    if character and character.isprintable() and not character.isspace():
        return character
    return key
