"""From what a key command printed to the key, and when to fetch the next one."""

import base64
import re
from datetime import datetime

from ttft_tui.core import jsontext
from ttft_tui.core.issued_key import IssuedKey
from ttft_tui.core.jsontext import Json, as_object, as_text
from ttft_tui.core.units import SECOND

MINUTE_NS = 60 * SECOND
# As az, an OAuth server, and gcloud or azd write them.
KEY_FIELDS = ("accessToken", "access_token", "token")
EXPIRY_FIELDS = ("expires_on", "expiresOn", "token_expiry")
# az hands out the token that it has cached until five minutes before that expires.
RENEW_AHEAD_NS = 4 * MINUTE_NS
# Time for a request to arrive, and for two clocks to differ.
STALE_AHEAD_NS = 15 * SECOND
# Google's access tokens last an hour and do not say until when, and gcloud may print one that is partly spent.
GOOGLE_TOKEN_START = "ya29."
GOOGLE_TOKEN_RENEWED_AFTER_NS = 30 * MINUTE_NS
# A time after the year 2200 is not in seconds, or stands for "never".
LATEST_EXPIRY_S = 7_258_118_400

KEY = re.compile(r"(?:bearer +)?([!-~]+)", re.IGNORECASE)
JWT = re.compile(r"eyJ[\w-]+\.([\w-]+)\.[\w-]*", re.ASCII)


class NoKey(Exception):
    """Its text says what was printed instead, and never repeats any of it."""


def _seconds_as_ns(value: object) -> int | None:
    try:
        seconds = float(str(value))
    except ValueError:
        return None
    return round(seconds * SECOND) if 0 < seconds < LATEST_EXPIRY_S else None


def _date_as_ns(value: object) -> int | None:
    """One without a zone is in local time, as az writes it."""
    try:
        return _seconds_as_ns(datetime.fromisoformat(as_text(value)).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


def _stated_expiry(fields: Json, now: int) -> int | None:
    for name in EXPIRY_FIELDS:
        if expires_at := _seconds_as_ns(fields.get(name)) or _date_as_ns(fields.get(name)):
            return expires_at
    life_ns = _seconds_as_ns(fields.get("expires_in"))
    return None if life_ns is None else now + life_ns


def _jwt_expiry(key: str) -> int | None:
    jwt = JWT.fullmatch(key)
    if jwt is None:
        return None
    try:
        claims = jsontext.loads(base64.urlsafe_b64decode(jwt[1] + "=="))
    except ValueError:
        return None
    return _seconds_as_ns(as_object(claims).get("exp"))


def _key_and_fields(text: str) -> tuple[str, Json]:
    is_json = text.startswith(("{", "[", '"'))
    if not is_json:
        return text.splitlines()[0], {}  # a password manager prints its notes on the lines after
    try:
        value = jsontext.loads(text)
    except ValueError:
        raise NoKey("JSON that cannot be read") from None
    if isinstance(value, str):
        return value, {}
    fields = as_object(value)
    for name in KEY_FIELDS:
        if key := as_text(fields.get(name)):
            return key, fields
    raise NoKey(f"JSON without any of {', '.join(KEY_FIELDS)}")


def read(printed: bytes, now: int) -> IssuedKey:
    """`now` is Unix time. Raises NoKey."""
    text = printed.decode("utf-8-sig", "replace").strip()
    if not text:
        raise NoKey("nothing")
    written, fields = _key_and_fields(text)
    found = KEY.fullmatch(written.strip())
    if found is None:
        raise NoKey("words or characters that no key has")
    key = found[1]
    is_googles = key.startswith(GOOGLE_TOKEN_START)
    expiries = [at for at in (_stated_expiry(fields, now), _jwt_expiry(key)) if at is not None]
    expires_at = min(expiries, default=None)

    renew_at = None
    stale_at = None
    # A key that seems to have expired already is sent until it is refused, as our own clock may be wrong.
    if expires_at is not None and expires_at > now:
        life_ns = expires_at - now
        renew_at = expires_at - min(RENEW_AHEAD_NS, life_ns // 2)
        stale_at = expires_at - min(STALE_AHEAD_NS, life_ns // 4)
    elif is_googles:
        renew_at = now + GOOGLE_TOKEN_RENEWED_AFTER_NS
    return IssuedKey(
        text=key,
        is_access_token=is_googles or expires_at is not None,
        expires_at=expires_at,
        renew_at=renew_at,
        stale_at=stale_at,
    )
