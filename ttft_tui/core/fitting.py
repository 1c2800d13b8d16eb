"""Choosing what to leave out when a table or a bar is too wide."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

ESSENTIAL = 0
"""The rank of what is kept even if it does not fit."""


def drop_by_rank(items: Iterable[T], *, rank: Callable[[T], int], fits: Callable[[list[T]], bool]) -> list[T]:
    """The items that remain, in their order, after dropping one at a time until the rest fit.

    The highest rank goes first, and among equal ranks the earliest item.
    """
    kept = list(items)
    while kept and not fits(kept):
        least_needed = max(kept, key=rank)
        if rank(least_needed) == ESSENTIAL:
            break
        kept.remove(least_needed)
    return kept
