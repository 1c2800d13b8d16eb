"""The what-if of a timeout with a fallback, where the fallback itself fails."""

import pytest

from tests.analysis.simulated import found
from tests.helpers import record, timed_out
from ttft_tui.core.units import SECOND

ROUNDS = range(1, 146)
STALL = 100


def stalling():
    return [timed_out(187, round=n) if n == STALL else record(1000 + n, round=n) for n in ROUNDS]


def other(target, ms, fails_in=(), status="error"):
    failed_ms = ms if status == "truncated" else None
    return [
        record(failed_ms, target=target, round=n, status=status)
        if n in fails_in
        else record(ms, target=target, round=n)
        for n in ROUNDS
    ]


def test_a_quick_target_that_often_fails_is_not_suggested():
    flaky = other("flaky", 100, fails_in=range(1, 27))
    (beside_a_sound_one,) = found([*stalling(), *flaky, *other("sound", 900)], "fallback")
    assert "asking sound cuts" in beside_a_sound_one.text
    (alone,) = found([*stalling(), *flaky], "fallback")
    assert "asking again cuts" in alone.text


def test_one_that_is_asked_for_is_told_with_its_failures():
    (told,) = found([*stalling(), *other("b", 100, fails_in=range(1, 27))], "fallback", fallback=("b", 4 * SECOND))
    assert told.text.endswith("to 4.10 s and resends 0.7%, but b failed 26 of its 145 requests.")
    assert told.tone == "warn"


@pytest.mark.parametrize(("fails_in", "status"), [([STALL], "error"), ([STALL], "truncated"), (ROUNDS, "error")])
def test_a_failure_in_the_same_round_is_not_replaced_by_a_good_reply(fails_in, status):
    records = [*stalling(), *other("b", 100, fails_in, status)]
    (told,) = found(records, "fallback", fallback=("b", 4 * SECOND))
    assert told.text == "Giving up on a after 4 s and asking b resends 1 request and leaves 1 with no reply."
    assert not any("asking b" in finding.text for finding in found(records, "fallback"))
