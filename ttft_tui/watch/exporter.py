"""The metrics that Prometheus scrapes. Error texts are never labels: each new one would be a new series."""

import re
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics, start_http_server

from ttft_tui.core.errors import TtftError, UsageError
from ttft_tui.core.record import Record, Status, Target
from ttft_tui.core.text import one_line
from ttft_tui.core.units import SECOND
from ttft_tui.drift.detector import Kind
from ttft_tui.drift.memory import Memory
from ttft_tui.figures import metrics

BUCKETS = (0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8,
           1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10, 20, 60, 240)  # fmt: skip
TAKEN = ("target", "model", "status", "kind", "le", "quantile", "job", "instance", "simulated")


def listen_address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isascii() and port.isdigit() and 0 < int(port[:6]) < 65536):
        raise UsageError(f"--prometheus '{text}' is not [HOST:]PORT. Write it like 9464 or 0.0.0.0:9464.")
    return host.strip("[]") or "127.0.0.1", int(port)


def label_names(tags: dict[str, str]) -> dict[str, str]:
    labels = {}
    for tag, value in tags.items():
        name = re.sub(r"[^A-Za-z0-9]", "_", tag)
        name = f"tag_{name}" if name in TAKEN or not name[0].isalpha() else name
        if name in labels:
            raise UsageError(f"Two tags would both be the Prometheus label '{name}'. Rename one.")
        labels[name] = one_line(value)
    return labels


class Exporter:
    def __init__(self, listen: str, targets: list[Target], tags: dict[str, str]) -> None:
        (host, port), shared = listen_address(listen), label_names(tags)
        if any(target.simulated for target in targets):
            shared["simulated"] = "true"
        self._labels = {t.label: shared | {"target": one_line(t.label), "model": one_line(t.model)} for t in targets}
        names, registry = [*shared, "target", "model"], CollectorRegistry()
        disable_created_metrics()  # type: ignore[no-untyped-call]

        def histogram(name: str, words: str) -> Histogram:
            about = f"Time to the {words}. A timeout counts at the time waited."
            return Histogram(f"ttft_tui_{name}_seconds", about, names, registry=registry, buckets=BUCKETS)

        self._waits = {
            "ttft": histogram("first_token", "first token"),
            "first_answer": histogram("first_answer", "first answer"),
        }
        self._probes = Counter("ttft_tui_probes", "Probes, by how they ended.", [*names, "status"], registry=registry)
        self._cost = Counter(
            "ttft_tui_cost_usd", "Spent on probes, where the price is known.", names, registry=registry
        )
        self._episode = Gauge(
            "ttft_tui_episode", "1 during an episode of this kind.", [*names, "kind"], registry=registry
        )
        self._normal = Gauge("ttft_tui_normal_seconds", "The learned median wait.", names, registry=registry)
        self._last = Gauge(
            "ttft_tui_last_probe_timestamp_seconds", "When the last probe began.", names, registry=registry
        )
        paused = Gauge(
            "ttft_tui_paused", "1 while the daily cost cap holds probes back.", list(shared), registry=registry
        )
        self._paused = paused.labels(**shared) if shared else paused
        for labels in self._labels.values():  # a series that starts at 0 lets rate() see its first step
            for status in set(get_args(Status)) - {"cancelled"}:
                self._probes.labels(**labels, status=status)
            for family in (*self._waits.values(), self._cost):
                family.labels(**labels)
        try:
            self._server, _ = start_http_server(port, host, registry)
        except OSError as error:
            raise TtftError(
                f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --prometheus port."
            ) from None

    def observe(self, record: Record) -> None:
        labels = self._labels[record.target]
        self._probes.labels(**labels, status=record.status).inc()
        self._cost.labels(**labels).inc(record.cost_usd or 0)
        self._last.labels(**labels).set(record.started_at / SECOND)
        for metric in ("ttft", "first_answer"):
            if (wait := metrics.wait(record, metric)[0]) is not None:
                self._waits[metric].labels(**labels).observe(wait / SECOND)

    def update(self, memory: Memory) -> None:
        self._paused.set(memory.capped)
        for label, watched in memory.targets.items():
            for kind in get_args(Kind):
                self._episode.labels(**self._labels[label], kind=kind).set(watched.state == kind)
            if watched.detector.normal_ns:
                self._normal.labels(**self._labels[label]).set(watched.detector.normal_ns / SECOND)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
