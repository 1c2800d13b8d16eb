"""Conversations that are written with a row for each message, and an id that says which belong together."""

from ttft_tui.core.files.rows import normal
from ttft_tui.core.jsontext import Json
from ttft_tui.planning.items import request_fields, shapes, turns
from ttft_tui.planning.items.columns import Columns
from ttft_tui.planning.items.item import Item, Message
from ttft_tui.planning.items.row import Row

ID_NAMES = ("conversation_id", "conversation", "conv_id", "session_id", "thread_id", "chat_id", "dialogue_id")
CONTENT_NAMES = ("content", "tool_calls", "tool_results")


def is_message(row: Row) -> bool:
    return "role" in row and any(name in row for name in CONTENT_NAMES)


def take_conversation_id(row: Row) -> str:
    """Empty where the file has none, which makes all of it one conversation."""
    for name in ID_NAMES:
        if name in row:
            return str(row.take(name))
    return ""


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
        cells = {normal(name): value for name, value in row.cells.items()}
        messages += [message._replace(place=row.place) for message in turns.with_role(cells)]
    return Item(place=rows[0].place, messages=shapes.with_system(messages, system), label=label, fields=fields)
