import time

import pytest

from tests.ui.driving import HUNG_S
from tests.ui.scenes import app_of
from ttft_tui.config import discovery, load
from ttft_tui.core.options import Options
from ttft_tui.planning.setup import prepare
from ttft_tui.recording import names, placing
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.workspace import Workspace


@pytest.fixture(autouse=True)
def steady_surroundings(monkeypatch, local_servers):
    """Pictures must not depend on the time zone, or on which samples ship."""
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setattr(names, "shipped", dict)
    time.tzset()


@pytest.fixture(autouse=True)
def patient_survey(monkeypatch):
    """A local server gets a second to list its models, which a busy machine can miss."""
    monkeypatch.setattr(discovery, "LOCAL_WAIT_S", HUNG_S)


@pytest.fixture
def live_app():
    apps = []

    def make(*targets, held=False, n=1, **options):
        setup = prepare(list(targets), Options(n=n, **options), load.load())
        run = LiveRun(setup, placing.destination(None, None, False), interactive=True)
        apps.append(app_of(Workspace(setup.config, [run]), held=held))
        return apps[-1]

    yield make
    for app in apps:
        for run in app.work.runs:
            run.seal()
