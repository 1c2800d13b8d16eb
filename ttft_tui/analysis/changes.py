"""What changed from one of an application's prompts to the next. A cache serves only what is before the change."""

import re
from collections import Counter
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

import msgspec

from ttft_tui.core.record import Record
from ttft_tui.core.units import plural
from ttft_tui.recording.requests import Requests
from ttft_tui.wire.blocks import SETTINGS, SYSTEM, TOOLS, Written
from ttft_tui.wire.messages import tools_by_name

# An application may take turns between several prompts, so a call is set against the likest of so many before it.
CALLS_TRIED = 8
CONTEXT_CHARS = 40
LOOKS = {
    "a date or a time": re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?|\d{4}-\d\d-\d\d|\b1\d{9}(\d{3}|\.\d+)?\b"),
    "an id": re.compile(r"\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{11,}\b", re.IGNORECASE),
}


class Edit(NamedTuple):
    """The first difference between two prompts. `message` counts from 1, and is None for the tools and the system.

    `at` counts characters into the block, and is None where no text was kept, or the block is of another kind.
    `kept_chars` come before it, and `lost_chars` after it are the same in both.
    """

    kind: str
    message: int | None
    at: int | None
    kept_chars: int
    lost_chars: int
    looks_like: str = ""
    was: str = ""
    now: str = ""
    is_dropped: bool = False
    is_in_the_last: bool = False

    @property
    def place(self) -> str:
        if self.kind == TOOLS:
            return "the list of tools"
        if self.kind == SYSTEM:
            return "the system prompt"
        return f"message {self.message:,}, from the {self.kind},"

    def __str__(self) -> str:
        """It quotes nothing, as a report must not give a system prompt away."""
        if self.is_dropped:
            return f"old messages are dropped, from message {self.message:,}"
        text = f"{self.place} changes"
        if self.kind == TOOLS:
            return f"{text} {self.looks_like}".rstrip()
        if self.at is not None:
            text += f" at character {self.at + 1:,}"
        return f"{text}, where it has {self.looks_like}" if self.looks_like else text


class Change(NamedTuple):
    """A call's prompt against that of the `earlier` call. With no `edit`, it only adds to it."""

    earlier: Record
    edit: Edit | None
    added: list[Written]
    settings_differ: bool

    def __str__(self) -> str:
        found = [str(self.edit)] if self.edit else []
        if self.added:
            chars = sum(one.block.chars for one in self.added)
            found.append(f"it has {plural(len(self.added), 'new message')} of {plural(chars, 'character')}")
        if self.settings_differ:
            found.append("its settings differ")
        if not found:
            return f"The same request as call {self.earlier.request:,}."
        return f"Since call {self.earlier.request:,}, {'; '.join(found)}."


@lru_cache(maxsize=4 * CALLS_TRIED)
def _words(written: Written) -> str:
    return written.words


def _shared_start(first: str, second: str) -> int:
    differing = (place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def _looks_like(text: str, at: int) -> str:
    start = max(0, at - CONTEXT_CHARS)
    near = text[start : at + CONTEXT_CHARS]
    for name, pattern in LOOKS.items():
        if any(found.start() <= at - start <= found.end() for found in pattern.finditer(near)):
            return name
    return ""


def tool_names(tools: Written) -> list[str]:
    return list(tools_by_name(msgspec.json.decode(tools.text))) if tools.text else []


def _how_tools_differ(old: Written, new: Written) -> str:
    before, after = tool_names(old), tool_names(new)
    if before != after and sorted(before) == sorted(after):
        return "its order"
    return f"from {len(before):,} to {plural(len(after), 'tool')}" if len(before) != len(after) else ""


def _excerpt(text: str, at: int) -> str:
    return text[max(0, at - CONTEXT_CHARS) : at + CONTEXT_CHARS]


def _edit_at(place: int, before: list[Written], after: list[Written]) -> Edit:
    old = before[place]
    new = after[place] if place < len(after) else old
    is_in_place = place < len(after) and old.block.kind == new.block.kind
    changed = new if is_in_place or old.is_message else old
    message = sum(one.is_message for one in before[: place + 1]) if changed.is_message else None
    kept_chars = sum(one.block.chars for one in before[:place])
    in_both = Counter(one.block for one in before[place:]) & Counter(one.block for one in after[place:])
    lost_chars = sum(block.chars for block in in_both.elements())
    has_moved_up = old.is_message and new is not old and new in before[place + 1 :]
    if has_moved_up:
        return Edit(old.block.kind, message, None, kept_chars, lost_chars, is_dropped=True)
    if not is_in_place or old.text is None or new.text is None:
        return Edit(changed.block.kind, message, None, kept_chars, lost_chars)

    was, now = _words(old), _words(new)
    at = _shared_start(was, now)
    lost_chars += _shared_start(was[at:][::-1], now[at:][::-1])
    looks_like = _how_tools_differ(old, new) if changed.block.kind == TOOLS else _looks_like(now, at)
    return Edit(
        kind=changed.block.kind,
        message=message,
        at=at,
        kept_chars=kept_chars + at,
        lost_chars=lost_chars,
        looks_like=looks_like,
        was=_excerpt(was, at),
        now=_excerpt(now, at),
        is_in_the_last=place == len(after) - 1,
    )


def first_edit(before: list[Written], after: list[Written]) -> Edit | None:
    """None if the second prompt starts with the whole of the first."""
    for place, (old, new) in enumerate(zip_longest(before, after[: len(before)])):
        if new is None or old.block.digest != new.block.digest:
            return _edit_at(place, before, after)
    return None


class Changes:
    """Of one tap's calls."""

    def __init__(self, records: list[Record], requests: Requests) -> None:
        self._requests = requests
        self._candidates: dict[int, list[Record]] = {}
        last_in_conversation: dict[tuple[str, int | None], Record] = {}
        recent: dict[str, list[Record]] = {}
        for record in sorted(records, key=lambda record: record.request):
            own = last_in_conversation.get((record.target, record.conversation))
            others = recent.get(record.target, [])
            self._candidates[record.request] = [own] if own else others
            last_in_conversation[record.target, record.conversation] = record
            recent[record.target] = [record, *others[: CALLS_TRIED - 1]]

    def _read(self, record: Record) -> tuple[list[Written], list[Written]]:
        """Its settings, and what the model reads."""
        request = self._requests.of(record.request)
        settings = [one for one in request if one.block.kind == SETTINGS]
        return settings, request[len(settings) :]

    def _against(self, earlier: Record, record: Record) -> Change:
        old_settings, before = self._read(earlier)
        new_settings, after = self._read(record)
        known = {one.block.digest for one in before}
        added = [one for one in after if one.is_message and one.block.digest not in known]
        return Change(earlier, first_edit(before, after), added, old_settings != new_settings)

    def of(self, record: Record) -> Change | None:
        """Against the last call of its conversation, or else the likest recent call to its model, if there is one."""
        changes = [self._against(earlier, record) for earlier in self._candidates.get(record.request, [])]
        return max(changes, key=self._shared_chars, default=None)

    def _shared_chars(self, change: Change) -> int:
        if change.edit:
            return change.edit.kept_chars + change.edit.lost_chars
        return sum(block.chars for block in self._requests.blocks_of(change.earlier.request))
