"""What the commands that read recordings share."""

import time
from collections.abc import Sequence

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.cli import terminal
from ttft_tui.cli.flags import Flags
from ttft_tui.config import load
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import FileError, UsageError
from ttft_tui.core.periods import ALWAYS, Period, and_its_neighbour, parse_period, parse_periods
from ttft_tui.core.units import parse_duration
from ttft_tui.figures.words import show_period
from ttft_tui.planning.settings import parse_budget
from ttft_tui.recording import library, names
from ttft_tui.recording.store import Stored
from ttft_tui.replay import following

FIRST_REQUEST_POLL_S = 0.2


def budget_of(flags: Flags) -> Budget | None:
    if not flags.options.budget:
        return None
    return parse_budget(flags.options.budget, load.load(flags.config).config)


def _columns(by: list[str]) -> list[str]:
    words = [word.strip() for value in by for word in value.split(",")]
    return [word for word in words if word]


def _fallback(text: str) -> tuple[str | None, int]:
    """The target to ask instead, if one is named, and how long to wait first."""
    label, _, limit = text.rpartition("=")
    return label or None, parse_duration(limit, "--fallback")


def dataset(references: Sequence[str], flags: Flags) -> Dataset:
    period = parse_period(flags.since, flags.until, time.time_ns())
    by = _columns(flags.by)
    budget = budget_of(flags)
    fallback = _fallback(flags.fallback) if flags.fallback else None
    return Dataset(library.open_all(references), period, by, budget, fallback)


def _side(reference: str, parts: list[Stored], period: Period, flags: Flags) -> Dataset:
    data = Dataset(parts, period, budget=budget_of(flags))
    if any(group.counted for group in data.groups):
        return data
    if period == ALWAYS:
        raise FileError(f"'{reference}' has no measured request to compare. Record it again.")
    raise UsageError(f"'{reference}' has no measured request {show_period(period)}. Change --since or --until.")


def sides(before: str, after: str, flags: Flags) -> tuple[Dataset, Dataset]:
    """A recording that is named twice, with one period, has that period set against its neighbour."""
    now_ns = time.time_ns()
    earlier, later = parse_periods(flags.since, flags.until, now_ns)
    old = library.open_all([before])
    new = library.open_all([after])
    is_one_recording = [part.path.resolve() for part in old] == [part.path.resolve() for part in new]
    has_one_period = earlier == later and later != ALWAYS
    if is_one_recording and has_one_period:
        earlier, later = and_its_neighbour(later, now_ns)
    return _side(before, old, earlier, flags), _side(after, new, later, flags)


def follower(reference: str, budget: Budget | None, speed: float, notices: list[str]) -> following.Follower:
    """Waits for the run's first request."""
    path = names.find(reference)
    news = following.read(path, budget)
    if news is None:
        terminal.say("Waiting for its first request to finish…")
    while news is None:
        time.sleep(FIRST_REQUEST_POLL_S)
        news = following.read(path, budget)
    player = following.Follower(path, news, budget, speed)
    if not player.is_following:
        notices.append("This run has ended, so it plays from the start.")
    return player
