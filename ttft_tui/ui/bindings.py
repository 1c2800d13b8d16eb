"""Every key, declared once. The footer, the help, the palette and remapping all come from here."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from textual.keys import Keys, key_to_character

from ttft_tui.core.errors import UsageError, choose


class Action(NamedTuple):
    """`hint` is its word in the footer, if it has a place there. Spaces part its `scopes`."""

    id: str
    keys: str
    scopes: str
    help: str
    hint: str = ""

    def within(self, *scopes: str) -> bool:
        return any(scope in scopes for scope in self.scopes.split())


# In the order of the footer, which drops hints from the right as room runs out.
ACTIONS = (
    Action("pause", "space", "race watch", "Start, pause or go on", "pause"),
    Action("replay", "enter", "requests library", "Replay what is selected or marked", "replay"),
    Action("mark", "space", "library", "Mark, to replay or compare together", "mark"),
    Action("add", "a", "live", "Add models to the race", "add model"),
    Action("again", "r", "live", "Run the rounds again", "again"),
    Action("ask", "enter,/", "live", "Type a prompt for every model"),
    Action("remove", "x", "live", "Remove the selected model"),
    Action("seek_back", "left", "replay", "Back two seconds", "seek"),
    Action("seek_on", "right", "replay", "On two seconds", "seek"),
    Action("round_back", "[", "replay", "Back a round", "round"),
    Action("round_on", "]", "replay", "On a round", "round"),
    Action("slower", "-", "replay", "Slower, down to 0.1x", "speed"),
    Action("faster", "+,=", "replay", "Faster, up to 16x", "speed"),
    Action("view", "v", "race", "Next view: reasoning, placeholder, blank, buffered", "view"),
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
    Action("text_up", "left", "requests", "Scroll the reply up", "text"),
    Action("text_down", "right", "requests", "Scroll the reply down", "text"),
    Action("rename", "r", "library", "Rename", "rename"),
    Action("delete", "d,delete", "library", "Delete, after asking", "delete"),
    Action("export", "e", "all", "Export the figures", "export"),
    Action("theme", "t", "all", "Next theme", "theme"),
    Action("zoom", "z", "race watch", "Zoom in or out", "zoom"),
    Action("next_pane", "tab", "race", "Select the next pane", "pane"),
    Action("previous_pane", "shift+tab", "race", "Select the previous pane"),
    Action("up", "up,k", "all", "Scroll or move up"),
    Action("down", "down,j", "all", "Scroll or move down"),
    Action("page_up", "pageup", "all", "Previous page"),
    Action("page_down", "pagedown", "all", "Next page"),
    Action("back", "escape", "all", "Back, or out of a zoom"),
    Action("race", "1", "all", "Show the race"),
    Action("stats", "2", "all", "Show the stats"),
    Action("requests", "3", "all", "Show the requests"),
    Action("library", "4", "all", "Show the library"),
    Action("help", "?", "all", "Help", "help"),
    Action("quit", "q", "all", "Quit", "quit"),
)
SCOPES = {
    "all": "Everywhere",
    "race": "Race and replay",
    "live": "Live race",
    "replay": "Replay",
    "watch": "Watch",
    "requests": "Requests",
    "library": "Library",
}
# The scopes that can be in force together.
CONTEXTS = (
    ("all", "race", "live"),
    ("all", "race", "replay"),
    ("all", "requests"),
    ("all", "library"),
    ("all", "watch"),
)
RESERVED = ("ctrl+q", "ctrl+c", "ctrl+p")
SHOWN = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "esc", "pageup": "pgup", "pagedown": "pgdn"}


def _checked(id_: str, keys: str) -> str:
    named = [key.value for key in Keys] + ["comma", "space"]
    found = ["comma"] if keys.strip() == "," else [key.strip() for key in keys.split(",")]
    found = [key if len(key) == 1 else key.lower() for key in found]
    for key in found:
        if key in RESERVED:
            raise UsageError(f"keys.{id_}: {key} cannot be remapped. Choose another key.")
        if len(key) != 1 and not re.fullmatch(r"((ctrl|alt|shift)\+)+\w+", key) and not key_to_character(key):
            choose(f"key in keys.{id_}:", key, named)
    return ",".join(found)


def remapped(changes: Mapping[str, str]) -> dict[str, Action]:
    actions = {action.id: action for action in ACTIONS}
    for id_, keys in changes.items():
        choose("action in [keys]:", id_, actions)
        actions[id_] = actions[id_]._replace(keys=_checked(id_, keys))
    for scopes in CONTEXTS:
        owners: dict[str, str] = {}
        for action in (action for action in actions.values() if action.within(*scopes)):
            for key in action.keys.split(","):
                if owners.setdefault(show_key(key), action.id) != action.id:
                    raise UsageError(
                        f"[keys]: '{key}' is both {owners[show_key(key)]} and {action.id}. Move one of them."
                    )
    return actions


def show_key(keys: str) -> str:
    """The first of an action's keys, as it is printed on the keyboard."""
    key = keys.split(",")[0]
    character = key_to_character(key) or ""
    return SHOWN.get(key) or (character if character.strip() and character.isprintable() else key)
