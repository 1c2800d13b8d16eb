"""What the words in a log's status column mean. One that we do not know is taken from its rows, or asked about."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from ttft_tui.core.errors import UsageError
from ttft_tui.core.text import shorten

# Ways to say that all went well, and to say that there was no error.
WELL = {"ok", "okay", "success", "successful", "succeeded", "no error", "no_error", "noerror"}
FINE = WELL | {
    *("completed", "complete", "done", "finished", "true", "yes", "pass", "passed", "healthy", "good", "up"),
    # Finish reasons.
    *("stop", "length", "end_turn", "max_tokens", "stop_sequence", "tool_calls", "tool_use"),
}
NO = {"false", "no", "0", "0.0"}
# Our own words, which an export of ours has, are taken as they are.
TAKEN_AS_GIVEN = {"cancelled", "timeout", "truncated", "empty"}
TIMED_OUT = r"(?i)timeout|timed[ _-]?out|deadline[ _]?exceeded"
QUOTED_CHARS = 40
MOST_NAMED = 5

_HTTP_CODE = re.compile(r"(?:http[ _/]?)?(?P<code>[0-9]{3}|[1-5]xx)(?:[ :]+[a-z][a-z ]*)?")
_BAD = re.compile(
    r"""
      ^(false|no|ko|nok|not[ _-]?ok|down|bad|-[0-9]+)$ | (?<![a-z])err(?![a-z]) | error | fail | exception | fault\b
    | abort | refus | reject | denied | forbidden | invalid | crash | disconnect | dropped | broken | reset | killed
    | rate[ _-]?limit | throttl | overload | exhausted | exceeded | too[ _-]many | not[ _-]?found | content[ _-]?filter
    | incomplete | interrupted | un(healthy|available|reachable|authori[sz]ed|authenticated|successful)
    """,
    re.VERBOSE,
)
# As in "no failures", where a bad word says the opposite.
_NEGATED = re.compile(r"(no|non|not|without|zero)[ _-]?(err|fail|exception|fault|timeout|timed)")


class Usage(NamedTuple):
    """A status as the log spells it. Of its `rows` that have no error, `timed` have a first token."""

    text: str
    rows: int
    timed: int


def word_of(text: str) -> str:
    # A spreadsheet writes 200 as 200.0.
    return text.lower().replace("canceled", "cancelled").removesuffix(".0")


def http_code(text: str) -> int | None:
    found = _HTTP_CODE.fullmatch(word_of(text))
    return int(found["code"]) if found and found["code"].isdigit() else None


def known_meaning(word: str) -> str | None:
    """One of our statuses, or None."""
    if word in TAKEN_AS_GIVEN:
        return word
    if not word or word in FINE:
        return "ok"
    if found := _HTTP_CODE.fullmatch(word):
        if found["code"].startswith("2"):
            return "ok"
        return "timeout" if re.search(TIMED_OUT, word) else "error"
    if _NEGATED.match(word):
        return None
    if re.search(TIMED_OUT, word):
        return "timeout"
    return "error" if _BAD.search(word) else None


def _by_word(usages: list[Usage]) -> dict[str, Usage]:
    words: dict[str, Usage] = {}
    for usage in usages:
        word = word_of(usage.text)
        before = words.get(word, Usage(usage.text, rows=0, timed=0))
        words[word] = Usage(before.text, rows=before.rows + usage.rows, timed=before.timed + usage.timed)
    return words


def _quoted(usages: list[Usage]) -> str:
    named = ", ".join(f"'{shorten(usage.text, QUOTED_CHARS)}'" for usage in usages[:MOST_NAMED])
    return named if len(usages) <= MOST_NAMED else f"{named} and {len(usages) - MOST_NAMED:,} more"


def _flag(usage: Usage, status: str) -> str:
    return "--status " + shlex.quote(f"{usage.text}={status}")


def meanings(usages: list[Usage], told: dict[str, str], path: Path) -> tuple[dict[str, str], list[str]]:
    """Our status for each word, and notices of those that were taken from their rows."""
    words = _by_word(usages)
    known = {word: told.get(word) or known_meaning(word) for word in words}
    unknown = [words[word] for word, meaning in known.items() if meaning is None and words[word].rows]
    never_timed = [usage for usage in unknown if not usage.timed]
    doubtful = [usage for usage in unknown if usage.timed]
    found = {word: meaning or "error" for word, meaning in known.items()}

    notices = []
    if never_timed:
        notices.append(f"Took the status {_quoted(never_timed)} for a failure, as no such row has a first token.")
    if not doubtful:
        return found, notices

    first = doubtful[0]
    has_word_for_success = any(meaning == "ok" and words[word].timed for word, meaning in known.items())
    is_only_candidate = len(doubtful) == 1 and not has_word_for_success
    if not is_only_candidate or first.timed <= first.rows / 2:
        raise UsageError(
            f"{path}: the status {_quoted(doubtful)} could be a success or a failure. "
            f"Say which for each such word, with {_flag(first, 'ok')} or {_flag(first, 'error')}."
        )
    found[word_of(first.text)] = "ok"
    notices.append(
        f"Took the status {_quoted(doubtful)} for a success, as its rows have first tokens and no other word means "
        f"that. If it is a failure, import again with {_flag(first, 'error')}."
    )
    return found, notices
