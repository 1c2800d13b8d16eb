"""Dates and ages."""

from datetime import UTC, datetime

import pytest

from ttft_tui import UsageError
from ttft_tui.core.periods import parse_period
from ttft_tui.core.units import SECOND


def at(*parts, **zone):
    return round(datetime(*parts, **zone).timestamp()) * SECOND


NOW = at(2026, 1, 14, 12)  # a Wednesday


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("2025-12-31", at(2025, 12, 31), at(2026, 1, 1)),
        ("2025-12", at(2025, 12, 1), at(2026, 1, 1)),
        ("2025-12-31 14:30", at(2025, 12, 31, 14, 30), at(2025, 12, 31, 14, 31)),
        ("2025-12-31T14:30:05Z", at(2025, 12, 31, 14, 30, 5, tzinfo=UTC), at(2025, 12, 31, 14, 30, 6, tzinfo=UTC)),
        ("Yesterday", at(2026, 1, 13), at(2026, 1, 14)),
        ("last week", at(2026, 1, 5), at(2026, 1, 12)),
        ("last month", at(2025, 12, 1), at(2026, 1, 1)),
        ("8h", at(2026, 1, 14, 4), at(2026, 1, 14, 4)),
        ("1w", at(2026, 1, 7, 12), at(2026, 1, 7, 12)),
    ],
)
def test_both_ends_include_what_they_name(text, since, until):
    assert (parse_period(text, None, NOW), parse_period(None, text, NOW)) == ((since, None), (None, until))


@pytest.mark.parametrize("text", ["", "soon", "7", "2026-02-30", "2026-13", "9999-12-31", "0000-01", "99999d", "-3d"])
def test_what_is_neither_is_refused(text):
    with pytest.raises(UsageError, match=r"--since: .* Write"):
        parse_period(text, None, NOW)


def test_ends_in_the_wrong_order_are_refused():
    with pytest.raises(UsageError, match="Swap them"):
        parse_period("1d", "7d", NOW)
