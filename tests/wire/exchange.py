"""A response put through the recorder at times that the test gives, with no socket and no waiting."""

from typing import NamedTuple

from ttft_tui.core.clock import Clock
from ttft_tui.core.packet import Packet
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Record, Target
from ttft_tui.core.tariff import Tariff
from ttft_tui.core.units import MS
from ttft_tui.figures.chunks import joined
from ttft_tui.net.failures import Failure
from ttft_tui.recording.recorder import Recorder
from ttft_tui.wire.http1 import Head

KEY = "sk-hunter22-hunter22"
STEP_MS = 100


class Exchange(NamedTuple):
    record: Record
    failure: Failure | None

    @property
    def texts(self):
        return joined(self.record.chunks, "reasoning"), joined(self.record.chunks, "answer", "tool")


def timed(reads, protocol="chat", status=200, headers=None, ending=None, provider="chat", price=None):
    """`reads` are pairs of milliseconds and bytes."""
    target = Target(label="a", model="m", protocol=protocol, provider=provider, key_env="MY_KEY")
    record = Record(request=1, round=1, target="a", model="m")
    end_ns = round(reads[-1][0] * MS) if reads else 0
    clock = Clock(now_ns=lambda: end_ns, unix_ns=lambda: end_ns)
    endpoint = Endpoint(target=target, url="", secrets=[KEY], tariff=Tariff.flat(price) if price else None)
    recorder = Recorder(record, endpoint, clock, 0)
    recorder.journey.sent = True
    recorder.on_start(0)
    recorder.on_head(Head(status, headers or {}), Packet(b"", 0))
    for at_ms, data in reads:
        recorder.on_body([Packet(data, round(at_ms * MS))])
    return Exchange(record, recorder.finish("Why?", ending))


def exchange(*reads, **options):
    """The reads come at 100 ms, 200 ms and so on."""
    return timed([(STEP_MS * number, data) for number, data in enumerate(reads, 1)], **options)
