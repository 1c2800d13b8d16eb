import base64
import json
from datetime import datetime

import pytest

from tests.helpers import STARTED
from ttft_tui.config import key_output
from ttft_tui.core.units import SECOND

NOW_S = STARTED // SECOND
IN_AN_HOUR_S = NOW_S + 3600


def jwt(**claims):
    parts = [json.dumps(part).encode() for part in ({"alg": "RS256"}, claims)]
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in [*parts, b"signed"])


def read(printed):
    text = printed if isinstance(printed, str) else json.dumps(printed, indent=2)
    return key_output.read(text.encode(), STARTED)


@pytest.mark.parametrize(
    "printed",
    ["tok-123", "\ufefftok-123\r\n", "\n  tok-123  \n", '"tok-123"\n', "Bearer tok-123", "tok-123\nuser: me\n"],
)
def test_a_bare_key_as_programs_print_it(printed):
    key = read(printed)
    assert (key.text, key.is_access_token, key.renew_at, key.stale_at) == ("tok-123", False, None, None)
    assert "tok-123" not in repr(key)


@pytest.mark.parametrize(
    "printed",
    [
        {"accessToken": "tok", "expires_on": IN_AN_HOUR_S, "expiresOn": "1999-01-01 00:00:00.000000"},
        {"accessToken": "tok", "expiresOn": f"{datetime.fromtimestamp(IN_AN_HOUR_S)}.000000"},
        {"accessToken": "tok", "expires_on": str(IN_AN_HOUR_S)},
        {"access_token": "tok", "expires_in": 3600},
        {"token": "tok", "expiresOn": "2026-05-28T21:26:40Z"},
        {"accessToken": jwt(exp=IN_AN_HOUR_S), "expires_on": IN_AN_HOUR_S + 999},
        jwt(exp=IN_AN_HOUR_S),
    ],
)
def test_a_token_that_tells_its_expiry_is_renewed_ahead_of_it(printed):
    key = read(printed)
    left_s = [IN_AN_HOUR_S - at // SECOND for at in (key.renew_at, key.stale_at, key.expires_at)]
    assert (left_s, key.is_access_token) == ([240, 15, 0], True)


def test_a_short_life_is_not_spent_on_renewing():
    key = read(jwt(exp=NOW_S + 8))
    assert (key.renew_at, key.stale_at) == (STARTED + 4 * SECOND, STARTED + 6 * SECOND)


def test_a_google_token_is_renewed_but_never_held_back():
    key = read("ya29.a0-token")
    assert (key.is_access_token, key.renew_at, key.stale_at) == (True, STARTED + 1800 * SECOND, None)


@pytest.mark.parametrize("expiry", [NOW_S - 5, "soon", None, True, 1e300, "nan", -1, [1]])
def test_an_expiry_that_cannot_be_right_holds_no_request_back(expiry):
    for printed in (jwt(exp=expiry), {"accessToken": "tok", "expires_on": expiry}):
        assert read(printed).stale_at is None


def test_a_key_that_only_looks_like_a_jwt():
    assert read("eyJa.b.c").expires_at is None


@pytest.mark.parametrize(
    ("printed", "instead"),
    [(" \n", "nothing"), ("sign in first", "words"), ("tök", "words"), ('{"secret', "JSON that"), ("[]", "without")],
)
def test_what_is_no_key(printed, instead):
    with pytest.raises(key_output.NoKey, match=instead):
        read(printed)
