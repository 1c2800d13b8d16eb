"""What the commands that read recordings share."""

from typing import TYPE_CHECKING, Any

from ttft_tui.core.units import parse_duration

if TYPE_CHECKING:
    from ttft_tui.analysis.dataset import Dataset
    from ttft_tui.core.budget import Budget

RECORDINGS = "A RECORDING is a path, a name from `ttft-tui list` or the start of one, or `last`."


def budget_of(given: dict[str, Any]) -> "Budget | None":
    if not given.get("budget"):
        return None
    from ttft_tui.config import load
    from ttft_tui.planning.settings import parse_budget

    return parse_budget(given["budget"], load.load(given.get("config")).config)


def dataset(references: tuple[str, ...], given: dict[str, Any]) -> "Dataset":
    from ttft_tui.analysis.dataset import Dataset
    from ttft_tui.recording import library

    since_ns = parse_duration(given["since"], "--since") if given.get("since") else None
    by = [word.strip() for words in given.get("by", ()) for word in words.split(",") if word.strip()]
    budget = budget_of(given)
    label, _, limit = (given.get("fallback") or "").rpartition("=")
    fallback = (label or None, parse_duration(limit, "--fallback")) if given.get("fallback") else None
    return Dataset(library.open_all(references), since_ns, by, budget, fallback)
