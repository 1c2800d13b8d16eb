"""A watch's run, with an engine whose events the test makes up and a clock that the test sets."""

import dataclasses
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.helpers import record, until
from ttft_tui.config import load
from ttft_tui.core import events
from ttft_tui.core.options import Options
from ttft_tui.core.plan import Pause
from ttft_tui.core.units import SECOND
from ttft_tui.drift import memory
from ttft_tui.planning.setup import prepare
from ttft_tui.session import live, recording_run
from ttft_tui.watch.live import Outlets, WatchRun


class Driver:
    """Stands in for the engine and the clock."""

    gone = False

    def __init__(self):
        self.now_ns = 0
        self.sent = []
        self.run = None
        self._events = []
        self._requests = 0

    def send(self, message):
        self.sent.append(message)

    def take(self, wait_s):
        taken = self._events
        self._events = []
        return taken

    def close(self, patience_s):
        pass

    def start(self, url, for_ns=None, prompt="Ready?"):
        """Ends the run before, and returns the plan of the new one."""
        self.stop()
        setup = prepare([f"m@{url}"], Options(prompt=prompt, budget="1m", max_cost=2), load.load())
        setup = dataclasses.replace(setup, settings=replace(setup.settings, every_ns=SECOND))
        self.run = WatchRun(setup, Path("kept"), Outlets(), for_ns)
        self.sent = []
        self.run.start()
        [plan] = until(lambda: self.sent)
        self._events.append(events.Opened(self.now_ns))
        return plan

    def stop(self):
        if self.run:
            self.run.seal()

    def probes(self, count, ms, **fields):
        """A probe a second. Returns what the run said meanwhile."""
        said = []
        for _ in range(count):
            self.now_ns += SECOND
            self._requests += 1
            probe = record(ms, target="m", request=self._requests, at_ns=self.now_ns, **fields)
            self._events.append(events.Began("m", probe.request, probe.round, 0, self.now_ns, None, False))
            self._events.append(events.Ended("m", probe.request, probe))
            said += [event.text for event in self.run.drain() if isinstance(event, events.Logged | events.Noticed)]
        return said


@pytest.fixture
def driver(monkeypatch):
    driver = Driver()
    monkeypatch.setattr(live, "Engine", lambda secrets: driver)
    monkeypatch.setattr(recording_run, "clock_ns", lambda: driver.now_ns)
    yield driver
    driver.stop()


@pytest.fixture
def url(closed_port):
    return f"http://127.0.0.1:{closed_port}"


def test_a_slow_episode_is_told_once_each_way_over_a_restart(driver, url):
    driver.start(url)
    assert driver.probes(200, ms=900) == ["m has learned its normal: 900 ms."]
    assert driver.probes(10, ms=2500) == [
        "ALERT m is slow since 2026-05-28T20:30:01Z: first token in 2.50 s, normally 900 ms."
    ]
    plan = driver.start(url)
    assert (plan.requests_before, Path(plan.journal).parent) == (210, Path("kept"))
    assert driver.probes(10, ms=2500) == []
    [recovery] = driver.probes(20, ms=900)
    assert recovery.startswith("END m has recovered after 20 s: first token in 900 ms (normally 900 ms).")


def test_another_probe_learns_another_normal(driver, url):
    driver.start(url)
    driver.probes(200, ms=900)
    driver.start(url, prompt="Steady?")
    assert driver.probes(20, ms=2500) == ["m or its probe has changed, so its normal is learned again."]


def test_the_cap_pauses_the_engine_and_the_user_cannot_undo_that(driver, url):
    driver.start(url)
    driver.probes(1, ms=900, cost_usd=1)
    assert driver.sent[1:] == []
    driver.probes(1, ms=900, cost_usd=1)
    assert driver.sent[1:] == [Pause(True)]
    assert memory.read(Path("kept/state.json")).capped
    driver.run.pause(False)
    assert driver.sent[2:] == [Pause(True)]
    assert driver.start(url).paused


def test_it_expires_when_its_time_is_up(driver, url):
    driver.start(url, for_ns=3 * SECOND)
    driver.probes(2, ms=900)
    assert not driver.run.expired
    driver.probes(1, ms=900)
    assert driver.run.expired
