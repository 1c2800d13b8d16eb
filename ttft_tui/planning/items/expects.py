"""What an item says that a usable reply must do."""

from typing import Any

from ttft_tui.core.conversation import Expect
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files.rows import normal
from ttft_tui.core.option_kinds import checked_pattern
from ttft_tui.planning.items.row import structure_in

SHAPES = 'Write it like {"text": "REGEX"} or {"tool": "NAME"}.'


def expect_in(value: Any, where: str) -> Expect | None:
    """Text alone is a regular expression, which is easier to write in a table."""
    if value in (None, ""):
        return None
    written = structure_in(value)
    if not isinstance(written, dict):
        written = {"text": value}
    # Parquet gives every row all the fields that any row has.
    given = {normal(name): text for name, text in written.items() if text is not None}
    is_known = set(given) <= set(Expect.__struct_fields__)
    if not is_known or not all(isinstance(text, str) for text in given.values()):
        raise UsageError(f"{where}: 'expect' is not in a shape that we know. {SHAPES}")
    if "text" in given:
        checked_pattern(given["text"], f"{where}: 'expect'")
    return Expect(**given) if given else None
