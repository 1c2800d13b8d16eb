import time

import pytest

from ttft_tui.recording import names


@pytest.fixture(autouse=True)
def steady_surroundings(monkeypatch, local_servers):
    """Pictures must not depend on the time zone, or on which samples ship."""
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setattr(names, "shipped", dict)
    time.tzset()
