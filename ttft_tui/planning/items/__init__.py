"""A file of prompts or conversations, read as items in OpenAI's chat shape. Nothing here cuts an item short."""

from collections.abc import Iterator
from pathlib import Path

from ttft_tui.planning.items import message_rows, plain_text, shapes, sources
from ttft_tui.planning.items.columns import Columns
from ttft_tui.planning.items.item import Item
from ttft_tui.planning.items.row import Row

__all__ = ["Columns", "Item", "read"]


def read(path: Path, columns: Columns, notices: list[str], as_conversations: bool = False) -> Iterator[Item]:
    """The items in order. Those that have a row for each message come last, as their rows may be anywhere.

    With `as_conversations`, lines of plain text are joined, and so are prompts that share a conversation's id.
    """
    gatherer = message_rows.Gatherer()
    lines: list[Row] = []
    for row in sources.rows_of(path, columns, notices):
        if as_conversations and row.is_line:
            lines.append(row)
        elif as_conversations and gatherer.wants_prompt(row, columns):
            gatherer.add_prompt(row, columns)
        elif item := shapes.item_of(row, columns):
            yield item
        elif message_rows.is_message(row) and not columns.prompt:
            gatherer.add(row)
        else:
            raise columns.no_prompt(str(row.place), row.candidates())
    for rows in gatherer.conversations.values():
        yield message_rows.item_of(rows, columns)
    yield from plain_text.items_of(lines)
