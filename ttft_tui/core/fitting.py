"""Fitting things into limited room: what to leave out, and how to share the room among the rest."""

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


def divide_up(amount: int, size: int) -> int:
    """The quotient, rounded up. It stays exact for nanoseconds, which a float may not hold."""
    whole, remainder = divmod(amount, size)
    return whole + 1 if remainder else whole


def even_group_size(count: int, most: int) -> int:
    """How many go in a group, if there are as few groups as can be: 7 with at most 6 to a group gives 4."""
    groups = divide_up(count, most)
    return divide_up(count, groups)


def split_evenly(length: int, count: int) -> list[range]:
    """Stretches that together cover the length, and differ in size by one at most."""
    return [range(length * place // count, length * (place + 1) // count) for place in range(count)]
