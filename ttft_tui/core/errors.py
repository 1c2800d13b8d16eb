"""The errors that users see. Each message is one line that names the cause and the mend.

TtftError
├── UsageError
└── FileError
"""

from collections.abc import Iterable


class TtftError(Exception):
    """Something went wrong that the user can mend."""

    exit_code = 1


class UsageError(TtftError):
    """A bad target, option, prompt file or config file."""

    exit_code = 2


class FileError(TtftError):
    """A file could not be read or written."""


def file_error(verb: str, path: object, error: OSError) -> FileError:
    import errno

    mend = {
        errno.ENOENT: "check the path",
        errno.ENOSPC: "free some space",
        errno.EDQUOT: "free some space",
        errno.EISDIR: "name a file",
        errno.EACCES: "check its permissions",
    }.get(error.errno or 0, "try another path")
    return FileError(f"Cannot {verb} {path}: {error.strerror or error}; {mend}.")


def suggest(word: str, valid: Iterable[str], lead: str = "Choose from") -> str:
    """The mend for a misspelt name: the nearest valid one, or else the choices."""
    import difflib

    names = list(valid)
    if near := difflib.get_close_matches(word[:100].lower(), names, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"{lead}: {', '.join(names)}." if names else "There are none to choose from."


def choose(what: str, word: str, valid: Iterable[str]) -> str:
    names = list(valid)
    if word not in names:
        raise UsageError(f"Unknown {what} '{word}'. {suggest(word, names)}")
    return word
