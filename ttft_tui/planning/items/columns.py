"""Which column of a file holds what: by its usual names, or as `--column` says."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.files.rows import normal
from ttft_tui.core.text import one_line, shorten
from ttft_tui.planning.items.row import Row

CONVERSATION_NAMES = ("conversations", "conversation", "turns")
QUESTION_NAMES = ("instruction", "question")
PROMPT_NAMES = ("prompt", "messages", *CONVERSATION_NAMES, *QUESTION_NAMES)
# What an instruction or a question is about: Alpaca's name for it, and Dolly's.
CONTEXT_NAMES = ("input", "context")
LABEL_NAMES = ("prompt_label", "label")
# A message lists this many of a file's columns, each cut to this length.
LISTED_NAMES = 20
LISTED_CHARS = 40
# Stricter than difflib's 0.6, so that `prompt_id` is not offered as the prompt.
LIKE_A_TYPO = 0.82


@dataclass(frozen=True)
class Columns:
    """The columns that the user named, in their normal form."""

    prompt: str | None = None
    context: str | None = None
    system: str | None = None
    label: str | None = None

    @classmethod
    def parse(cls, pairs: Iterable[str]) -> "Columns":
        named = {}
        for pair in pairs:
            name, _, column = pair.partition("=")
            if not normal(column):
                raise UsageError(f"--column '{pair}' is not FIELD=COLUMN. Write it like prompt=text.")
            name = normal(name).replace("prompt_label", "label")  # as `import` calls it
            choose("--column field", name, [field.name for field in fields(cls)])
            named[name] = normal(column)
        return cls(**named)

    @property
    def named(self) -> list[str]:
        return [column for column in (self.prompt, self.context, self.system, self.label) if column]

    def no_prompt(self, where: str, candidates: Sequence[str]) -> UsageError:
        if self.prompt:
            return no_such_column(where, self.prompt, candidates)
        mend = "Name the prompt's column with --column prompt=NAME."
        if misspelt := difflib.get_close_matches("prompt", candidates[:LISTED_NAMES], n=1, cutoff=LIKE_A_TYPO):
            mend = f"Did you mean '{listed_names(misspelt)}'? {mend}"
        return UsageError(f"{where}: no column has a name such as 'prompt'. It has: {listed_names(candidates)}. {mend}")

    def take_label(self, row: Row) -> str | None:
        """Removes every label from the row, and returns the first that is filled in."""
        names = [self.label] if self.label else LABEL_NAMES
        labels = [row.take(name) for name in names]
        for label in labels:
            if label not in (None, ""):
                return str(label)
        return None


def no_such_column(where: str, column: str, candidates: Sequence[str]) -> UsageError:
    return UsageError(f"{where}: there is no '{column}', which --column names. It has: {listed_names(candidates)}.")


def listed_names(names: Sequence[str]) -> str:
    shown = [shorten(one_line(name), LISTED_CHARS) for name in names[:LISTED_NAMES]]
    if len(names) > LISTED_NAMES:
        shown.append(f"and {len(names) - LISTED_NAMES:,} more")
    return ", ".join(shown) or "nothing"
