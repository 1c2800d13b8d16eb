"""The form itself: its rows, checking them as they are typed, and starting, copying or saving the result."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, Vertical, VerticalScroll
from textual.widget import Widget
from textual.widgets import Input, Label, Static, TextArea

from ttft_tui.core.errors import TtftError
from ttft_tui.core.options import DEFAULT_BUDGET
from ttft_tui.core.text import one_line
from ttft_tui.planning.drafts import saving
from ttft_tui.planning.drafts.draft import Draft
from ttft_tui.planning.drafts.kinds import FIELDS, KINDS
from ttft_tui.planning.drafts.models import Model
from ttft_tui.planning.settings import parse_budget
from ttft_tui.planning.setup import Setup
from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import Action
from ttft_tui.ui.screens.dialogs import Closable, Confirm
from ttft_tui.ui.settings import layout
from ttft_tui.ui.settings.chooser import Chooser
from ttft_tui.ui.settings.fields import FieldRow
from ttft_tui.ui.settings.model_rows import ModelRow, with_copy
from ttft_tui.ui.settings.preview import Outlook, Preview
from ttft_tui.ui.widgets.bars import Footer

PREVIEW_BESIDE_FROM_WIDTH = 120
# The last two are never dropped from the footer.
KEYS = (
    Action("start", "enter", scopes="", help="", hint="start"),
    Action("add", "ctrl+o", scopes="", help="", hint="add model"),
    Action("copy", "ctrl+y", scopes="", help="", hint="copy command"),
    Action("reset", "ctrl+r", scopes="", help="", hint="undo all"),
    Action("save", "ctrl+s", scopes="", help="", hint="save"),
    Action("leave", "escape", scopes="", help="", hint="close"),
)


class Form(Closable[None]):
    """`start` is the draft before any change."""

    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key.keys, key.id, priority=True) for key in KEYS),
        Binding("up", "app.focus_previous"),
        Binding("down", "app.focus_next"),
    ]
    AUTO_FOCUS = ""

    def __init__(self, start: Draft, draft: Draft, field: str = "", is_of_what_is_open: bool = True) -> None:
        super().__init__()
        self._start = start
        self._draft = draft
        self._first_field = field
        self._is_of_what_is_open = is_of_what_is_open
        self._problems: dict[str, str] = {}
        self._is_previewing = False
        self._is_starting = False

    def compose(self) -> ComposeResult:
        draft = self._draft
        self._kind = Chooser(draft.kinds, draft.kind)
        self._rows = {name: FieldRow(name, draft.text_of(name), draft.config) for name in FIELDS}
        self._models = Vertical(*map(ModelRow, draft.models), id="form-models")
        self._help = Static(id="form-help")
        self._preview = Preview()
        self._footer = Footer(lambda action: self.call_later(self.run_action, action))
        with Container(id="form-boxes"):
            with Vertical(id="form-box") as box:
                box.border_title = "Settings"
                with Sheet(id="form-rows"):
                    yield Horizontal(Label("Run"), self._kind, classes="row")
                    yield from layout.arranged(self._rows, self._models)
                yield self._help
            with Container(self._preview, id="form-preview") as box:
                box.border_title = "What enter does"
        yield self._footer

    def on_mount(self) -> None:
        self._show_kind()
        for name in self._draft.typed:
            self._check(name)
        self._changed()
        self._first_editor().focus()

    def _first_editor(self) -> Widget:
        if self._first_field in self._draft.fields:
            return self._rows[self._first_field].editor
        rows = self._model_rows
        return rows[0].editor if rows and self._first_field == "models" else self._kind

    def on_resize(self) -> None:
        self.set_class(self.size.width >= PREVIEW_BESIDE_FROM_WIDTH, "wide")

    # Following what is typed

    @property
    def _model_rows(self) -> list[ModelRow]:
        return list(self._models.query(ModelRow))

    def _show_kind(self) -> None:
        kind = KINDS[self._draft.kind]
        for name, row in self._rows.items():
            row.display = name in self._draft.fields
            if name in layout.PRESET:
                row.show(self._draft.text_of(name))
        layout.lead_with(kind.leads, self._rows)

    @on(Input.Changed)
    @on(TextArea.Changed)
    @on(Chooser.Changed)
    def _read(self) -> None:
        before = self._draft
        for name, row in self._rows.items():
            text = row.take_edit()
            if text is not None:
                self._draft = self._draft.with_text(name, text)
                self._check(name)
        self._draft = self._draft.with_models([row.model for row in self._model_rows])
        if self._kind.value != self._draft.kind:
            self._draft = self._draft.with_kind(self._kind.value)
            self._show_kind()
        if self._draft != before:
            self._changed()

    def _check(self, name: str) -> None:
        self._problems.pop(name, None)
        try:
            self._draft.check(name)
        except TtftError as error:
            self._problems[name] = str(error)
        self._rows[name].set_class(name in self._problems, "bad")
        self._rows[name].set_class(name in self._draft.typed, "changed")

    @property
    def _only_rejudges(self) -> bool:
        draft, start = self._draft, self._start
        is_same_run = (draft.kind, draft.models) == (start.kind, start.models) and set(draft.typed) == {"budget"}
        is_possible = self._is_of_what_is_open and host(self).work.can_rejudge
        return is_same_run and is_possible and "budget" not in self._problems

    def _changed(self) -> None:
        start, *others = KEYS
        if self._only_rejudges:
            start = start._replace(hint="judge again")
        self._footer.offered = (start, *others)
        self._footer.redraw()
        self._explain()
        self._preview_aside()

    def _preview_aside(self) -> None:
        """One at a time, and then again if more was typed meanwhile."""
        if self._is_previewing:
            return
        self._is_previewing = True
        host(self).aside(partial(Outlook.of, self._draft), self._show_outlook)

    def _show_outlook(self, outlook: Outlook) -> None:
        self._is_previewing = False
        if not self.is_attached:
            return
        self._preview.outlook = outlook
        self._preview.only_rejudges = self._only_rejudges
        self._preview.redraw()
        if outlook.draft != self._draft:
            self._preview_aside()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._explain()

    def _explain(self) -> None:
        row = self.focused.parent if self.focused else None
        problem = self._problems.get(row.field) if isinstance(row, FieldRow) else None
        if problem:
            self._say(problem, "bad")
        else:
            self._say(layout.help_for(row, self._draft), "muted")

    def _say(self, words: object, role: str) -> None:
        self._help.update(Text(one_line(str(words)), host(self).palette.color(role)))

    # Models

    async def on_model_row_asked(self, message: ModelRow.Asked) -> None:
        if message.row not in self._model_rows:  # a double click asks twice
            return
        place = self._model_rows.index(message.row)
        models = [row.model for row in self._model_rows]
        if message.what == "copy":
            await self._show_models(with_copy(models, place), focus=place + 1)
        else:
            await self._show_models([*models[:place], *models[place + 1 :]], focus=place)

    async def _show_models(self, models: list[Model], focus: int) -> None:
        rows = [ModelRow(model) for model in models]
        await self._models.remove_children()
        await self._models.mount_all(rows)
        if rows:
            rows[min(focus, len(rows) - 1)].editor.focus()
        else:
            self._kind.focus()
        self._read()

    def action_add(self) -> None:
        from ttft_tui.ui.screens.add_models import AddModels  # loads httpx

        def take(targets: list[str]) -> None:
            models = self._draft.models_with(targets, in_place_of_simulated=host(self).work.demo)
            self.call_later(self._show_models, models, len(models))

        if self.is_active:
            self.app.push_screen(AddModels(take))

    # Ways out

    def _is_sound(self) -> bool:
        """If it is not, the first field that is wrong gets the focus."""
        self._read()
        wrong = [name for name in self._problems if name in self._draft.fields]
        if wrong:
            self._rows[wrong[0]].editor.focus()
            self._explain()
        return not wrong

    def action_start(self) -> None:
        app = host(self)
        if self._is_starting or not self._is_sound():
            return
        if self._only_rejudges:
            app.rejudge(parse_budget(self._draft.value_of("budget") or DEFAULT_BUDGET, app.work.config))
            self._close(kept=None)
            return
        self._is_starting = True
        self._say("Getting ready…", "muted")
        app.aside(partial(self._draft.set_up, strict=True), self._open, self._refused)

    def _open(self, setup: Setup) -> None:
        app = host(self)
        self._is_starting = False
        if not self.is_active:  # the user has thought better of it
            return
        app.work.open(setup)
        self._close(kept=None)
        app.show_page("race")

    def _refused(self, error: TtftError) -> None:
        self._is_starting = False
        if self.is_attached:
            self._say(error, "bad")

    def action_copy(self) -> None:
        app = host(self)

        def copy(outlook: Outlook) -> None:
            if outlook.problem:
                self._refused(TtftError(outlook.problem))
                return
            app.work.commands.append(outlook.command)
            app.copy_to_clipboard(outlook.command)
            app.tell("Copied. In case your terminal has no clipboard, it is printed when you quit.")

        if self._is_sound():
            app.aside(partial(Outlook.of, self._draft), copy)

    def action_save(self) -> None:
        app = host(self)

        def save(setup: Setup) -> None:
            path, app.work.config = saving.save(self._draft, setup)
            self._draft = replace(self._draft, config=app.work.config)
            app.tell(f"Saved to {path}. A bare ttft-tui now opens them.")

        def ask(setup: Setup) -> None:
            question = "Save these models to your config, and these settings as the defaults of every run?"
            if self.is_active:
                app.push_screen(Confirm(question, "Save", partial(save, setup), refusal="Cancel"))

        if self._is_sound():
            app.aside(partial(self._draft.set_up, strict=False), ask, self._refused)

    def action_reset(self) -> None:
        if self.is_active:
            self.app.switch_screen(Form(self._start, self._start, is_of_what_is_open=self._is_of_what_is_open))

    def action_leave(self) -> None:
        self._read()
        self._close(kept=self._draft)

    def _close(self, kept: Draft | None) -> None:
        host(self).work.unsent = (kept, self._start) if kept else None
        self.dismiss()


class Sheet(VerticalScroll, can_focus=False, inherit_bindings=False):
    """The arrows move the focus, and it scrolls to follow."""
