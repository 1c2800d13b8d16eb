"""What a finding about load says of the conditions that it holds for."""

from tests.analysis.simulated import found
from tests.helpers import record


def level(streams, ms, capped=0, **fields):
    def one(n):
        flags = ["capped"] if n < capped else []
        return record(ms, round=n + 1, concurrency=streams, slot=n % streams, flags=flags, output_tokens=20, **fields)

    return [one(n) for n in range(60)]


def test_a_capacity_names_the_cap_that_it_holds_for():
    (capped,) = found([*level(4, 100, capped=60), *level(16, 5000, capped=60)], "capacity")
    assert capped.text.endswith("it misses the budget at 16. That is with replies capped at 20 tokens.")
    assert "120 of 120 reached the cap" in capped.evidence
    (whole,) = found([*level(4, 100, capped=1), *level(16, 5000)], "capacity")
    assert "cap" not in whole.evidence and whole.text.endswith("at 16.")


def test_so_does_a_rate_that_was_kept():
    (kept,) = found(level(4, 100, capped=30, late_ns=0, rate=0.1), "rate", rate=0.1)
    assert kept.text.endswith("all sent on time. That is with replies capped at 20 tokens.")
