"""From finished probes to alerts and log lines. It does no I/O, and is told the time."""

import hashlib
from collections import deque
from dataclasses import dataclass, field

import msgspec

from ttft_tui.core import events
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record, Target
from ttft_tui.core.text import one_line
from ttft_tui.core.units import SECOND, show_cost, show_duration
from ttft_tui.drift import memory
from ttft_tui.drift.alert import Alert
from ttft_tui.drift.detector import FAILED_IN_A_ROW, Probe, watched_metric
from ttft_tui.drift.memory import Memory, Point, Watched
from ttft_tui.figures import metrics
from ttft_tui.figures.words import iso_time, show_span
from ttft_tui.watch import alerts

# A jump between the two clocks, or a silence of our own, longer than this was a sleep or a step.
GAP_NS = 5 * SECOND
LONGEST_GRACE_NS = 60 * SECOND


def fingerprint(target: Target, *asked: object) -> str:
    address = target.provider if target.started_by_us else target.url
    return hashlib.sha256(msgspec.json.encode([target.model, address, target.body, *asked])).hexdigest()[:16]


@dataclass
class Monitor:
    memory: Memory
    settings: Settings
    tags: dict[str, str]
    simulated: bool = False
    alerts: deque[Alert] = field(default_factory=deque)
    lines: deque[events.Logged] = field(default_factory=deque)
    _clocks: tuple[int, int] | None = None
    _doubt_until_ns: int = -1

    def log(self, text: str, alarming: bool = False) -> None:
        self.lines.append(events.Logged(one_line(text), alarming))

    def _alert(self, alert: Alert) -> None:
        where = ", ".join(f"{name}={value}" for name, value in self.tags.items())
        alert.text = "Simulated: " * self.simulated + f"[{where}] " * bool(where) + alert.text
        alert.tags, alert.simulated = self.tags, self.simulated
        self.alerts.append(alert)
        starts = alert.event == "start"
        self.log(f"{'ALERT' if starts else alert.event.upper()} {alert.text}", alarming=starts)

    def tick(self, wall_ns: int, run_ns: int) -> None:
        """Call it often, with Unix time and the run's own clock."""
        if self._clocks:
            wall, run = wall_ns - self._clocks[0], run_ns - self._clocks[1]
            if abs(wall - run) > GAP_NS or run > GAP_NS:
                # A machine that wakes needs a moment to find its network.
                self._doubt_until_ns = run_ns + min(LONGEST_GRACE_NS, 3 * (self.settings.every_ns or 0))
                self.log("This machine slept or its clock was set. Probes that this spoiled are ignored.")
        self._clocks = wall_ns, run_ns
        state, today = self.memory, iso_time(wall_ns)[:10]
        if today > state.day:  # only forwards, so that setting the clock back buys no second allowance
            state.day, state.spent_usd = today, 0
        capped = state.spent_usd > 0 and state.spent_usd >= self.settings.max_cost
        if capped != state.capped:
            state.capped = capped
            spent, cap = show_cost(state.spent_usd), show_cost(self.settings.max_cost)
            text = f"Probes are paused until midnight UTC: {spent} is spent, and the daily cap (--max-cost) is {cap}."
            self._alert(
                Alert(text=text, event="paused") if capped else Alert(text="Probes have resumed.", event="resumed")
            )

    def observe(self, record: Record) -> bool:
        """Whether the probe counted."""
        state, budget = self.memory, self.settings.budget
        state.requests, state.rounds = max(state.requests, record.request), max(state.rounds, record.round)
        state.spent_usd += record.cost_usd or 0
        if record.status == "cancelled" or not metrics.counts(record):
            return False
        watched, failed = state.targets[record.target], metrics.failed(record)
        detector, normal = watched.detector, watched.detector.normal_ns
        wait_ns = metrics.wait(record, watched_metric(budget))[0]
        if wait_ns is None and not failed:  # it thought until the cap, so it took at least this long
            wait_ns = record.end_ns
        missed = metrics.within(record, budget) is False
        stalled = bool(wait_ns and normal and wait_ns > metrics.stall_above(normal))
        if record.began_ns <= self._doubt_until_ns and (failed or missed or (wait_ns or 0) > 1.5 * (normal or 0)):
            return False
        point = Point(record.started_at, wait_ns, "failed" if failed else "stall" if stalled else "")
        watched.history = [*watched.history[1 - memory.HISTORY :], point]
        first_failure = failed and watched.last_error is None
        rest = f" It asked for a rest of {show_span(record.rest_ns)}." if record.rest_ns else ""
        watched.last_error = record.error + rest if record.error else watched.last_error
        before = watched.state
        probe = Probe(record.started_at, None if failed else wait_ns, missed and not failed)
        # The probes that a long rest will cost count as failed now, or the alert would wait for them.
        lost = min(FAILED_IN_A_ROW, 1 + (record.rest_ns or 0) // (self.settings.every_ns or SECOND))
        if episode := next(filter(None, (detector.observe(probe) for _ in range(lost))), None):
            others = {
                n: w.detector.disturbed_since(episode.since) for n, w in state.targets.items() if w is not watched
            }
            self._alert(alerts.describe(record.target, episode, detector.now_ns, budget, watched.last_error, others))
            if episode.until is not None:
                watched.episodes = [*watched.episodes[1 - memory.EPISODES :], episode]
        elif watched.state != before:
            self.log(self._change(record.target, watched))
        elif first_failure and not watched.open:  # most likely a mistake in the command, so it is said at once
            self.log(f"{record.target}: {record.error}")
        return True

    @staticmethod
    def _change(label: str, watched: Watched) -> str:
        if watched.state == "normal":
            return f"{label} has learned its normal: {show_duration(watched.detector.normal_ns)}."
        if watched.state == "failing":
            return f"{label} is now failing, in the same episode. Last error: {watched.last_error}"
        return f"{label} answers again. Its episode ends once it is surely back to its normal speed."

    def status(self, wall_ns: int) -> dict[str, object]:
        """The contents of the status file."""
        targets = {
            label: {
                "state": watched.state,
                "since": iso_time(watched.open.since) if watched.open else None,
                "normal_ms": alerts.in_ms(watched.detector.normal_ns),
                "now_ms": alerts.in_ms(watched.detector.now_ns),
                "last_probe_at": iso_time(watched.history[-1].at) if watched.history else None,
                "last_error": watched.last_error,
            }
            for label, watched in self.memory.targets.items()
        }
        return {
            "updated_at": iso_time(wall_ns),
            "ok": not any(watched.open for watched in self.memory.targets.values()),
            "running": self.memory.running,
            "paused": self.memory.capped,
            "spent_today_usd": round(self.memory.spent_usd, 6),
            "simulated": self.simulated,
            "tags": self.tags,
            "targets": targets,
        }
