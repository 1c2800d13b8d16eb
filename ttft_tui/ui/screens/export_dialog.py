"""The export dialog."""

from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList, Static

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.choices import FORMATS
from ttft_tui.core.errors import TtftError
from ttft_tui.core.files import disk
from ttft_tui.output import exporting
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.dialogs import Confirm, Dialog, move_highlight


class Choice(NamedTuple):
    """`ending` follows the recording's name in the suggested file name."""

    words: str
    table: str
    ending: str


CHOICES = (
    Choice("A page to share, with charts and a player", table="summary", ending=".html"),
    Choice("A card to post, with the answer and its chart", table="summary", ending=".png"),
    Choice("A clip of a typical round, at its true pace", table="summary", ending=".gif"),
    Choice("The findings and summary, as Markdown", table=exporting.REPORT, ending=".md"),
    Choice("The summary, a row per target and case", table="summary", ending="-summary.csv"),
    Choice("The requests, a row each", table="requests", ending="-requests.csv"),
    Choice("The chunks, with the time of every token", table="chunks", ending="-chunks.csv"),
)
TURNS = Choice("The turns, a row each", table="turns", ending="-turns.csv")


class Export(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "move(-1)"), Binding("down", "move(1)")]
    AUTO_FOCUS = "Input"
    heading = "Export"
    hint = "↑ ↓ choose · enter saves · esc closes"

    def __init__(self, data: Dataset) -> None:
        super().__init__()
        self._data = data
        self._offered = (*CHOICES, TURNS) if data.has_conversations else CHOICES

    def body(self) -> ComposeResult:
        self._choices = OptionList(*(choice.words for choice in self._offered), compact=True)
        self._choices.can_focus = False
        self._path = Input(compact=True, select_on_focus=False)
        yield self._choices
        yield Static(f"Save as ({', '.join(FORMATS)})", classes="label")
        yield self._path

    @property
    def _choice(self) -> Choice:
        place = self._choices.highlighted
        return self._offered[0 if place is None else place]

    def action_move(self, step: int) -> None:
        move_highlight(self._choices, step)

    def on_option_list_option_highlighted(self, message: OptionList.OptionHighlighted) -> None:
        name = self._data.names[0].replace("/", "-")
        self._path.value = name + self._offered[message.option_index].ending
        self._path.cursor_position = len(self._path.value)

    def on_input_submitted(self) -> None:
        if not self.is_active:  # the key came twice
            return
        app = host(self)
        table = self._choice.table
        out = disk.typed_path(self._path.value.strip())
        try:
            form = exporting.format_of(out)
            exporting.check_out(self._data, out, force=True)
        except TtftError as error:
            self.complain(error)
            return

        def write() -> None:
            disk.save(out, exporting.render(self._data, table, form))

        def written(_: None) -> None:
            app.tell(f"Wrote {out}")
            self.dismiss(True)

        def save_if(agreed: bool | None) -> None:
            if agreed:
                app.aside(write, written, self.complain)

        if out.exists():
            # The writing is slow and its failure belongs in this dialog, so the question has no work of its own.
            app.push_screen(Confirm(f"{out} already exists. Replace it?", "Replace", work=lambda: None), save_if)
        else:
            save_if(agreed=True)
