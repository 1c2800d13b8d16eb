"""Targets that are busy or ask for a rest, on an injected clock."""

import pytest

from tests.engine.virtual_time import run
from ttft_tui.core import events

LOADS = [{"concurrency": [4]}, {"concurrency": [2, 4]}, {"concurrency": [], "rate": 5}]
PACES = [{}, {"serial": True}, *LOADS, {"concurrency": [4], "serial": True}]


def resting_after(replies, rest_s):
    def script(call):
        is_refused = call.label == "a" and call.number == replies + 1
        return call.refuse(429, retry_after=str(rest_s)) if is_refused else call.say()

    return script


@pytest.mark.parametrize("pace", PACES)
@pytest.mark.parametrize("targets", ["a", "ab"])
def test_a_run_ends_when_only_long_rests_are_left(pace, targets):
    result = run(resting_after(10, 3600), targets, n=30, **pace)
    assert len(result.of("a")) == 11
    assert len(result.of("b")) == (30 * max(1, len(pace.get("concurrency", []))) if "b" in targets else 0)
    (notice,) = [event.text for event in result.events if isinstance(event, events.Noticed)]
    assert notice.startswith("a rests for ")


@pytest.mark.parametrize("pace", PACES)
def test_a_limit_by_the_minute_is_waited_out(pace):
    result = run(resting_after(10, 60), n=30, **pace)
    assert len(result.records) == 30 * max(1, len(pace.get("concurrency", [])))
    assert result.starts()[-1] > 60


def test_a_long_rest_is_waited_out_while_another_target_works():
    result = run(resting_after(10, 200), "ab", n=500, concurrency=[2])
    assert (len(result.of("a")), len(result.of("b"))) == (500, 500)
