"""The errors that users see. Each message is one line that names the cause and the mend.

TtftError
├── UsageError
└── FileError
"""

import difflib
import errno
from collections.abc import Iterable

_MENDS: dict[int | None, str] = {
    errno.ENOENT: "check the path",
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space",
    errno.EISDIR: "name a file",
    errno.ENAMETOOLONG: "choose a shorter name",
    errno.EACCES: "check its permissions",
}
# Matching takes time in the square of a word's length, and no name of ours is this long.
_LONGEST_MATCHED = 100


class TtftError(Exception):
    """Something went wrong that the user can mend."""

    exit_code = 1


class UsageError(TtftError):
    """A bad target, option, prompt file or config file."""

    exit_code = 2


class FileError(TtftError):
    """A file could not be read or written."""


def file_error(verb: str, path: object, error: OSError) -> FileError:
    mend = _MENDS.get(error.errno, "try another path")
    return FileError(f"Cannot {verb} {path}: {error.strerror or error}; {mend}.")


def suggest(word: str, valid: Iterable[str], lead: str = "Choose from") -> str:
    """The mend for a misspelt name: the nearest valid one, or else the choices."""
    names = list(valid)
    if not names:
        return "There are none to choose from."
    nearest = difflib.get_close_matches(word[:_LONGEST_MATCHED].lower(), names, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"{lead}: {', '.join(names)}."


def choose(what: str, word: str, valid: Iterable[str]) -> str:
    """The word, if it is one of the valid names."""
    names = list(valid)
    if word not in names:
        raise UsageError(f"Unknown {what} '{word}'. {suggest(word, names)}")
    return word
