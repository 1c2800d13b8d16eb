import pytest

from tests.real import servers


@pytest.fixture(scope="session")
def ollama():
    with servers.ollama() as url:
        yield url


@pytest.fixture(scope="session")
def llamacpp(ollama):
    with servers.llamacpp(ollama) as url:
        yield url
