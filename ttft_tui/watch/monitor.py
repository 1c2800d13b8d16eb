"""From finished probes to alerts and log lines. It does no I/O, and is told the time."""

import hashlib
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from ttft_tui.core import events
from ttft_tui.core.budget import Budget
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record, Target
from ttft_tui.core.text import one_line
from ttft_tui.core.units import SECOND, show_cost, show_duration
from ttft_tui.drift import thresholds
from ttft_tui.drift.alert import Alert
from ttft_tui.drift.detector import Episode, Probe, watched_metric
from ttft_tui.drift.memory import Mark, Memory, Point, Watched
from ttft_tui.figures import metrics
from ttft_tui.figures.words import iso_time, show_span
from ttft_tui.watch import alerts

# A jump between the two clocks, or a silence of our own, longer than this was a sleep or a step.
GAP_NS = 5 * SECOND
# A machine that wakes needs a moment to find its network: this many intervals, up to a minute.
GRACE_INTERVALS = 3
LONGEST_GRACE_NS = 60 * SECOND
FINGERPRINT_DIGITS = 16
# One probe may cost only a few millionths of a dollar.
SPENT_DECIMALS = 6


def fingerprint(target: Target, *asked: object) -> str:
    # A server that we start has another port each time.
    address = target.provider if target.started_by_us else target.url
    described = msgspec.json.encode([target.model, address, target.body, *asked])
    return hashlib.sha256(described).hexdigest()[:FINGERPRINT_DIGITS]


class _Clocks(NamedTuple):
    wall_ns: int
    run_ns: int


def is_evidence(record: Record) -> bool:
    """Whether the probe says anything of its target."""
    return record.status != "cancelled" and metrics.counts(record)


def wait_of(record: Record, budget: Budget) -> int | None:
    wait_ns, _ = metrics.wait(record, watched_metric(budget))
    if wait_ns is None and not metrics.failed(record):
        return record.end_ns  # it thought until the cap, so it took at least this long
    return wait_ns


def mark_of(probe: Probe, normal_ns: float | None) -> Mark:
    if probe.failed:
        return "failed"
    if probe.wait_ns and normal_ns and probe.wait_ns > metrics.stall_above(normal_ns):
        return "stall"
    return ""


def _looks_bad(probe: Probe, normal_ns: float | None) -> bool:
    if probe.wait_ns is None or probe.missed or normal_ns is None:
        return True
    return probe.wait_ns > thresholds.MATTERS_RATIO * normal_ns


def _error_with_rest(record: Record) -> str | None:
    if record.error and record.rest_ns:
        return f"{record.error} It asked for a rest of {show_span(record.rest_ns)}."
    return record.error


def _change_of_state(label: str, watched: Watched) -> str:
    if watched.state == "normal":
        return f"{label} has learned its normal: {show_duration(watched.detector.normal_ns)}."
    if watched.state == "failing":
        return f"{label} is now failing, in the same episode. Last error: {watched.last_error}"
    return f"{label} answers again. Its episode ends once it is surely back to its normal speed."


def _target_status(watched: Watched) -> dict[str, object]:
    return {
        "state": watched.state,
        "since": iso_time(watched.open.since) if watched.open else None,
        "normal_ms": alerts.in_ms(watched.detector.normal_ns),
        "now_ms": alerts.in_ms(watched.detector.now_ns),
        "last_probe_at": iso_time(watched.history[-1].at) if watched.history else None,
        "last_error": watched.last_error,
    }


@dataclass
class Monitor:
    """`alerts` and `lines` gather what it has to say, until someone takes them."""

    memory: Memory
    settings: Settings
    tags: dict[str, str]
    simulated: bool = False
    alerts: deque[Alert] = field(default_factory=deque)
    lines: deque[events.Logged] = field(default_factory=deque)
    broke_down: bool = False
    _last_tick: _Clocks | None = None
    _doubt_until_ns: int = -1
    _lost_in_a_row: Counter[str] = field(default_factory=Counter)

    @property
    def _every_ns(self) -> int:
        assert self.settings.every_ns is not None
        return self.settings.every_ns

    def log(self, text: str, alarming: bool = False) -> None:
        self.lines.append(events.Logged(one_line(text), alarming))

    def _raise(self, alert: Alert) -> None:
        if self.tags:
            where = ", ".join(f"{name}={value}" for name, value in self.tags.items())
            alert.text = f"[{where}] {alert.text}"
        if self.simulated:
            alert.text = f"Simulated: {alert.text}"
        alert.tags = self.tags
        alert.simulated = self.simulated
        self.alerts.append(alert)
        starts = alert.event == "start"
        heading = "ALERT" if starts else alert.event.upper()
        self.log(f"{heading} {alert.text}", alarming=starts)

    def tick(self, wall_ns: int, run_ns: int) -> None:
        """Call it often, with Unix time and the run's own clock."""
        now = _Clocks(wall_ns, run_ns)
        if self._last_tick:
            self._check_for_sleep(self._last_tick, now)
        self._last_tick = now
        self._check_daily_cap(wall_ns)

    def _check_for_sleep(self, before: _Clocks, now: _Clocks) -> None:
        wall_passed_ns = now.wall_ns - before.wall_ns
        run_passed_ns = now.run_ns - before.run_ns
        clocks_parted = abs(wall_passed_ns - run_passed_ns) > GAP_NS
        if clocks_parted or run_passed_ns > GAP_NS:
            self._doubt_until_ns = now.run_ns + min(LONGEST_GRACE_NS, GRACE_INTERVALS * self._every_ns)
            self.log("This machine slept or its clock was set. Probes that this spoiled are ignored.")

    def _check_daily_cap(self, wall_ns: int) -> None:
        memory = self.memory
        today, _, _ = iso_time(wall_ns).partition("T")
        if today > memory.day:  # only forwards, so that setting the clock back buys no second allowance
            memory.day = today
            memory.spent_usd = 0
        capped = memory.spent_usd > 0 and memory.spent_usd >= self.settings.max_cost
        if capped == memory.capped:
            return
        memory.capped = capped
        if capped:
            spent = show_cost(memory.spent_usd)
            cap = show_cost(self.settings.max_cost)
            text = f"Probes are paused until midnight UTC: {spent} is spent, and the daily cap (--max-cost) is {cap}."
            self._raise(Alert(text=text, event="paused"))
        else:
            self._raise(Alert(text="Probes have resumed.", event="resumed"))

    def break_down(self, cause: str) -> None:
        """No more probes will come, and silence must not pass for good news."""
        self.broke_down = True
        self._raise(Alert(text=f"The watch has stopped. {cause}", event="paused"))

    def observe(self, record: Record) -> bool:
        """Whether the probe counted."""
        self._account_for(record)
        if metrics.is_our_fault(record):
            self._lose(record)
        if not is_evidence(record):
            return False
        self._regain(record.target)
        watched = self.memory.targets[record.target]
        normal_ns = watched.detector.normal_ns
        failed = metrics.failed(record)
        wait_ns = wait_of(record, self.settings.budget)
        missed = not failed and metrics.within(record, self.settings.budget) is False
        probe = Probe(at=record.started_at, wait_ns=None if failed else wait_ns, missed=missed)
        near_a_sleep = record.began_ns <= self._doubt_until_ns
        if near_a_sleep and _looks_bad(probe, normal_ns):
            return False
        watched.add_point(Point(at=record.started_at, wait_ns=wait_ns, mark=mark_of(probe, normal_ns)))
        self._judge(watched, record, probe)
        return True

    def _is_unwatched(self, label: str) -> bool:
        return self._lost_in_a_row[label] >= thresholds.FAILED_IN_A_ROW

    def _lose(self, record: Record) -> None:
        """A probe that failed by our fault is not held against its target, but a watch that sees nothing says so."""
        label = record.target
        was_unwatched = self._is_unwatched(label)
        self._lost_in_a_row[label] += 1
        self.memory.targets[label].last_error = record.error
        if self._is_unwatched(label) and not was_unwatched:
            text = f"{label} is not being watched, as its probes fail through no fault of its own. {record.error}"
            self._raise(Alert(text=text, event="paused", target=label))

    def _regain(self, label: str) -> None:
        if self._is_unwatched(label):
            self._raise(Alert(text=f"{label} is being watched again.", event="resumed", target=label))
        del self._lost_in_a_row[label]

    def _account_for(self, record: Record) -> None:
        memory = self.memory
        memory.requests = max(memory.requests, record.request)
        memory.rounds = max(memory.rounds, record.round)
        if record.cost_usd:
            memory.spent_usd += record.cost_usd

    def _judge(self, watched: Watched, record: Record, probe: Probe) -> None:
        """Gives the probe to the target's detector, and says whatever changes."""
        first_failure = probe.failed and watched.last_error is None
        if record.error:
            watched.last_error = _error_with_rest(record)
        state_before = watched.state
        for _ in range(self._probes_stood_for(record)):
            if episode := watched.detector.observe(probe):
                self._tell_episode(record, watched, episode)
                return
        if watched.state != state_before:
            self.log(_change_of_state(record.target, watched))
        elif first_failure and not watched.open:  # most likely a mistake in the command, so it is said at once
            self.log(f"{record.target}: {record.error}")

    def _probes_stood_for(self, record: Record) -> int:
        """The probes that a long rest will cost count as failed now, or the alert would wait for them."""
        if not record.rest_ns:
            return 1
        return min(thresholds.FAILED_IN_A_ROW, 1 + record.rest_ns // self._every_ns)

    def _tell_episode(self, record: Record, watched: Watched, episode: Episode) -> None:
        label = record.target
        budget = self.settings.budget
        if episode.until is None:
            others = {
                name: other.detector.disturbed_since(episode.since)
                for name, other in self.memory.targets.items()
                if name != label
            }
            self._raise(alerts.started(record, episode, budget, watched.last_error, others))
        else:
            self._raise(alerts.ended(label, episode, budget, watched.detector.now_ns))
            watched.add_ended(episode)

    def status(self, wall_ns: int) -> dict[str, object]:
        """The contents of the status file."""
        targets = self.memory.targets
        in_trouble = any(watched.open or self._is_unwatched(label) for label, watched in targets.items())
        return {
            "updated_at": iso_time(wall_ns),
            "ok": not (in_trouble or self.broke_down),
            "running": self.memory.running and not self.broke_down,
            "paused": self.memory.capped,
            "spent_today_usd": round(self.memory.spent_usd, SPENT_DECIMALS),
            "simulated": self.simulated,
            "tags": self.tags,
            "targets": {label: _target_status(watched) for label, watched in targets.items()},
        }
