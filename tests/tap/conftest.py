import pytest

from tests.tap.harness import RawServer, Tap


@pytest.fixture
def tap(tmp_path):
    """Starts a real tap in front of this URL."""
    started = []

    def start(url, **settings):
        started.append(Tap(url, tmp_path / f"tap-{len(started)}.parquet", **settings))
        return started[-1]

    yield start
    for one in started:
        one.run.close()


@pytest.fixture
def raw():
    started = []

    def start(script):
        started.append(RawServer(script))
        return started[-1]

    yield start
    for server in started:
        server.close()
