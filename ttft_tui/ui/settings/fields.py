"""The form's row for an option. Its title, editor and help all come from the option's declaration."""

from typing import ClassVar

from rich.text import Text as RichText
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label, TextArea

from ttft_tui.config.schema import Config
from ttft_tui.config.shaping import PER_TARGET
from ttft_tui.core.option_kinds import Choice, Choices, Count, Option, Switch, Text
from ttft_tui.core.secrets import HIDDEN
from ttft_tui.core.text import one_line, printable
from ttft_tui.planning.drafts.draft import BLANKABLE
from ttft_tui.planning.drafts.kinds import FIELDS
from ttft_tui.ui.settings.chooser import Chooser

LONG_TEXTS = ("system",)
# What a blank field means, where its option has no default to show.
WHEN_BLANK = {
    "prompt": "the built-in questions",
    "system": "none: type, paste, or @FILE",
    "n": "20, or 5 conversations",
    "turns": "all",
    "body": 'none, or JSON such as {"temperature": 0.2}',
}


class Lines(TextArea):
    """Up and down leave it at its edges. Enter is the form's, so ctrl+j starts a line."""

    BINDINGS: ClassVar = [("ctrl+j", "new_line")]

    def action_new_line(self) -> None:
        self.insert("\n")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "cursor_up":
            return not self.navigator.is_first_wrapped_line(self.cursor_location)
        if action == "cursor_down":
            return not self.navigator.is_last_wrapped_line(self.cursor_location)
        return True

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))


def _placeholder(name: str, option: Option, config: Config) -> str:
    from_config = getattr(config.defaults, name, None)
    if from_config is not None and name not in BLANKABLE:
        shown = HIDDEN if name in PER_TARGET else option.as_text(from_config)
        return one_line(f"as in your config: {shown}")
    if name in WHEN_BLANK:
        return WHEN_BLANK[name]
    if option.default is not None:
        return str(option.default)
    return "automatic" if isinstance(option, Count) else "none"


def _editor(name: str, text: str, config: Config) -> Chooser | Lines | Input:
    option = FIELDS[name]
    if name == "budget":
        return Chooser(list(config.budgets), text or str(option.default), takes_figures=True)
    if isinstance(option, Choice):
        return Chooser(option.choices, text or str(option.default))
    if isinstance(option, Choices):
        return Chooser([*option.choices, ",".join(option.choices)], text or str(option.default))
    if isinstance(option, Switch):
        return Chooser(["", *option.choices], text, unset="default")
    if isinstance(option, Text) and option.suggestions:
        return Chooser(["", *option.suggestions], text, unset="default")
    placeholder = _placeholder(name, option, config)
    if name in LONG_TEXTS or (isinstance(option, Text) and option.repeats):
        return Lines(printable(text), compact=True, placeholder=placeholder, highlight_cursor_line=False)
    return Input(one_line(text), placeholder=placeholder, compact=True)


class FieldRow(Horizontal):
    def __init__(self, name: str, text: str, config: Config) -> None:
        super().__init__(classes="row")
        self.field = name
        self.editor = _editor(name, text, config)
        self._said = self._text

    def compose(self) -> ComposeResult:
        yield Label(RichText(FIELDS[self.field].title))
        yield self.editor

    @property
    def _text(self) -> str:
        return self.editor.text if isinstance(self.editor, Lines) else self.editor.value

    def show(self, text: str) -> None:
        """For a text that the form has changed, and not the user."""
        if isinstance(self.editor, Input):
            self._said = one_line(text)
            self.editor.value = self._said

    def take_edit(self) -> str | None:
        """The text, if the user has changed it since the last call."""
        if self._text == self._said:
            return None
        self._said = self._text
        return self._said
