"""The recorder alone: stamped bytes in, events and a record out, on a clock that the test sets."""

import asyncio

import pytest

from tests.endpoint import delta, sse, usage
from tests.helpers import STARTED
from ttft_tui.core import events
from ttft_tui.core.clock import Clock
from ttft_tui.core.packet import Packet
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Chunk, Price, Record, Target
from ttft_tui.core.tariff import Tariff
from ttft_tui.core.units import MS
from ttft_tui.recording.outcome import Silence
from ttft_tui.recording.recorder import Recorder
from ttft_tui.wire.http1 import Head

ORIGIN_NS = 7000 * MS
NOW_MS = 5000


def at(ms, data=b"", **doubts):
    return Packet(data, ORIGIN_NS + ms * MS, **doubts)


def started(status=200, emit=None):
    """A request that began at 90 ms, left at 100 and had its head at 105."""
    tariff = Tariff.flat(Price(input=1e6, output=2e6))
    endpoint = Endpoint(target=Target(label="a", model="m"), url="", secrets=["hunter22"], tariff=tariff)
    record = Record(request=1, round=1, target="a", model="m", began_ns=90 * MS)
    clock = Clock(now_ns=lambda: ORIGIN_NS + NOW_MS * MS, unix_ns=lambda: STARTED + NOW_MS * MS)
    recorder = Recorder(record, endpoint, clock, ORIGIN_NS, emit)
    recorder.journey.sent = True
    recorder.on_start(at(100).at_ns)
    recorder.on_head(Head(status, {}), at(105))
    return recorder


def test_stamped_bytes_become_events_and_a_whole_record():
    told = []
    recorder = started(emit=told.append)
    recorder.on_body([at(105, sse(delta(role="assistant")))])
    recorder.on_body([at(300, sse(delta(reasoning="Hm")))])
    recorder.on_body([at(400, sse(delta(content="Use hunter22")))])
    recorder.on_body([at(410, sse(delta("stop"), usage(3, 2), "[DONE]"))])
    recorder.on_end(at(450))
    assert recorder.finish("Why?") is None
    record = recorder.record
    chunks = [Chunk(200 * MS, "reasoning", "Hm", 2), Chunk(300 * MS, "answer", "Use [hidden]", 12)]
    assert told == [events.Sent("a", 1, 100 * MS), *(events.Streamed("a", 1, chunk) for chunk in chunks)]
    assert (record.status, record.flags, record.chunks, record.response_id) == ("ok", [], chunks, "reply")
    times = record.start_ns, record.headers_ns, record.first_token_ns, record.first_answer_ns, record.end_ns
    assert [ns / MS for ns in times] == [100, 5, 200, 300, 310]
    assert (record.started_at, record.cost_usd) == (STARTED + 100 * MS, 7)


@pytest.mark.parametrize(
    ("ending", "status"),
    [(Silence(MS), "timeout"), (ConnectionResetError(), "truncated"), (asyncio.CancelledError(), "cancelled")],
)
def test_a_reply_that_is_cut_off_ends_when_the_clock_says(ending, status):
    recorder = started()
    recorder.on_body([at(300, sse(delta(content="So")))])
    recorder.finish("Why?", ending)
    assert (recorder.record.status, recorder.record.end_ns) == (status, (NOW_MS - 100) * MS)


def test_a_refusal_is_read_only_so_far():
    recorder = started(status=503)
    assert [recorder.on_body([at(110, data)]) for data in (b"Busy", b" " * 70_000)] == [True, False]
    assert recorder.finish("Why?").message.startswith("HTTP 503: Busy.")
    assert recorder.record.end_ns == 5 * MS


@pytest.mark.parametrize(
    ("words", "by_kernel", "flagged"), [("a", True, False), ("ab", True, True), ("a", False, True), ("", False, False)]
)
def test_bytes_that_lay_unread_are_flagged_unless_their_stamp_is_exact(words, by_kernel, flagged):
    recorder = started()
    recorder.on_body([at(105, sse(delta(role="assistant")))])
    recorder.on_body([at(300, sse(*(delta(content=word) for word in words)), doubt_ns=50 * MS, by_kernel=by_kernel)])
    recorder.finish("Why?")
    assert ("client_lag" in recorder.record.flags) == flagged


def test_stamps_never_run_backwards():
    recorder = started()
    for ms in (99, 300, 299):
        recorder.on_body([at(ms, sse(delta(content="so")))])
    assert [chunk.at_ns / MS for chunk in recorder.record.chunks] == [0, 200, 200]
