"""A file of prompts or conversations, read as items in OpenAI's chat shape. Nothing here cuts an item short."""

from collections.abc import Iterator
from pathlib import Path

from ttft_tui.planning.items import message_rows, shapes, sources, turns
from ttft_tui.planning.items.columns import Columns
from ttft_tui.planning.items.item import Item
from ttft_tui.planning.items.row import Row

__all__ = ["Columns", "Item", "read"]


def read(path: Path, columns: Columns, notices: list[str], joins_lines: bool = False) -> Iterator[Item]:
    """The items in order. Those that have a row for each message come last, as their rows may be anywhere.

    With `joins_lines`, plain text has a user's turn on each line and a blank line between items.
    """
    conversations: dict[str, list[Row]] = {}
    lines: list[Row] = []
    for row in sources.rows_of(path, columns, notices):
        if joins_lines and row.is_line:
            lines.append(row)
        elif item := shapes.item_of(row, columns):
            yield item
        elif message_rows.is_message(row) and not columns.prompt:
            conversations.setdefault(message_rows.take_conversation_id(row), []).append(row)
        else:
            raise columns.no_prompt(str(row.place), row.candidates())
    for rows in conversations.values():
        yield message_rows.item_of(rows, columns)
    yield from _paragraphs(lines)


def _paragraphs(lines: list[Row]) -> Iterator[Item]:
    paragraphs: list[list[Row]] = []
    for line in lines:
        follows_on = bool(paragraphs) and line.place.number == paragraphs[-1][-1].place.number + 1
        if follows_on:
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    for paragraph in paragraphs:
        messages = [turns.plain("user", line.get("prompt")) for line in paragraph]
        yield Item(place=paragraph[0].place, messages=messages, is_script=True)
