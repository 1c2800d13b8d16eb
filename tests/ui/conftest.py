import time

import pytest

from tests.ui.driving import HUNG_S
from ttft_tui.config import discovery
from ttft_tui.recording import names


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
