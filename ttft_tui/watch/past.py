"""A watch's history, read back from its folder."""

from pathlib import Path
from typing import NamedTuple

from ttft_tui.core.errors import FileError
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record
from ttft_tui.drift import memory
from ttft_tui.drift.detector import Probe
from ttft_tui.drift.memory import Memory, Point, Watched
from ttft_tui.figures import metrics
from ttft_tui.recording.store import Stored
from ttft_tui.watch.monitor import Monitor, is_evidence, mark_of, wait_of


class PastWatch(NamedTuple):
    """A `live` one is still going in another process."""

    name: str
    targets: dict[str, Watched]
    every_ns: int
    live: bool
    simulated: bool


def _remembered(folder: Path) -> dict[str, Watched]:
    try:
        return memory.read(folder / memory.FILE).targets
    except FileError:  # the probes are whole without it
        return {}


def _judged_again(label: str, probes: list[Record], settings: Settings) -> Watched:
    """For a target that the watch has forgotten, or a part that was copied without its state."""
    watched = Watched(fingerprint="")
    monitor = Monitor(Memory(memory.FORMAT, {label: watched}), settings, tags={})
    for probe in probes:
        monitor.observe(probe)
    return watched


def _point(record: Record, settings: Settings, normal_ns: float | None) -> Point:
    wait_ns = wait_of(record, settings.budget)
    probe = Probe(at=record.started_at, wait_ns=None if metrics.failed(record) else wait_ns)
    return Point(at=record.started_at, wait_ns=wait_ns, mark=mark_of(probe, normal_ns))


def _with_every_probe(watched: Watched, probes: list[Record], settings: Settings) -> Watched:
    """The state keeps only the latest probes, and is saved a little after them."""
    kept_times = [point.at for point in watched.history]
    kept = range(min(kept_times), max(kept_times) + 1) if kept_times else range(0)
    others = [probe for probe in probes if probe.started_at not in kept]
    points = [_point(probe, settings, watched.detector.normal_ns) for probe in others]
    watched.history = sorted([*points, *watched.history], key=lambda point: point.at)
    return watched


def read(parts: list[Stored]) -> PastWatch:
    latest = parts[-1]
    settings = latest.info.settings
    assert settings.every_ns is not None, "a watch has an interval"
    probes: dict[str, list[Record]] = {target.label: [] for target in latest.info.targets}
    simulated = False
    for part in parts:
        for record in part.records:
            if "simulated" in record.flags:
                simulated = True
            if is_evidence(record):
                probes.setdefault(record.target, []).append(record)
    remembered = _remembered(latest.path.parent)
    targets = {}
    for label, own in probes.items():
        watched = remembered.get(label) or _judged_again(label, own, settings)
        targets[label] = _with_every_probe(watched, own, settings)
    return PastWatch(latest.name, targets, settings.every_ns, latest.live, simulated)
