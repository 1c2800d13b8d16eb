"""The dialog that picks models from providers' own lists."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, OptionList, Static

from ttft_tui.config import discovery, editing, grammar, key_choice, key_commands
from ttft_tui.config.discovery import Reach
from ttft_tui.config.model_rules import provider_for
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.core.errors import TtftError
from ttft_tui.core.issued_key import KeyCommand
from ttft_tui.core.text import one_line, printable
from ttft_tui.planning.drafts.saving import table_of
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.dialogs import Dialog, move_highlight
from ttft_tui.ui.workspace import Picked

# The config's named targets are listed as if they were a provider's.
CONFIGURED = Reach(provider="my config", host="", ready=True, note="named targets")


class Catalogue(NamedTuple):
    """A provider's models, as targets. If there are none to show, `excuse` may say why."""

    targets: tuple[str, ...] = ()
    excuse: str | None = None

    @classmethod
    def of(cls, provider: str, models: Iterable[str]) -> "Catalogue":
        targets = tuple(f"{provider}:{model}" for model in models)
        if not targets:
            return cls(excuse="It lists no models. Type a model's name.")
        return cls(targets)


def _about(reach: Reach) -> str:
    note = reach.note
    if not reach.ready:
        note = note[0].upper() + note[1:]
    if reach.lacks_variable:
        note += " in your shell or in ./.env"
    return f"{reach.host}\n{note}" if reach.host else note


def _marked(text: str, on: bool) -> str:
    return f"● {text}" if on else f"○ {text}"


def _key_commands(targets: list[str], config: Config) -> list[KeyCommand]:
    entries = [grammar.parse(target, config)[1] for target in targets]
    commands = [key_choice.command_for(entry, provider_for(entry, config)) for entry in entries]
    return [command for command in commands if command]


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
    hint = "↑ ↓ model · space ticks · tab provider · enter adds · esc closes"

    def __init__(self, take: Callable[[list[str]], object] | None = None) -> None:
        """With `take`, the targets go there and not to the race."""
        super().__init__()
        self._take = take
        self._reaches: list[Reach] = []
        self._catalogues: dict[str, Catalogue] = {}
        self._offered: list[str] = []
        self._ticked: list[str] = []
        self._saving = False
        self._waits_for_keys = False

    def body(self) -> ComposeResult:
        self._providers = OptionList(id="providers", compact=True)
        self._providers.can_focus = False
        self._models = OptionList(id="models", compact=True)
        self._models.can_focus = False
        self._filter = Input(placeholder="Filter, or type MODEL@http://HOST", compact=True)
        self._note = Static("Looking for keys and local servers…", classes="label")
        self._status = Static(id="status")
        yield Horizontal(self._providers, Vertical(self._filter, self._note, self._models))
        yield self._status

    def on_mount(self) -> None:
        app = host(self)
        self._show_status()
        app.aside(lambda: discovery.survey(app.work.config), self._show_providers)

    # Providers and their models

    def _show_providers(self, reaches: list[Reach]) -> None:
        named = tuple(host(self).work.config.targets)
        if named:
            after_the_ready = sum(reach.ready for reach in reaches)
            reaches.insert(after_the_ready, CONFIGURED)
            self._catalogues[CONFIGURED.provider] = Catalogue(named)
        self._reaches = reaches
        rows = []
        for reach in reaches:
            if reach.models:
                self._catalogues[reach.provider] = Catalogue.of(reach.provider, reach.models)
            mark = "✓" if reach.ready else " "
            rows.append(Text(f"{mark} {one_line(reach.provider)}"))
        self._providers.add_options(rows)
        self._providers.highlighted = 0

    @property
    def _reach(self) -> Reach | None:
        """The chosen provider. There is none until the survey is done."""
        place = self._providers.highlighted
        return None if place is None else self._reaches[place]

    def _catalogue(self, reach: Reach) -> Catalogue:
        """A provider is asked for its models when it is first chosen."""
        if reach.ready and reach.provider not in self._catalogues:
            self._catalogues[reach.provider] = Catalogue(excuse="Asking for its models…")
            self._fetch(reach.provider)
        return self._catalogues.get(reach.provider, Catalogue())

    def _fetch(self, provider: str) -> None:
        app = host(self)

        def keep(catalogue: Catalogue) -> None:
            self._catalogues[provider] = catalogue
            if self.is_attached:
                self._show_models()

        app.aside(
            lambda: discovery.list_models(provider, app.work.config),
            done=lambda models: keep(Catalogue.of(provider, models)),
            failed=lambda error: keep(Catalogue(excuse=str(error))),
        )

    def _show_models(self, keep_place: bool = False) -> None:
        reach = self._reach
        catalogue = Catalogue()
        if reach:
            catalogue = self._catalogue(reach)
            self._note.update(Text(printable(catalogue.excuse or _about(reach))))

        typed = self._filter.value.strip()
        self._offered = [target for target in catalogue.targets if typed.lower() in target.lower()]
        if typed and not self._offered:
            self._offered = [self._as_target(typed)]

        place = self._models.highlighted if keep_place else 0
        self._models.set_options(Text(_marked(one_line(target), target in self._ticked)) for target in self._offered)
        self._models.highlighted = place if self._offered else None

    def _as_target(self, typed: str) -> str:
        """A bare model's name is taken to be the chosen provider's."""
        before_colon, _, _ = typed.partition(":")
        _, _, provider = before_colon.rpartition("=")  # a label may come first
        says_where = "@" in typed or provider in host(self).work.config.providers
        if says_where or self._reach is None:
            return typed
        return f"{self._reach.provider}:{typed}"

    def _show_status(self) -> None:
        status = _marked("save to my config (ctrl+s)", self._saving)
        if self._ticked:
            status = f"{len(self._ticked)} ticked   {status}"
        self._status.update(Text(status))

    # Choosing

    @property
    def _highlighted(self) -> str | None:
        place = self._models.highlighted
        return None if place is None else self._offered[place]

    def on_option_list_option_highlighted(self, message: OptionList.OptionHighlighted) -> None:
        if message.option_list is self._providers:
            self._show_models()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        if message.option_list is self._models:
            self._toggle_tick()

    def on_input_changed(self, message: Input.Changed) -> None:
        if " " in message.value:  # no target holds a space, so it is free to tick with
            with self._filter.prevent(Input.Changed):
                self._filter.value = message.value.replace(" ", "")
            self._toggle_tick()
        else:
            self._show_models()

    def _toggle_tick(self) -> None:
        target = self._highlighted
        if target is None:
            return
        if target in self._ticked:
            self._ticked.remove(target)
        else:
            self._ticked.append(target)
        self._show_models(keep_place=True)
        self._show_status()

    def action_move(self, step: int) -> None:
        move_highlight(self._models, step)

    def action_provider(self, step: int) -> None:
        move_highlight(self._providers, step)

    def action_toggle_saving(self) -> None:
        self._saving = not self._saving
        self._show_status()

    # Racing and saving

    def on_input_submitted(self) -> None:
        targets = self._ticked
        if not targets and self._highlighted is not None:
            targets = [self._highlighted]
        if not targets or self._waits_for_keys:
            return
        try:
            commands = _key_commands(targets, host(self).work.config)
        except TtftError as error:
            self.complain(error)
            return
        if commands:
            self._race_with_keys(targets, commands)
        else:
            self.attempt(lambda: self._race(targets))

    def _race_with_keys(self, targets: list[str], commands: list[KeyCommand]) -> None:
        """A command may take seconds, in which the app must go on drawing."""

        def go_on(problem: TtftError | None) -> None:
            self._waits_for_keys = False
            if not self.is_attached:  # the user has closed the dialog meanwhile
                return
            self._show_status()
            if problem:
                self.complain(problem)
            else:
                self.attempt(lambda: self._race(targets))

        self._waits_for_keys = True
        self._status.update(Text(f"Waiting for key_command ({commands[0].program})…"))
        host(self).aside(
            lambda: [key_commands.known_key(command) for command in commands], done=lambda _: go_on(None), failed=go_on
        )

    def _race(self, targets: list[str]) -> None:
        app = host(self)
        picked = [grammar.parse(target, app.work.config) for target in targets]
        to_save = [(label, entry, table_of(label, entry)) for label, entry in picked if self._is_to_be_saved(entry)]
        if self._take:
            self._take(targets)
        else:
            self._add_to_the_race(picked)
        for label, entry, table in to_save:
            self._save(label, entry, table)

    def _is_to_be_saved(self, entry: TargetEntry) -> bool:
        return self._saving and entry not in host(self).work.config.targets.values()

    def _add_to_the_race(self, picked: Picked) -> None:
        app = host(self)
        app.work.add(picked)
        live = app.work.live
        if live and live.started and (cost := live.setup.cost_line()):
            app.tell(cost)
        app.show_page("race")

    def _save(self, label: str, entry: TargetEntry, table: dict[str, Any]) -> None:
        app = host(self)
        known = app.work.config.targets
        label = grammar.unique(label, known)
        try:
            path = editing.save(table, "targets", label)
        except TtftError as error:
            app.tell(error, "error")
            return
        known[label] = entry
        app.tell(f"Saved {label} to {path}")
