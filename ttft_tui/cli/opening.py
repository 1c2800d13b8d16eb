"""What the commands that read recordings share."""

import time
from collections.abc import Sequence

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.cli import terminal
from ttft_tui.cli.flags import Flags
from ttft_tui.config import load
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import parse_duration
from ttft_tui.planning.settings import parse_budget
from ttft_tui.recording import library, names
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
    since_ns = parse_duration(flags.since, "--since") if flags.since else None
    by = _columns(flags.by)
    budget = budget_of(flags)
    fallback = _fallback(flags.fallback) if flags.fallback else None
    return Dataset(library.open_all(references), since_ns, by, budget, fallback)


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
