"""A file of prompts or conversations, read as items in OpenAI's chat shape. Nothing here cuts an item short."""

from collections.abc import Iterator
from pathlib import Path

from ttft_tui.planning.items import message_rows, shapes, sources
from ttft_tui.planning.items.columns import Columns
from ttft_tui.planning.items.item import Item
from ttft_tui.planning.items.row import Row

__all__ = ["Columns", "Item", "read"]


def read(path: Path, columns: Columns, notices: list[str]) -> Iterator[Item]:
    """The items in order. Those that have a row for each message come last, as their rows may be anywhere."""
    conversations: dict[str, list[Row]] = {}
    for row in sources.rows_of(path, columns, notices):
        if item := shapes.item_of(row, columns):
            yield item
        elif message_rows.is_message(row) and not columns.prompt:
            conversations.setdefault(message_rows.take_conversation_id(row), []).append(row)
        else:
            raise columns.no_prompt(str(row.place), row.candidates())
    for rows in conversations.values():
        yield message_rows.item_of(rows, columns)
