"""Conversations in plain text: a user's turn on each line, or a transcript. A blank line parts two of them."""

from collections.abc import Iterator

from ttft_tui.core.files.rows import normal
from ttft_tui.planning.items import turns
from ttft_tui.planning.items.item import Item, Message
from ttft_tui.planning.items.row import Row


def _paragraphs(lines: list[Row]) -> list[list[Row]]:
    paragraphs: list[list[Row]] = []
    for line in lines:
        follows_on = bool(paragraphs) and line.place.number == paragraphs[-1][-1].place.number + 1
        if follows_on:
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return paragraphs


def _spoken(line: str) -> Message | None:
    """A line such as "Agent: Hello". A tool's result needs its call, which a transcript lacks."""
    speaker, colon, text = line.partition(":")
    role = turns.ROLES.get(normal(speaker))
    if not colon or role is None or role == "tool":
        return None
    return turns.plain(role, text.strip())


def _transcript(lines: list[str]) -> list[Message]:
    """A line that names no speaker goes on from the one above."""
    messages: list[Message] = []
    for line in lines:
        if message := _spoken(line):
            messages.append(message)
        else:
            messages[-1].sent["content"] += f"\n{line}"
    return messages


def items_of(rows: list[Row]) -> Iterator[Item]:
    for paragraph in _paragraphs(rows):
        lines = [row.get("prompt") for row in paragraph]
        is_transcript = _spoken(lines[0]) is not None
        messages = _transcript(lines) if is_transcript else [turns.plain("user", line) for line in lines]
        yield Item(place=paragraph[0].place, messages=messages, is_script=not is_transcript)
