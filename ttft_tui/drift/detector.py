"""Tells one target's episodes from its noise. It counts probes and reads no clock.

The fields are saved over restarts, so they keep their names. `python -m benchmarks.detector`
measures what the constants buy; docs/watch.md has its figures.
"""

import math
import statistics
from typing import Literal

from msgspec import Struct

from ttft_tui.core.budget import Budget
from ttft_tui.core.units import MS

Kind = Literal["slow", "budget", "failing"]

LEARN = 200
BLOCKS_A_DAY = 7
BLOCKS_KEPT = 7 * BLOCKS_A_DAY
REFRESH = 10
# A slowdown that matters is both this many times the normal, and this much longer.
MATTERS = 1.5
MATTERS_NS = 30 * MS
# The CUSUM works on the logarithm of wait over normal, clipped so that a stall counts as one slow probe.
CLIP = -0.5, 0.7
DRIFT = 0.42
THRESHOLD = 12.0
RECOVERY_THRESHOLD = 18.0
NARROWEST = 0.26
# A slow climb shows as the normal itself against the week's; wider until a whole day's swing is known.
CLIMB, CLIMB_ON_DAY_ONE = 1.7, 2.2
FAILED_IN_A_ROW = 3
FAILURE_WEIGHT, SUCCESS_WEIGHT, FAILURE_THRESHOLD = 3.2, -0.7, 11.0
MISSED_IN_A_ROW = 8
USUALLY_MISSED = 0.1
NEW_NORMAL_AFTER = 2880
RECENT = 60


class Probe(Struct, array_like=True, frozen=True, gc=False):
    """`wait_ns` is None when the probe failed."""

    at: int
    wait_ns: int | None
    missed: bool = False


class Episode(Struct):
    """`since` and `until` are Unix nanoseconds. `failures` are of its latest outage, and `lost` of all of it."""

    kind: Kind
    since: int
    normal_ns: float | None
    now_ns: float | None
    over_below_ns: float = 0
    probes: int = 0
    failures: int = 0
    until: int | None = None
    accepted: bool = False
    lost: int = 0

    def holds(self, at: int) -> bool:
        return self.since <= at and (self.until is None or at < self.until)


def watched_metric(budget: Budget) -> Literal["ttft", "first_answer"]:
    return "first_answer" if budget.metric == "first_answer" else "ttft"


def _middle(probes: list[Probe]) -> float | None:
    waits = [probe.wait_ns for probe in probes if probe.wait_ns is not None]
    return statistics.median(waits) if waits else None


def _score(wait_ns: float, normal_ns: float) -> float:
    return min(max(math.log(max(wait_ns, 1) / normal_ns), CLIP[0]), CLIP[1])


def _streak(probes: list[Probe], failed: bool) -> int:
    return next((n for n, probe in enumerate(reversed(probes)) if (probe.wait_ns is None) != failed), len(probes))


class Detector(Struct):
    window: list[Probe] = []  # the latest normal probes
    blocks: list[float] = []  # the normal as it stood every LEARN probes, for a week
    learned: int = 0
    normal_ns: float | None = None
    spread: float = NARROWEST
    recent: list[Probe] = []
    # Probes that may be the start of an episode. They join the window only once that is ruled out.
    suspect: list[Probe] = []
    slowness: float = 0
    failing: float = 0
    failing_since: int = 0
    recovery: float = 0
    episode: Episode | None = None
    # A budget that the target has never kept is told once, and then must not hide real episodes.
    chronic: Episode | None = None

    @property
    def ready(self) -> bool:
        return self.learned >= LEARN

    @property
    def now_ns(self) -> float | None:
        return _middle(self.recent[-9:])

    @property
    def band_ns(self) -> tuple[float, float] | None:
        """Where nine normal probes in ten fall."""
        if len(self.window) < 2 * REFRESH:
            return None
        cuts = statistics.quantiles([probe.wait_ns or 0 for probe in self.window], n=20, method="inclusive")
        return cuts[0], cuts[-1]

    def disturbed_since(self, at: int) -> bool | None:
        """Whether this target looks slow or broken too, alert or not. None if there is no telling."""
        lately = [probe for probe in self.recent if probe.at >= at] or self.recent[-3:]
        if self.episode or sum(probe.wait_ns is None for probe in lately) > len(lately) / 2:
            return True
        middle = _middle(lately)
        return (
            middle > max(1.4 * self.normal_ns, self.normal_ns + MATTERS_NS / 2) if middle and self.normal_ns else None
        )

    def observe(self, probe: Probe) -> Episode | None:
        """The episode that this probe starts or ends, if it does."""
        self.recent = [*self.recent[1 - RECENT :], probe]
        self.failing_since = self.failing_since if self.failing else probe.at
        self.failing = max(0, self.failing + (FAILURE_WEIGHT if probe.wait_ns is None else SUCCESS_WEIGHT))
        down = self.failing >= FAILURE_THRESHOLD or _streak(self.recent[-FAILED_IN_A_ROW:], True) == FAILED_IN_A_ROW
        if self.episode:
            return self._during(self.episode, probe, down)
        if down:
            failures = [p for p in self.recent if p.at >= self.failing_since]
            count = sum(p.wait_ns is None for p in failures)
            outage = Episode("failing", self.failing_since, self.normal_ns, None, 0, len(failures), count, lost=count)
            return self._start(outage)
        return None if probe.wait_ns is None else self._slowdown(probe, probe.wait_ns) or self._budget()

    def _start(self, episode: Episode) -> Episode:
        self.episode, self.suspect, self.slowness, self.recovery = episode, [], 0, 0
        return episode

    def _learn(self, probes: list[Probe]) -> None:
        for probe in probes:
            self.window.append(probe)
            self.learned += 1
            if self.learned % REFRESH == 0:
                self.window = self.window[-LEARN:]
                self.normal_ns = normal = max(1, _middle(self.window) or 0)
                scores = [_score(probe.wait_ns or 0, normal) for probe in self.window]
                self.spread = max(NARROWEST, math.sqrt(sum([score * score for score in scores]) / len(scores)))
                if self.learned % LEARN == 0:
                    self.blocks = [*self.blocks[1 - BLOCKS_KEPT :], normal]

    def _weight(self) -> float:
        """Turns a score into a log-likelihood ratio for a doubling."""
        return math.log(2) / self.spread**2

    def _slowdown(self, probe: Probe, wait_ns: int) -> Episode | None:
        normal = self.normal_ns
        self.suspect.append(probe)
        if self.ready and normal:
            # The cap means that even a steady target needs six slow probes.
            step = min(self._weight() * (_score(wait_ns, normal) - DRIFT), THRESHOLD / 5.5)
            self.slowness = max(0, self.slowness + step)
            if self.slowness >= THRESHOLD:
                now = _middle(self.suspect) or 0
                if now >= max(MATTERS * normal, normal + MATTERS_NS):
                    usual = statistics.median(self.blocks)
                    line = max(1.15 * normal, min(1.4 * usual, math.sqrt(normal * now)))
                    return self._start(Episode("slow", self.suspect[0].at, normal, now, line))
                self.slowness = 0
        if (self.slowness or (probe.missed and not self.chronic)) and len(self.suspect) < LEARN:
            return None
        before = self.learned // REFRESH
        self._learn(self.suspect)
        self.suspect = []
        return self._climb() if self.ready and self.learned // REFRESH > before else None

    def _climb(self) -> Episode | None:
        usual, now = statistics.median(self.blocks), self.normal_ns or 0
        if now < max((CLIMB if len(self.blocks) >= BLOCKS_A_DAY else CLIMB_ON_DAY_ONE) * usual, usual + MATTERS_NS):
            return None
        # The window has followed the climb, so it is put back to the week's level.
        since, self.normal_ns = self.window[0].at, usual
        self.window = [Probe(probe.at, round((probe.wait_ns or 0) * usual / now)) for probe in self.window]
        return self._start(Episode("slow", since, usual, now, 1.25 * usual))

    def _budget(self) -> Episode | None:
        if chronic := self.chronic:
            if len(self.recent) >= 30 and not any(probe.missed for probe in self.recent[-30:]):
                chronic.until, self.chronic = self.recent[-30].at, None
                return chronic
            return None
        run = self.recent[-MISSED_IN_A_ROW:]
        if len(run) < MISSED_IN_A_ROW or not all(probe.missed for probe in run):
            return None
        episode = Episode("budget", run[0].at, self.normal_ns, _middle(run))
        if self.normal_ns and sum(probe.missed for probe in self.window) <= USUALLY_MISSED * len(self.window):
            matters = (episode.now_ns or 0) >= 1.2 * self.normal_ns
            return self._start(episode) if matters else None
        if not self.ready:
            self.chronic = episode
        return self.chronic

    def _during(self, episode: Episode, probe: Probe, down: bool) -> Episode | None:
        """The normal is frozen. It takes more to end an episode than to stay in one, so that none flaps."""
        episode.probes += 1
        episode.failures += probe.wait_ns is None
        episode.lost += probe.wait_ns is None
        if down and episode.kind != "failing":
            episode.kind, episode.probes, episode.failures = "failing", FAILED_IN_A_ROW, FAILED_IN_A_ROW
        if episode.kind == "failing":
            good = _streak(self.recent, False)
            share = min(0.99, episode.failures / max(1, episode.probes - good))
            # The patchier the failures were, the longer a clean run must be to mean anything.
            if good < min(max(5, 8 / -math.log(1 - share)), RECENT):
                return None
            if not episode.over_below_ns:
                return self._end(episode, self.recent[-good].at)
            episode.kind, self.failing = "slow", 0
        if episode.kind == "budget" and all(p.wait_ns is not None and not p.missed for p in self.recent[-12:]):
            return self._end(episode, self.recent[-12].at)
        if episode.kind == "slow":
            ratio = 0 if probe.wait_ns is None else episode.over_below_ns / max(1, probe.wait_ns)
            below = min(max(math.log(ratio), -0.5), 0.5) if ratio else -0.5
            self.suspect = self.suspect[:1] if self.recovery else [probe]
            self.recovery = max(0, self.recovery + min(self._weight() * below, RECOVERY_THRESHOLD / 7.5))
            if self.recovery >= RECOVERY_THRESHOLD:
                return self._end(episode, self.suspect[0].at)
        if episode.probes >= NEW_NORMAL_AFTER and (good_ones := [p for p in self.recent if p.wait_ns is not None]):
            self.window, self.blocks, self.learned, episode.accepted = [], [], 0, True
            self._learn(good_ones)
            return self._end(episode, probe.at)
        return None

    def _end(self, episode: Episode, until: int) -> Episode:
        episode.until, self.episode, self.suspect, self.failing = until, None, [], 0
        return episode
