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

BUCKETS_S = (0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8,
             1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10, 20, 60, 240)  # fmt: skip
# Our own labels and those of Prometheus. A tag with such a name gets a prefix.
RESERVED_LABELS = ("target", "model", "status", "kind", "le", "quantile", "job", "instance", "simulated")
HIGHEST_PORT = 65535
_PORT = re.compile(r"0*(?P<number>[1-9][0-9]{0,4})")


def listen_address(text: str) -> tuple[str, int]:
    host, _, written = text.rpartition(":")
    port = _PORT.fullmatch(written)
    if port is None or int(port["number"]) > HIGHEST_PORT:
        raise UsageError(f"--prometheus '{text}' is not [HOST:]PORT. Write it like 9464 or 0.0.0.0:9464.")
    return host.strip("[]") or "127.0.0.1", int(port["number"])


def tags_as_labels(tags: dict[str, str]) -> dict[str, str]:
    labels = {}
    for tag, value in tags.items():
        name = re.sub(r"[^A-Za-z0-9]", "_", tag)
        if name in RESERVED_LABELS or not name[0].isalpha():
            name = f"tag_{name}"
        if name in labels:
            raise UsageError(f"Two tags would both be the Prometheus label '{name}'. Rename one.")
        labels[name] = one_line(value)
    return labels


def _wait_histogram(name: str, words: str, labels: list[str], registry: CollectorRegistry) -> Histogram:
    about = f"Time to the {words}. A timeout counts at the time waited."
    return Histogram(name, about, labels, registry=registry, buckets=BUCKETS_S)


class Exporter:
    def __init__(self, listen: str, targets: list[Target], tags: dict[str, str]) -> None:
        host, port = listen_address(listen)
        shared = tags_as_labels(tags)
        if any(target.simulated for target in targets):
            shared["simulated"] = "true"
        self._labels = {
            target.label: shared | {"target": one_line(target.label), "model": one_line(target.model)}
            for target in targets
        }
        registry = CollectorRegistry()
        self._declare(registry, shared)
        self._start_series()
        try:
            self._server, _ = start_http_server(port, host, registry)
        except OSError as error:
            message = f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --prometheus port."
            raise TtftError(message) from None

    def _declare(self, registry: CollectorRegistry, shared: dict[str, str]) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        names = [*shared, "target", "model"]
        self._waits = {
            "ttft": _wait_histogram("ttft_tui_first_token_seconds", "first token", names, registry),
            "first_answer": _wait_histogram("ttft_tui_first_answer_seconds", "first answer", names, registry),
        }
        self._probes = Counter("ttft_tui_probes", "Probes, by how they ended.", [*names, "status"], registry=registry)
        self._cost = Counter(
            "ttft_tui_cost_usd", "Spent on probes, where the price is known.", names, registry=registry
        )
        self._episode = Gauge(
            "ttft_tui_episode", "1 during an episode of this kind.", [*names, "kind"], registry=registry
        )
        self._normal = Gauge("ttft_tui_normal_seconds", "The learned median wait.", names, registry=registry)
        self._last_probe = Gauge(
            "ttft_tui_last_probe_timestamp_seconds", "When the last probe began.", names, registry=registry
        )
        paused = Gauge(
            "ttft_tui_paused", "1 while the daily cost cap holds probes back.", list(shared), registry=registry
        )
        self._paused = paused.labels(**shared) if shared else paused

    def _start_series(self) -> None:
        """A series that starts at 0 lets rate() see its first step."""
        statuses = [status for status in get_args(Status) if status != "cancelled"]
        for labels in self._labels.values():
            for status in statuses:
                self._probes.labels(**labels, status=status)
            for histogram in self._waits.values():
                histogram.labels(**labels)
            self._cost.labels(**labels)

    def observe(self, record: Record) -> None:
        labels = self._labels[record.target]
        self._probes.labels(**labels, status=record.status).inc()
        if record.cost_usd is not None:
            self._cost.labels(**labels).inc(record.cost_usd)
        self._last_probe.labels(**labels).set(record.started_at / SECOND)
        for metric, histogram in self._waits.items():
            wait_ns, _ = metrics.wait(record, metric)
            if wait_ns is not None:
                histogram.labels(**labels).observe(wait_ns / SECOND)

    def update(self, memory: Memory) -> None:
        self._paused.set(memory.capped)
        for label, watched in memory.targets.items():
            labels = self._labels[label]
            for kind in get_args(Kind):
                self._episode.labels(**labels, kind=kind).set(watched.state == kind)
            if watched.detector.normal_ns:
                self._normal.labels(**labels).set(watched.detector.normal_ns / SECOND)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
