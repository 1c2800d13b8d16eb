"""Which items a search finds, and in what order. The Library and `list` both go by this."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ttft_tui.browsing.item import Item
from ttft_tui.core import periods
from ttft_tui.core.errors import UsageError
from ttft_tui.core.periods import Period
from ttft_tui.core.units import is_dated
from ttft_tui.figures.ordering import natural_key

# Not minutes: 135m is more likely a model's size.
_AGE = re.compile(r"\d{1,3}[hdw]")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?")


class Term(NamedTuple):
    """An item matches if it holds the `text`, or was run in the `period`."""

    text: str | None = None
    period: Period | None = None

    def matches(self, item: Item) -> bool:
        if self.text is not None and self.text in item.searched_text:
            return True
        if self.period is None or not is_dated(item.started_at):
            return False
        return self.period.overlaps(item.started_at, item.last_at)


def _term(word: str, now_ns: int) -> Term:
    end, colon, when = word.partition(":")
    if colon and end == "since":
        return Term(period=Period(since=periods.parse_when(when, end, now_ns).since))
    if colon and end == "until":
        return Term(period=Period(until=periods.parse_when(when, end, now_ns).until))
    try:
        if _AGE.fullmatch(word):
            return Term(word, Period(since=periods.parse_when(word, word, now_ns).since))
        if _DATE.fullmatch(word):
            return Term(word, periods.parse_when(word, word, now_ns))
    except UsageError:  # it only looks like one, and may be part of a name
        return Term(word)
    return Term(word, periods.named(now_ns).get(word))


def parse(text: str, now_ns: int) -> list[Term]:
    """Each word is a term, but for pairs such as `last week`."""
    named = periods.named(now_ns)
    words = text.casefold().split()
    terms = []
    while words:
        pair = " ".join(words[:2]).removesuffix("'s")
        if " " in pair and pair in named:
            terms.append(Term(pair, named[pair]))
            del words[:2]
        else:
            terms.append(_term(words.pop(0), now_ns))
    return terms


def matching(items: Iterable[Item], terms: list[Term]) -> list[Item]:
    found = list(items)
    for term in terms:
        found = [item for item in found if term.matches(item)]
    return found


class Order(NamedTuple):
    """A `key` of None comes last. Dates and counts start with the largest."""

    key: Callable[[Item], Any]
    descending: bool


ORDERS = {
    # Samples follow the user's own recordings, however new they are.
    "when": Order(lambda item: (not item.shipped, item.started_at), descending=True),
    "name": Order(lambda item: natural_key(item.name.casefold()), descending=False),
    "kind": Order(lambda item: item.kind or None, descending=False),
    "requests": Order(lambda item: item.requests, descending=True),
}


def in_order(items: Iterable[Item], by: str = "when") -> list[Item]:
    """Equals are newest first, and then by name."""
    ordered = sorted(items, key=lambda item: item.name)
    for name in dict.fromkeys(["when", by]):
        key, descending = ORDERS[name]
        known = [item for item in ordered if key(item) is not None]
        unknown = [item for item in ordered if key(item) is None]
        ordered = sorted(known, key=key, reverse=descending) + unknown
    return ordered
