"""The order of the form's rows, and the help under them."""

from collections.abc import Iterator, Mapping, Sequence

from textual.widget import Widget
from textual.widgets import Label

from ttft_tui.core.options import DEFAULT_BUDGET, Section
from ttft_tui.figures.words import show_budget
from ttft_tui.planning.drafts.draft import Draft
from ttft_tui.planning.drafts.kinds import FIELDS, KINDS
from ttft_tui.planning.settings import parse_budget
from ttft_tui.ui.settings.fields import FieldRow, Lines
from ttft_tui.ui.settings.model_rows import ModelRow

# What people change most. Every other option follows the models, under its section.
FIRST = ("up_to", "every", "concurrency", "rate", "lengths", "conversations", "turns", "prompt")
COMMON = (*FIRST, "system", "budget", "max_tokens", "n", "cache", "reasoning")
PRESET = [kind.leads[0] for kind in KINDS.values() if kind.preset]
HEADINGS = {Section.WHAT: "More of what to send", Section.SHAPING: "Each request (NAME= limits a line to one model)"}


def arranged(rows: Mapping[str, FieldRow], models: Widget) -> Iterator[Widget]:
    yield from (rows[name] for name in COMMON)
    yield Label("Models, and the reasoning of each", classes="heading")
    yield models
    for section in Section:
        own = [rows[name] for name, option in FIELDS.items() if option.section == section and name not in COMMON]
        if own:
            yield Label(HEADINGS.get(section, section.value), classes="heading")
            yield from own


def lead_with(leads: Sequence[str], rows: Mapping[str, FieldRow]) -> None:
    """A field that defines this kind of run comes up among the first, and stays there."""
    for name in leads:
        sheet = rows[name].parent
        if name not in COMMON and isinstance(sheet, Widget):
            sheet.move_child(rows[name], before=rows["concurrency"])


def help_for(row: object, draft: Draft) -> str:
    if isinstance(row, ModelRow):
        return f"{row.model.public_target}. ← → sets its reasoning, + copies it to race against itself, - removes it."
    if not isinstance(row, FieldRow):
        return f"{KINDS[draft.kind].about} ← → chooses, ↑ ↓ moves."
    option = FIELDS[row.field]
    if row.field == "budget":
        budget = parse_budget(draft.value_of("budget") or DEFAULT_BUDGET, draft.config)
        return f"How long is too long. {show_budget(budget, long=True)}. Or type a time, such as 500ms. (--budget)"
    description = option.description.replace("; repeat for more", "")
    lines = " ctrl+j starts another line." if isinstance(row.editor, Lines) else ""
    return f"{description}{lines} ({option.flag})"
