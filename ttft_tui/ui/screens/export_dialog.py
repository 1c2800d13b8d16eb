"""The export dialog."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList, Static

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.errors import TtftError
from ttft_tui.core.files import disk
from ttft_tui.core.files.disk import typed_path
from ttft_tui.output import exporting
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.dialogs import Confirm, Dialog

CHOICES = (
    ("A page to share, with charts and a player", "summary", ".html"),
    ("The findings and summary, as Markdown", exporting.REPORT, ".md"),
    ("The summary, a row per target and case", "summary", "-summary.csv"),
    ("The requests, a row each", "requests", "-requests.csv"),
    ("The chunks, with the time of every token", "chunks", "-chunks.csv"),
)


class Export(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "move(-1)"), Binding("down", "move(1)")]
    AUTO_FOCUS = "Input"
    heading = "Export"
    hint = "↑ ↓ choose · enter saves · esc closes"

    def __init__(self, data: Dataset) -> None:
        super().__init__()
        self._data = data

    def body(self) -> ComposeResult:
        self._choices = OptionList(*(words for words, _, _ in CHOICES), compact=True)
        self._choices.can_focus = False
        self._path = Input(compact=True, select_on_focus=False)
        yield self._choices
        yield Static("Save as (.csv, .json, .parquet, .md or .html)", classes="label")
        yield self._path

    def action_move(self, step: int) -> None:
        self._choices.highlighted = ((self._choices.highlighted or 0) + step) % len(CHOICES)

    def on_option_list_option_highlighted(self, message: OptionList.OptionHighlighted) -> None:
        self._path.value = self._data.names[0].replace("/", "-") + CHOICES[message.option_index][2]
        self._path.cursor_position = len(self._path.value)

    def on_input_submitted(self) -> None:
        app, data = host(self), self._data
        table, out = CHOICES[self._choices.highlighted or 0][1], typed_path(self._path.value.strip())
        try:
            form = exporting.format_of(out)
            exporting.check_out(data, out, force=True)
        except TtftError as error:
            self.complain(error)
            return

        def saved(_: object) -> None:
            app.tell(f"Wrote {out}")
            if self.is_current:
                self.dismiss(True)

        def save(agreed: bool | None = True) -> None:
            if agreed:
                app.aside(lambda: disk.save(out, exporting.render(data, table, form)), saved, self.complain)

        if out.exists():
            app.push_screen(Confirm(f"{out} already exists. Replace it?", "Replace", lambda: None), save)
        else:
            save()
