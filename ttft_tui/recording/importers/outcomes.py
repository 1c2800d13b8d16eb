"""Columns of a log that tell how its requests ended, under names that other things go by too."""

import itertools

from ttft_tui.recording.importers import statuses
from ttft_tui.recording.importers.table import Table

_WHOSE = ("", "request_", "response_", "resp_", "res_", "http_", "http_response_", "api_", "call_", "final_")
_WHAT = ("status", "status_code", "code", "outcome", "result", "state")
NAMES = [whose + what for whose, what in itertools.product(_WHOSE, _WHAT)]


def _holds_statuses(name: str, table: Table) -> bool:
    """A `result` may be the reply itself, and a `state` a place."""
    if name not in table.kept:
        return False
    texts = table.cells(name)["text"].drop_nulls().unique()
    return not texts.is_empty() and all(statuses.known_meaning(statuses.word_of(text)) for text in texts)


def status_column(table: Table) -> str | None:
    return next((name for name in NAMES if _holds_statuses(name, table)), None)


def notices(table: Table) -> list[str]:
    """For a log in which no column was taken to tell of failures."""
    name = next((name for name in NAMES if name in table.names), None)
    if name is None:
        return []
    return [
        f"Every row with a first token counts as a success. If the column {name} says otherwise, "
        f"import again with --column status={name}"
    ]
