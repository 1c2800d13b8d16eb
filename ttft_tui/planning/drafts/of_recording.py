"""The draft that a recording opens with."""

from dataclasses import replace

from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import UsageError
from ttft_tui.planning.drafts.draft import Draft, written_interval
from ttft_tui.planning.rerun.same_targets import same_targets
from ttft_tui.recording.store import Stored


def _entries(part: Stored, config: Config) -> dict[str, TargetEntry]:
    """As in a rerun, nothing in the file may choose where a key goes. The user adds any other model."""
    entries: dict[str, TargetEntry] = {}
    for target in part.info.targets:
        if not target.original:
            try:
                entries |= same_targets(part, [target], config, notices=[])
            except UsageError:
                continue
    return entries


def draft_of(parts: list[Stored], budget: Budget, config: Config) -> Draft:
    """A rerun, unless the recording chose its own requests or kept none."""
    part = parts[-1]
    settings = part.info.settings
    is_a_duration = budget.name[:1].isdigit()
    is_known = is_a_duration or budget.name in config.budgets
    draft = Draft(config, given={"budget": budget.name if is_known else None})
    if settings.is_watch:
        draft = replace(draft, kind="watch", given={**draft.given, "every": written_interval(settings)})
    elif settings.is_search:
        draft = replace(draft, kind="capacity", given={**draft.given, "up_to": settings.up_to})
    elif len(parts) == 1 and settings.keep_text and part.requests.blocks:
        draft = replace(draft, kind="rerun", recording=str(part.path))
    return draft.with_entries(_entries(part, config))
