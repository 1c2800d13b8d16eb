"""Finds tags in text that is still arriving, whose end may be the start of one."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Found(NamedTuple):
    """`tag` is empty where only more text can tell whether one stands at this place, or which."""

    place: int
    tag: str = ""


class Tags:
    """Where one tag starts with another, the longer wins. Text that `is_whole` has nothing more to come."""

    def __init__(self, tags: Iterable[str]) -> None:
        self._tags = tuple(sorted(tags, key=len, reverse=True))
        self._longest = max(map(len, self._tags), default=0)
        self._starts = {tag[:size] for tag in self._tags for size in range(1, len(tag))}
        self.first_characters = frozenset(tag[0] for tag in self._tags)
        self._first_character = re.compile("|".join(map(re.escape, sorted(self.first_characters))))

    def at(self, text: str, place: int, is_whole: bool) -> Found | None:
        is_near_the_end = len(text) - place < self._longest
        if is_near_the_end and not is_whole and text[place:] in self._starts:
            return Found(place)
        if not text.startswith(self._tags, place):
            return None
        return Found(place, next(tag for tag in self._tags if text.startswith(tag, place)))

    def first_in(self, text: str, is_whole: bool) -> Found | None:
        if not self._tags:
            return None
        for candidate in self._first_character.finditer(text):
            if found := self.at(text, candidate.start(), is_whole):
                return found
        return None
