"""A key that a command prints, and what is needed to get the next one."""

from http import HTTPStatus
from pathlib import PurePath

from msgspec import Struct

from ttft_tui.core.errors import UsageError
from ttft_tui.core.secrets import looks_like_key
from ttft_tui.core.text import one_line

# AWS answers an expired token with the second.
KEY_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class KeyCommandError(UsageError):
    """A key command gave no key."""


class KeyCommand(Struct, frozen=True):
    """A program and its arguments, which run in the `folder` of the config file that named them."""

    words: tuple[str, ...]
    folder: str

    @property
    def program(self) -> str:
        """All of it that may be shown in a run, or stored. An argument may be a secret, and so may a stray word."""
        name = PurePath(self.words[0]).name
        is_plainly_a_program = "=" not in self.words[0] and not looks_like_key(PurePath(name).stem)
        return one_line(name) if is_plainly_a_program else "its program"

    def __repr__(self) -> str:
        return f"KeyCommand({self.program!r})"


class IssuedKey(Struct, frozen=True, kw_only=True):
    """The times are Unix nanoseconds, and None where the key does not tell.

    From `renew_at` the next key is fetched while this one is still sent. From `stale_at` requests wait for the next.
    """

    text: str
    is_access_token: bool = False
    expires_at: int | None = None
    renew_at: int | None = None
    stale_at: int | None = None

    def __repr__(self) -> str:
        return "IssuedKey()"


class KeySource(Struct, frozen=True, kw_only=True):
    """How the engine renews the `key` in an endpoint's `header`. Its own `environment` lacks what holds secrets."""

    command: KeyCommand
    environment: dict[str, str]
    key: IssuedKey
    header: str

    def __repr__(self) -> str:
        return f"KeySource({self.command!r})"


def header_value(header: str, key: str) -> str:
    return f"Bearer {key}" if header == "authorization" else key
