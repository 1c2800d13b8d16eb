"""The line that the user chats in."""

from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.widgets import Input

from ttft_tui.core.text import printable, well_formed

# A pasted page stays on one line, with these in place of its line ends and tabs.
STAND_INS = {"\n": "↵", "\t": "⇥"}
_FOLD = str.maketrans(STAND_INS)
_UNFOLD = str.maketrans({mark: character for character, mark in STAND_INS.items()})


class ChatBox(Input):
    BINDINGS: ClassVar[list[BindingType]] = [("up", "recall(-1)"), ("down", "recall(1)"), ("ctrl+j", "new_line")]

    def __init__(self) -> None:
        super().__init__(compact=True, select_on_focus=False)
        self.cursor_blink = False
        self._sent: list[str] = []
        self._place = 0
        self._unsent = ""

    @property
    def text(self) -> str:
        return well_formed(self.value.translate(_UNFOLD)).strip()

    def note_sent(self) -> None:
        self._sent.append(self.value)
        self._place = len(self._sent)
        self.clear()

    def on_paste(self, event: events.Paste) -> None:
        """Textual's own would keep only the first line."""
        event.prevent_default()
        event.stop()
        lines = event.text.replace("\r\n", "\n").replace("\r", "\n")
        self.replace(printable(lines).translate(_FOLD), *self.selection)

    def action_new_line(self) -> None:
        self.insert_text_at_cursor(STAND_INS["\n"])

    def action_recall(self, step: int) -> None:
        """What was being typed comes back after the newest."""
        if self._place == len(self._sent):
            self._unsent = self.value
        self._place = min(max(0, self._place + step), len(self._sent))
        self.value = [*self._sent, self._unsent][self._place]
        self.cursor_position = len(self.value)
