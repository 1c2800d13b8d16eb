"""Keys that expire, over hours of virtual time."""

import asyncio
import json

import pytest
from msgspec.structs import replace

from tests.engine.virtual_time import endpoint, run
from tests.helpers import STARTED
from ttft_tui.config import key_output
from ttft_tui.core import events
from ttft_tui.core.issued_key import KeyCommand, KeyCommandError, KeySource
from ttft_tui.core.units import SECOND

HOUR_S = 3600
MINUTELY = {"every_ns": 60 * SECOND}


class Cloud:
    """Issues tokens that last `life_s`, and takes only those that still do. The command fails while it is `down`."""

    def __init__(self, life_s=HOUR_S, tells_expiry=True, command_s=2, down=(0, 0), mints=True):
        self.life_s, self.tells_expiry, self.command_s = life_s, tells_expiry, command_s
        self.down, self.mints = down, mints
        self.expiries, self.runs, self.refused = {}, 0, 0
        self.key = self.issue(STARTED)
        source = KeySource(command=KeyCommand(("az",), "."), environment={}, key=self.key, header="authorization")
        self.endpoints = {label: replace(endpoint(label), headers={}, secrets=[], key_source=source) for label in "ab"}

    def issue(self, now):
        token = f"token-{len(self.expiries):04}"
        self.expiries[token] = now + self.life_s * SECOND
        printed = json.dumps({"access_token": token, "expires_in": self.life_s}) if self.tells_expiry else token
        return key_output.read(printed.encode(), now)

    async def fetch(self, source):
        self.runs += 1
        await asyncio.sleep(self.command_s)
        now = asyncio.get_running_loop().clock.unix_ns()
        if self.down[0] <= (now - STARTED) / SECOND < self.down[1]:
            raise KeyCommandError("key_command (az) failed.")
        if self.mints:
            self.key = self.issue(now)
        return self.key

    async def answer(self, call):
        if call.label in self.endpoints:
            token = self.endpoints[call.label].headers["authorization"].removeprefix("Bearer ")
            if self.expiries[token] <= call.channel.clock.unix_ns():
                self.refused += 1
                return await call.refuse(401)
        return await call.say()

    def run(self, targets="a", script=None, **settings):
        endpoints = [self.endpoints.get(label) or endpoint(label) for label in targets]
        return run(script or self.answer, endpoints=endpoints, fetch_key=self.fetch, **settings)


def outcomes(records):
    return {(record.status, record.first_token_ns) for record in records}


def notices(result):
    return [event.text for event in result.events if isinstance(event, events.Noticed)]


def test_a_watch_renews_ahead_of_time_and_no_probe_waits():
    cloud = Cloud()
    result = cloud.run("ab", for_s=4 * HOUR_S - 1, **MINUTELY)
    assert (cloud.runs, cloud.refused, outcomes(result.records)) == (4, 0, {("ok", SECOND)})
    assert result.starts("a") == result.starts("b") == list(range(0, 4 * HOUR_S, 60))
    assert set(cloud.endpoints["b"].secrets) == set(cloud.expiries)


def test_a_probe_after_the_expiry_waits_for_a_key_off_the_clock():
    cloud = Cloud()
    result = cloud.run(for_s=5 * HOUR_S, every_ns=2 * HOUR_S * SECOND)
    assert (cloud.refused, outcomes(result.records)) == (0, {("ok", SECOND)})
    assert result.starts() == [0, 2 * HOUR_S + 2, 4 * HOUR_S + 2]


@pytest.mark.parametrize("pace", [{}, {"concurrency": [32]}, {"rate": 5.0, "concurrency": []}, {"connection": "new"}])
def test_a_key_that_lapses_unannounced_costs_no_request(pace):
    cloud = Cloud(life_s=10, tells_expiry=False)
    result = cloud.run("ab", n=400, **pace)
    assert (len(result.records), outcomes(result.records)) == (800, {("ok", SECOND)})
    lasted_s = max(result.starts())
    assert 1 <= cloud.runs <= lasted_s / 10 and cloud.refused >= cloud.runs
    assert len(notices(result)) == 1


def test_a_slow_command_holds_up_no_other_target():
    cloud = Cloud(life_s=30, tells_expiry=False, command_s=200)
    result = cloud.run("ac", for_s=299, **MINUTELY)
    assert (result.starts("c"), result.starts("a")) == ([0, 60, 120, 180, 240], [0, 260])


def test_a_race_goes_on_without_a_target_that_waits_long_for_its_key():
    result = Cloud(life_s=3, tells_expiry=False, command_s=100).run("ac", n=6)
    assert max(result.starts("c")) < 20 and outcomes(result.records) == {("ok", SECOND)}


@pytest.mark.parametrize("mints", [True, False])
def test_a_key_that_is_really_wrong_stops_the_target_as_any_other_does(mints):
    cloud = Cloud(tells_expiry=False, mints=mints)
    [only] = cloud.run(script=lambda call: call.refuse(401), n=20).records
    assert (only.http_status, only.stopped, only.flags, cloud.runs) == (401, True, [], 1)


def test_a_watch_with_a_wrong_key_runs_the_command_ever_more_seldom():
    cloud = Cloud(tells_expiry=False, mints=False)
    result = cloud.run(script=lambda call: call.refuse(403), for_s=HOUR_S, every_ns=5 * SECOND)
    assert len(result.records) == 720 and cloud.runs < 25


def test_a_command_that_fails_once_is_tried_again():
    result = Cloud(life_s=10, tells_expiry=False, down=(0, 14)).run(n=20)
    assert outcomes(result.records) == {("ok", SECOND)}


@pytest.mark.parametrize("tells_expiry", [True, False])
def test_a_failed_renewal_is_this_machines_fault_and_a_watch_gets_over_it(tells_expiry):
    cloud = Cloud(tells_expiry=tells_expiry, down=(0, HOUR_S + 290))
    result = cloud.run(for_s=2 * HOUR_S - 1, **MINUTELY)
    failed = [record for record in result.records if record.status != "ok"]
    assert [record.round for record in failed] == [61, 62, 63, 64, 65]
    assert {(record.error, record.http_status, *record.flags) for record in failed} == {
        ("The key could not be renewed: key_command (az) failed.", None, "client_fault")
    }
    assert any("will soon expire" in text for text in notices(result)) == tells_expiry


def test_a_race_stops_a_target_whose_key_cannot_be_renewed():
    result = Cloud(life_s=5, tells_expiry=False, down=(0, HOUR_S)).run("ac", n=50)
    last = result.of("a")[-1]
    assert (last.stopped, last.flags, len(result.of("c"))) == (True, ["client_fault"], 50)
    assert len(result.of("a")) < 10


def test_a_command_that_keeps_printing_an_expired_token_is_this_machines_fault():
    cloud = Cloud(life_s=100, mints=False)
    last = cloud.run(for_s=200, **MINUTELY).records[-1]
    assert (last.flags, last.error) == (
        ["client_fault"],
        "key_command (az) prints a token that has expired. Sign in again.",
    )


def test_a_request_that_is_cancelled_while_it_waits_for_a_key_is_no_failure():
    cloud = Cloud(life_s=30, tells_expiry=False, command_s=25)
    last = cloud.run(for_s=70, **MINUTELY).records[-1]
    assert (last.status, last.http_status, last.error) == ("cancelled", None, None)
