"""Conversations that are written with a row for each message, and an id that says which belong together."""

from collections.abc import Iterable

from ttft_tui.core.files.rows import normal
from ttft_tui.core.jsontext import Json
from ttft_tui.planning.items import request_fields, shapes, turns
from ttft_tui.planning.items.columns import Columns
from ttft_tui.planning.items.item import Item, Message
from ttft_tui.planning.items.row import Row

# `call_id` is last, as it may as well be that of a tool call.
ID_NAMES = (
    *("conversation_id", "conversation", "conv_id", "session_id", "thread_id", "chat_id", "dialogue_id"),
    "call_id",
)
ROLE_NAMES = ("role", "speaker")
TEXT_NAMES = ("content", "text", "message", "utterance")
TOOL_NAMES = ("tool_calls", "tool_results")


def _first_of(names: Iterable[str], row: Row) -> str | None:
    return next((name for name in names if name in row), None)


def _id_column(row: Row) -> str | None:
    return next((name for name in ID_NAMES if row.get(name) not in (None, "")), None)


def is_message(row: Row) -> bool:
    return bool(_first_of(ROLE_NAMES, row) and _first_of((*TEXT_NAMES, *TOOL_NAMES), row))


class Gatherer:
    """Sorts rows into conversations. A file that has no ids is one conversation."""

    def __init__(self) -> None:
        self.conversations: dict[str, list[Row]] = {}
        self._id_column: str | None = None
        self._last_id = ""

    def wants_prompt(self, row: Row, columns: Columns) -> bool:
        """Whether the row is one user's turn of several: a prompt as text, beside a conversation's id."""
        is_text = isinstance(row.get(columns.prompt or "prompt"), str)
        return is_text and bool(self._id_column or _id_column(row))

    def add_prompt(self, row: Row, columns: Columns) -> None:
        text = row.take(columns.prompt or "prompt")
        self.add(Row(row.place, row.cells | {"role": "user", "content": text}, in_table=row.in_table))

    def add(self, row: Row) -> None:
        """A row with no id goes with the one above, as merged cells are saved so."""
        if not self.conversations:
            self._id_column = _id_column(row)
        own_id = row.take(self._id_column) if self._id_column else None
        if own_id not in (None, ""):
            self._last_id = str(own_id)
        self.conversations.setdefault(self._last_id, []).append(row)


def _as_message(row: Row) -> Json:
    renamed = {_first_of(ROLE_NAMES, row): "role", _first_of(TEXT_NAMES, row): "content"}
    return {renamed.get(normal(name), normal(name)): value for name, value in row.cells.items()}


def item_of(rows: list[Row], columns: Columns) -> Item:
    """What concerns the whole conversation comes from the first row that has it."""
    label = None
    system = ""
    fields: Json = {}
    messages: list[Message] = []
    for row in rows:
        own_label = columns.take_label(row)
        own_system = row.take_text(columns.system or "system")
        label = label or own_label
        system = system or own_system
        fields = request_fields.take_tools(row) | fields
        messages += [message._replace(place=row.place) for message in turns.with_role(_as_message(row))]
    return Item(place=rows[0].place, messages=shapes.with_system(messages, system), label=label, fields=fields)
