"""Each figure, from streams whose every instant is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats

from tests.endpoint import delta, sse, usage
from tests.helpers import record, timed_out
from tests.wire.reading import gather
from ttft_tui.core.budget import Budget
from ttft_tui.core.packet import Packet
from ttft_tui.core.record import Price
from ttft_tui.core.tariff import cost
from ttft_tui.core.units import MS, SECOND
from ttft_tui.figures import metrics, stats
from ttft_tui.figures.tally import Tally
from ttft_tui.wire.reply import Reply

CHAT = Budget("chat", "ttft", SECOND)
VOICE = Budget("voice", "first_answer", 800 * MS)


def measured(*frames):
    reply = Reply("chat")
    chunks = gather(reply.feed([Packet(sse(frame), at_ms * MS) for at_ms, frame in frames]) + reply.close())
    return record(chunks=chunks, **{"output_tokens": None, "input_tokens": None} | reply.reading.counts)


def test_a_role_is_not_a_token():
    assert measured((5, delta(role="assistant", content="")), (200, delta(content="Hi"))).first_token_ns == 200 * MS


def test_blank_text_is_not_an_answer():
    found = measured((100, delta(reasoning="hm")), (800, delta(content="\n\n")), (900, delta(content="Yes")))
    assert (found.first_token_ns, found.first_token_kind, found.first_answer_ns) == (100 * MS, "reasoning", 900 * MS)


def test_the_wait_is_not_in_the_pace():
    found = measured(*[(2000 + 40 * i, delta(content=" a b c d")) for i in range(25)], (3000, usage(5, 100)))
    assert (found.tpot_ns, found.longest_gap_ns, found.flags) == (10 * MS, 40 * MS, [])


def test_hidden_reasoning_is_not_in_the_pace():
    counts = usage(5, 1000, completion_tokens_details={"reasoning_tokens": 900})
    found = measured(*[(9000 + 20 * i, delta(content=" w")) for i in range(100)], (11000, counts))
    assert (SECOND / found.tpot_ns, found.flags) == (50, ["hidden_reasoning"])


def test_a_reply_in_one_read_has_no_pace():
    found = measured(*[(700, delta(content=" w"))] * 40, (700, usage(5, 40)))
    assert (found.tpot_ns, found.longest_gap_ns, found.flags) == (None, None, ["buffered"])
    assert measured((700, delta(content="Yes, it is.")), (700, usage(5, 5))).flags == []


def test_without_usage_the_joined_text_is_estimated():
    found = measured(*[(10 * i, delta(content="a")) for i in range(400)])
    assert (found.output_tokens, found.flags) == (100, ["estimated_tokens"])


def test_the_reader_waits_for_the_opening_and_for_stalls():
    steady = record(1000, words=[" w"] * 10, gap_ms=100)
    slow = record(1000, words=[" w"] * 10, gap_ms=300)
    assert (steady.reader_wait_ns, slow.reader_wait_ns) == (SECOND, 1900 * MS)
    longform = Budget("longform", "ttft", 3 * SECOND, keep_pace=True)
    assert [metrics.within(one, longform) for one in (steady, slow)] == [True, False]


def test_cached_tokens_cost_their_own_price():
    assert cost(Price(3, 15, 0.3, 3.75), 1000, 100, cached=600, written=200) == pytest.approx(0.00303)


def test_what_counts_against_a_budget():
    thinker = record(100, thoughts=["hm"] * 50, gap_ms=20)
    assert (metrics.within(thinker, CHAT), metrics.within(thinker, VOICE)) == (True, False)
    assert metrics.within(record(100, thoughts=["hm"], words=[]), VOICE) is False
    assert metrics.within(record(100, status="truncated"), CHAT) is False
    assert metrics.within(record(100), Budget("batch", "total")) is None
    left_out = [record(flags=["warmup"]), record(None, status="cancelled")]
    assert len(Tally(CHAT, [*left_out, record(status="cancelled")])) == 1


def test_timeouts_enter_at_the_time_waited():
    tally = Tally(CHAT, [record(100)] * 90 + [timed_out(240)] * 10)
    sample = tally.sample("ttft")
    assert (sample.percentile(0.5), sample.percentile(0.95)) == ((100 * MS, False), (240 * SECOND, True))
    assert (tally.verdict, tally.failed, tally.censored) == ("fail", 10, 10)


@given(st.lists(st.integers(0, 10**12), min_size=1), st.sampled_from([0, 0.5, 0.9, 0.95, 0.99, 1]))
def test_percentiles_agree_with_numpy(values, share):
    assert stats.Sample(values).percentile(share).value == pytest.approx(np.quantile(values, share), rel=1e-8, abs=1e-3)


@pytest.mark.parametrize("n", [2, 20, 71, 72, 100, 1000])
def test_the_p95_interval_agrees_with_scipy(n):
    expected = scipy_stats.quantile_test(np.arange(n), p=0.95).confidence_interval()
    found = [end.value for end in stats.Sample(range(n)).interval(0.95)]
    assert found == [None if np.isnan(end) else end for end in expected]
    assert (found[1] is None) == (n < 72)


@pytest.mark.parametrize(
    ("met", "n", "expected"),
    [
        (58, 58, "likely_pass"),
        (59, 59, "pass"),
        (19, 20, "likely_pass"),
        (17, 20, "likely_fail"),
        (16, 20, "fail"),
        (0, 0, None),
    ],
)
def test_verdicts(met, n, expected):
    assert stats.verdict(met, n) == expected


def test_a_doubtful_start_hides_no_buffering():
    clumped = record(words=[" w"] * 20, gap_ms=0)
    clumped.flags = []
    metrics.complete(clumped, "", None, doubtful_start=True)
    assert clumped.flags == ["buffered", "client_lag"]
