"""The dialog that picks models from providers' own lists."""

from typing import ClassVar

import msgspec
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, OptionList, Static

from ttft_tui.config import discovery, editing, grammar
from ttft_tui.config.discovery import Reach
from ttft_tui.config.schema import TargetEntry
from ttft_tui.core import secrets
from ttft_tui.core.errors import TtftError, UsageError
from ttft_tui.core.text import one_line, printable
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.dialogs import Dialog

CONFIGURED = "my config"


def _about(reach: Reach) -> str:
    note = reach.note if reach.ready else reach.note[0].upper() + reach.note[1:]
    if reach.note.startswith("set "):
        note += " in your shell or in ./.env"
    return "\n".join(filter(None, [reach.host, note]))


class AddModels(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        # Ahead of the filter, so that a move is never overtaken by the space typed after it.
        Binding("up", "move(-1)", priority=True),
        Binding("down", "move(1)", priority=True),
        Binding("tab", "provider(1)", priority=True),
        Binding("shift+tab", "provider(-1)", priority=True),
        Binding("ctrl+s", "toggle_saving", priority=True),
    ]
    AUTO_FOCUS = "Input"
    heading = "Add models"
    hint = "↑ ↓ model · space ticks · tab provider · enter races · esc closes"

    def __init__(self) -> None:
        super().__init__()
        self._reaches: list[Reach] = []
        self._lists: dict[str, list[str] | str] = {}
        self._offered: list[str] = []
        self._ticked: list[str] = []
        self._saving = False

    def body(self) -> ComposeResult:
        self._providers, self._models = OptionList(id="providers", compact=True), OptionList(id="models", compact=True)
        self._providers.can_focus = self._models.can_focus = False
        self._filter = Input(placeholder="Filter, or type MODEL@http://HOST", compact=True)
        self._note, self._status = Static("Looking for keys and local servers…", classes="label"), Static(id="status")
        yield Horizontal(self._providers, Vertical(self._filter, self._note, self._models))
        yield self._status

    def on_mount(self) -> None:
        app = host(self)
        self._show_status()
        app.aside(lambda: discovery.survey(app.work.config), self._surveyed)

    def _surveyed(self, reaches: list[Reach]) -> None:
        app = host(self)
        if named := list(app.work.config.targets):
            reaches.insert(sum(reach.ready for reach in reaches), Reach(CONFIGURED, "", True, "named targets"))
            self._lists[CONFIGURED] = named
        self._reaches = reaches
        self._lists |= {r.provider: [f"{r.provider}:{model}" for model in r.models] for r in reaches if r.models}
        self._providers.add_options(Text(f"{'✓' if r.ready else ' '} {one_line(r.provider)}") for r in reaches)
        self._providers.highlighted = 0

    @property
    def _reach(self) -> Reach | None:
        return self._reaches[self._providers.highlighted or 0] if self._reaches else None

    def _fetch(self, name: str) -> None:
        app = host(self)
        self._lists[name] = "Asking for its models…"

        def done(found: list[str] | TtftError) -> None:
            listed = [f"{name}:{model}" for model in found] if isinstance(found, list) else f"{found}"
            self._lists[name] = listed or "It lists no models. Type a model's name."
            if self.is_attached:
                self._show_models()

        app.aside(lambda: discovery.list_models(name, app.work.config), done, done)

    def _show_models(self, keep_place: bool = False) -> None:
        reach, typed = self._reach, self._filter.value.strip()
        if reach and reach.ready and reach.provider not in self._lists:
            self._fetch(reach.provider)
        found = self._lists.get(reach.provider, []) if reach else []
        if reach:
            self._note.update(Text(printable(found if isinstance(found, str) else _about(reach))))
        self._offered = [t for t in found if typed.lower() in t.lower()] if isinstance(found, list) else []
        if typed and not self._offered:
            whole = "@" in typed or typed.partition(":")[0].rpartition("=")[2] in host(self).work.config.providers
            self._offered = [typed if whole or not reach else f"{reach.provider}:{typed}"]
        place = self._models.highlighted if keep_place else 0
        self._models.set_options(Text(f"{'●' if t in self._ticked else '○'} {one_line(t)}") for t in self._offered)
        self._models.highlighted = place if self._offered else None

    def _show_status(self) -> None:
        ticked = f"{len(self._ticked)} ticked   " * bool(self._ticked)
        self._status.update(Text(f"{ticked}{'●' if self._saving else '○'} save to my config (ctrl+s)"))

    def on_option_list_option_highlighted(self, message: OptionList.OptionHighlighted) -> None:
        if message.option_list is self._providers:
            self._show_models()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        if message.option_list is self._models:
            self._tick()

    def on_input_changed(self, message: Input.Changed) -> None:
        if " " in message.value:  # no target holds a space, so it is free to tick with
            with self._filter.prevent(Input.Changed):
                self._filter.value = message.value.replace(" ", "")
            self._tick()
        else:
            self._show_models()

    def _tick(self) -> None:
        if self._models.highlighted is not None:
            target = self._offered[self._models.highlighted]
            self._ticked.remove(target) if target in self._ticked else self._ticked.append(target)
            self._show_models(keep_place=True)
            self._show_status()

    def action_move(self, step: int) -> None:
        if self._offered:
            self._models.highlighted = ((self._models.highlighted or 0) + step) % len(self._offered)

    def action_provider(self, step: int) -> None:
        if self._reaches:
            self._providers.highlighted = ((self._providers.highlighted or 0) + step) % len(self._reaches)

    def action_toggle_saving(self) -> None:
        self._saving = not self._saving
        self._show_status()

    def on_input_submitted(self) -> None:
        place = self._models.highlighted
        if targets := self._ticked or ([] if place is None else [self._offered[place]]):
            self.attempt(lambda: self._race(targets))

    def _race(self, targets: list[str]) -> None:
        app = host(self)
        picked = [grammar.parse(target, app.work.config) for target in targets]
        if self._saving and any(any(secrets.in_url(entry.url or "")) for _, entry in picked):
            raise UsageError("That URL may hold a key, which is never saved. Race it without saving.")
        app.work.add(picked)
        for label, entry in picked if self._saving else ():
            self._save(label, entry)
        if (live := app.work.live) and (cost := live.setup.cost_line()):
            app.tell(cost)
        app.show_page("race")

    def _save(self, label: str, entry: TargetEntry) -> None:
        app = host(self)
        known = app.work.config.targets
        if entry not in known.values():
            label = grammar.unique(label, known)
            try:
                path = editing.save({k: v for k, v in msgspec.to_builtins(entry).items() if v}, "targets", label)
            except TtftError as error:
                app.tell(error, "error")
            else:
                known[label] = entry
                app.tell(f"Saved {label} to {path}")
