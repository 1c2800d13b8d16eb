"""Makes sure that a run may open a socket for each of its streams. Our helper processes inherit the limit."""

from collections.abc import Sequence

from ttft_tui.core import limits
from ttft_tui.core.errors import UsageError
from ttft_tui.core.fitting import divide_up
from ttft_tui.core.plan import Arriving, Holding, Refilling, Stage
from ttft_tui.core.process import SPARE_FILES, raise_file_limit


def _most_streams(stage: Stage, n: int, targets: int) -> int:
    requests = n * len(stage.cases)
    match stage.pace:
        case Refilling():
            return min(requests, stage.pace.streams)
        case Arriving():
            return min(requests, stage.pace.most_streams or limits.STREAMS // targets)
        case Holding():
            return stage.pace.most_users
    return 1


def make_room(stages: Sequence[Stage], n: int, targets: int, workers: int = 1) -> str | None:
    """Refuses a run that cannot fit. Arrivals need their most only if replies are slow, so they earn a notice."""
    # A target keeps its connections when its turn is over, so those that take turns need as many.
    per_target = max(_most_streams(stage, n, targets) for stage in stages)
    streams = targets * divide_up(per_target, workers)
    needed = streams + SPARE_FILES
    allowed = raise_file_limit(needed)
    if allowed >= needed:
        return None
    room = max(0, allowed - SPARE_FILES)
    limit = f"This machine's limit of {allowed:,} open files (ulimit -n) leaves room for {room:,} streams"
    if any(isinstance(stage.pace, Arriving) for stage in stages):
        return f"{limit}. If --rate needs more at once, those requests fail. To be safe, raise it to {needed}."
    raise UsageError(f"{limit}, and this run needs {streams:,}. Raise it to {needed}, or lower --concurrency.")
