"""Tells one target's episodes from its noise. It counts probes and reads no clock.

The fields are saved over restarts, so they keep their names. thresholds.py explains each number.
"""

import math
import statistics
from itertools import takewhile
from typing import Literal, TypeVar

from msgspec import Struct

from ttft_tui.core.budget import Budget
from ttft_tui.drift import thresholds

Kind = Literal["slow", "budget", "failing"]
Item = TypeVar("Item")


class Probe(Struct, array_like=True, frozen=True, gc=False):
    """`wait_ns` is None when the probe failed. It `missed` if it was answered, but outside the budget."""

    at: int
    wait_ns: int | None
    missed: bool = False

    @property
    def failed(self) -> bool:
        return self.wait_ns is None


class Episode(Struct):
    """`since` and `until` are Unix nanoseconds. `failures` are of its latest outage, and `lost` of all of it.

    `over_below_ns` is the line that waits must get below to end it. It is 0 unless it began as a slowdown.
    `misses` are of the budget.
    """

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
    misses: int = 0

    def count(self, probe: Probe) -> None:
        self.probes += 1
        if probe.missed:
            self.misses += 1
        if probe.failed:
            self.failures += 1
            self.lost += 1

    def holds(self, at: int) -> bool:
        return self.since <= at and (self.until is None or at < self.until)


def watched_metric(budget: Budget) -> Literal["ttft", "first_answer"]:
    return "first_answer" if budget.metric == "first_answer" else "ttft"


def appended(items: list[Item], item: Item, keep: int) -> list[Item]:
    """The list with one more at its end, and without the oldest beyond `keep`."""
    return [*items, item][-keep:]


def _waits(probes: list[Probe]) -> list[int]:
    return [probe.wait_ns for probe in probes if probe.wait_ns is not None]


def _median_wait(probes: list[Probe]) -> float | None:
    waits = _waits(probes)
    return statistics.median(waits) if waits else None


def _count_failed(probes: list[Probe]) -> int:
    return sum(probe.failed for probe in probes)


def _clip(value: float, lowest: float, highest: float) -> float:
    return min(max(value, lowest), highest)


def _score(wait_ns: float, normal_ns: float) -> float:
    ratio = max(wait_ns, 1) / normal_ns
    return _clip(math.log(ratio), thresholds.LOWEST_SCORE, thresholds.HIGHEST_SCORE)


def _recovery_score(probe: Probe, line_ns: float) -> float:
    """Above 0 for a wait that is under the line."""
    largest = thresholds.LARGEST_RECOVERY_SCORE
    if probe.wait_ns is None:
        return -largest
    ratio = line_ns / max(1, probe.wait_ns)
    return _clip(math.log(ratio), -largest, largest)


def _recovery_line(normal_ns: float, weekly_ns: float, slow_ns: float) -> float:
    halfway_ns = math.sqrt(normal_ns * slow_ns)
    highest_ns = thresholds.HIGHEST_LINE_RATIO * weekly_ns
    lowest_ns = thresholds.LOWEST_LINE_RATIO * normal_ns
    return max(lowest_ns, min(highest_ns, halfway_ns))


def _matters(wait_ns: float, normal_ns: float, ratio: float) -> bool:
    return wait_ns >= ratio * normal_ns and wait_ns >= normal_ns + thresholds.MATTERS_NS


def _clean_run_needed(bad: int, probes: int, fewest: int) -> float:
    """The patchier the trouble was, the longer a clean run must be to mean anything."""
    bad_share = min(thresholds.HIGHEST_FAILURE_SHARE, max(1, bad) / max(1, probes))
    surprise_of_each = -math.log(1 - bad_share)
    return _clip(thresholds.CLEAN_RUN_SURPRISE / surprise_of_each, fewest, thresholds.RECENT)


def _in_a_row(latest_last: list[bool]) -> int:
    return len(list(takewhile(bool, reversed(latest_last))))


class Detector(Struct):
    window: list[Probe] = []  # the latest normal probes
    blocks: list[float] = []  # the normal as it stood every LEARN probes, for a week
    learned: int = 0
    normal_ns: float | None = None
    spread: float = thresholds.NARROWEST_SPREAD
    recent: list[Probe] = []
    # Probes that may be the start of an episode. They join the window only once that is ruled out.
    # During an episode it holds the one probe at which a recovery may have begun.
    suspect: list[Probe] = []
    # `slowness`, `failing` and `recovery` are CUSUMs: running sums of evidence that never go below 0.
    slowness: float = 0
    failing: float = 0
    failing_since: int = 0
    recovery: float = 0
    episode: Episode | None = None
    # A budget that is missed with no slowdown is told once, and then must not hide other episodes.
    chronic: Episode | None = None
    # The misses that may be the start of an episode, and the answers in a row that have kept the budget.
    missing: Episode | None = None
    kept: int = 0

    @property
    def ready(self) -> bool:
        return self.learned >= thresholds.LEARN

    @property
    def now_ns(self) -> float | None:
        return _median_wait(self.recent[-thresholds.PRESENT :])

    @property
    def band_ns(self) -> tuple[float, float] | None:
        """Where nine normal probes in ten fall."""
        if len(self.window) < thresholds.FEWEST_FOR_BAND:
            return None
        twentieths = statistics.quantiles(_waits(self.window), n=20, method="inclusive")
        return twentieths[0], twentieths[-1]

    def disturbed_since(self, at: int) -> bool | None:
        """Whether this target looks slow or broken too, alert or not. None if there is no telling."""
        lately = [probe for probe in self.recent if probe.at >= at]
        if not lately:
            lately = self.recent[-thresholds.LATEST_TO_JUDGE_BY :]
        mostly_failed = _count_failed(lately) > len(lately) / 2
        if self.episode or mostly_failed:
            return True
        wait_ns = _median_wait(lately)
        if not wait_ns or not self.normal_ns:
            return None
        return wait_ns > max(thresholds.DISTURBED_RATIO * self.normal_ns, self.normal_ns + thresholds.DISTURBED_NS)

    def observe(self, probe: Probe) -> Episode | None:
        """The episode that this probe starts or ends, if it does."""
        self.recent = appended(self.recent, probe, keep=thresholds.RECENT)
        self._weigh_failure(probe)
        if not probe.failed:
            self.kept = 0 if probe.missed else self.kept + 1
        if self.episode:
            return self._follow_episode(self.episode, probe)
        if self._is_down():
            return self._start(self._outage())
        if probe.wait_ns is None:
            return None
        self.suspect.append(probe)
        return self._find_slowdown(probe.wait_ns) or self._learn_unless_suspect(probe) or self._check_budget(probe)

    def _start(self, episode: Episode) -> Episode:
        self.episode = episode
        self.suspect = []
        self.missing = None
        self.slowness = 0
        self.recovery = 0
        return episode

    def _end(self, episode: Episode, until: int) -> Episode:
        episode.until = until
        self.episode = None
        self.suspect = []
        self.failing = 0
        return episode

    # Failures

    def _weigh_failure(self, probe: Probe) -> None:
        if not self.failing:
            self.failing_since = probe.at
        weight = thresholds.FAILURE_WEIGHT if probe.failed else thresholds.SUCCESS_WEIGHT
        self.failing = max(0, self.failing + weight)

    def _is_down(self) -> bool:
        latest = self.recent[-thresholds.FAILED_IN_A_ROW :]
        failed_in_a_row = _count_failed(latest) == thresholds.FAILED_IN_A_ROW
        return failed_in_a_row or self.failing >= thresholds.FAILING_TO_START

    def _outage(self) -> Episode:
        # Found by its place, as a clock that was set back gives later probes earlier times.
        times = [probe.at for probe in self.recent]
        first = times.index(self.failing_since) if self.failing_since in times else 0
        probes = self.recent[first:]
        failures = _count_failed(probes)
        return Episode(
            kind="failing",
            since=self.failing_since,
            normal_ns=self.normal_ns,
            now_ns=None,
            probes=len(probes),
            failures=failures,
            lost=failures,
        )

    # The normal

    def _learn(self, probes: list[Probe]) -> None:
        for probe in probes:
            self.window.append(probe)
            self.learned += 1
            if self.learned % thresholds.REFRESH == 0:
                self._refresh_normal()

    def _refresh_normal(self) -> None:
        self.window = self.window[-thresholds.LEARN :]
        waits = _waits(self.window)
        normal_ns = max(1, statistics.median(waits))
        scores = [_score(wait_ns, normal_ns) for wait_ns in waits]
        mean_square = sum([score * score for score in scores]) / len(scores)
        self.normal_ns = normal_ns
        self.spread = max(thresholds.NARROWEST_SPREAD, math.sqrt(mean_square))
        if self.learned % thresholds.LEARN == 0:
            self.blocks = appended(self.blocks, normal_ns, keep=thresholds.BLOCKS_KEPT)

    def _learn_unless_suspect(self, probe: Probe) -> Episode | None:
        """Returns an episode if the normal, once it has learned these probes, turns out to have climbed."""
        may_be_budget_episode = probe.missed and not self.chronic
        in_doubt = self.slowness > 0 or may_be_budget_episode
        if in_doubt and len(self.suspect) < thresholds.LEARN:
            return None
        refreshes_before = self.learned // thresholds.REFRESH
        self._learn(self.suspect)
        self.suspect = []
        refreshed = self.learned // thresholds.REFRESH > refreshes_before
        return self._find_climb() if self.ready and refreshed else None

    # Slowdowns

    def _evidence(self, score: float) -> float:
        """Turns a score into a log-likelihood ratio for a doubling."""
        return math.log(2) / self.spread**2 * score

    def _find_slowdown(self, wait_ns: int) -> Episode | None:
        normal_ns = self.normal_ns
        if not self.ready or not normal_ns:
            return None
        step = self._evidence(_score(wait_ns, normal_ns) - thresholds.NEUTRAL_SCORE)
        self.slowness = max(0, self.slowness + min(step, thresholds.LARGEST_SLOWNESS_STEP))
        if self.slowness < thresholds.SLOWNESS_TO_START:
            return None
        slow_ns = statistics.median(_waits(self.suspect))
        if not _matters(slow_ns, normal_ns, thresholds.MATTERS_RATIO):
            self.slowness = 0
            return None
        line_ns = _recovery_line(normal_ns, statistics.median(self.blocks), slow_ns)
        since = self.suspect[0].at
        return self._start(Episode("slow", since, normal_ns=normal_ns, now_ns=slow_ns, over_below_ns=line_ns))

    def _find_climb(self) -> Episode | None:
        climbed_ns = self.normal_ns
        weekly_ns = statistics.median(self.blocks)
        knows_a_day = len(self.blocks) >= thresholds.BLOCKS_A_DAY
        ratio = thresholds.CLIMB_RATIO if knows_a_day else thresholds.CLIMB_RATIO_ON_DAY_ONE
        if climbed_ns is None or not _matters(climbed_ns, weekly_ns, ratio):
            return None
        # The window has followed the climb, so it is put back to the week's level.
        self.normal_ns = weekly_ns
        self.window = [
            Probe(probe.at, round(probe.wait_ns * weekly_ns / climbed_ns))
            for probe in self.window
            if probe.wait_ns is not None
        ]
        line_ns = thresholds.CLIMB_LINE_RATIO * weekly_ns
        since = self.window[0].at
        return self._start(Episode("slow", since, normal_ns=weekly_ns, now_ns=climbed_ns, over_below_ns=line_ns))

    # The budget

    def _check_budget(self, probe: Probe) -> Episode | None:
        """It judges by the misses alone, as a budget may be on a figure that the normal says nothing of."""
        if self.chronic:
            return self._follow_chronic(self.chronic, probe)
        episode = self.missing or Episode("budget", probe.at, normal_ns=None, now_ns=None)
        episode.count(probe)
        kept = episode.probes - episode.misses
        evidence = episode.misses * thresholds.MISS_WEIGHT + kept * thresholds.KEPT_WEIGHT
        self.missing = episode if 0 < evidence < thresholds.MISSING_TO_START else None
        if evidence < thresholds.MISSING_TO_START:
            return None
        episode.normal_ns = self.normal_ns
        latest = min(episode.probes, thresholds.PRESENT)
        episode.now_ns = _median_wait(self.recent[-latest:])
        if self._is_a_slowdown(episode.now_ns):
            return self._start(episode)
        self.chronic = episode
        return episode

    def _is_a_slowdown(self, wait_ns: float | None) -> bool:
        if not self.normal_ns or not wait_ns:
            return False
        normal_misses = sum(probe.missed for probe in self.window)
        usually_kept = normal_misses <= thresholds.USUALLY_MISSED * len(self.window)
        return usually_kept and wait_ns >= thresholds.MISS_MATTERS_RATIO * self.normal_ns

    def _budget_kept_since(self, episode: Episode, fewest: int) -> int | None:
        """None until it surely is. A probe that failed says nothing either way."""
        needed = _clean_run_needed(episode.misses, episode.probes - self.kept, fewest)
        if self.kept < needed:
            return None
        answered = [probe for probe in self.recent if not probe.failed]
        clean_run = answered[-self.kept :]
        return clean_run[0].at if clean_run else None

    def _follow_chronic(self, chronic: Episode, probe: Probe) -> Episode | None:
        chronic.count(probe)
        chronic.until = self._budget_kept_since(chronic, thresholds.KEPT_IN_A_ROW_AFTER_CHRONIC)
        if chronic.until is None:
            return None
        self.chronic = None
        return chronic

    # During an episode, while the normal is frozen

    def _follow_episode(self, episode: Episode, probe: Probe) -> Episode | None:
        self._count_into(episode, probe)
        if episode.kind == "failing":
            successes = _in_a_row([not recent.failed for recent in self.recent])
            needed = _clean_run_needed(episode.failures, episode.probes - successes, thresholds.FEWEST_SUCCESSES)
            if successes < needed:
                return None
            began_as_slowdown = episode.over_below_ns > 0
            if not began_as_slowdown:
                return self._end(episode, until=self.recent[-successes].at)
            episode.kind = "slow"
            self.failing = 0
        if episode.kind == "budget":
            ended = self._end_if_budget_kept(episode)
        else:
            ended = self._end_if_recovered(episode, probe)
        return ended or self._end_if_new_normal(episode, probe)

    def _count_into(self, episode: Episode, probe: Probe) -> None:
        episode.count(probe)
        if episode.kind != "failing" and self._is_down():
            episode.kind = "failing"
            episode.probes = thresholds.FAILED_IN_A_ROW
            episode.failures = thresholds.FAILED_IN_A_ROW

    def _end_if_budget_kept(self, episode: Episode) -> Episode | None:
        until = self._budget_kept_since(episode, thresholds.KEPT_IN_A_ROW)
        return None if until is None else self._end(episode, until)

    def _end_if_recovered(self, episode: Episode, probe: Probe) -> Episode | None:
        if not self.recovery:
            self.suspect = [probe]
        step = self._evidence(_recovery_score(probe, episode.over_below_ns))
        self.recovery = max(0, self.recovery + min(step, thresholds.LARGEST_RECOVERY_STEP))
        if self.recovery < thresholds.RECOVERY_TO_END:
            return None
        return self._end(episode, until=self.suspect[0].at)

    def _end_if_new_normal(self, episode: Episode, probe: Probe) -> Episode | None:
        if episode.probes < thresholds.NEW_NORMAL_AFTER:
            return None
        answered = [recent for recent in self.recent if not recent.failed]
        if not answered:
            return None
        episode.accepted = True
        self.window = []
        self.blocks = []
        self.learned = 0
        self._learn(answered)
        return self._end(episode, until=probe.at)
