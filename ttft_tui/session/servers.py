"""The servers behind `sim:` and `hf:` targets, which start and stop with a run."""

import importlib.util
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ttft_tui.core import process
from ttft_tui.core.errors import TtftError, UsageError
from ttft_tui.core.plan import Endpoint

HOST = "127.0.0.1"
# Importing torch from a cold disk can take minutes.
HF_PATIENCE_S = 180
HF_POLL_S = 0.1
HF_NEEDS = ("torch", "fastapi", "uvicorn", "openai")


def check_installed(endpoints: Sequence[Endpoint]) -> None:
    if any(endpoint.target.provider == "hf" for endpoint in endpoints):
        missing = [name for name in HF_NEEDS if not importlib.util.find_spec(name)]
        if missing:
            raise UsageError(f"hf: targets need {', '.join(missing)}. Install ttft-tui with its `local` extra.")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port: int = probe.getsockname()[1]
    return port


def _is_listening(port: int) -> bool:
    try:
        socket.create_connection((HOST, port), timeout=1).close()
    except OSError:
        return False
    return True


class Servers:
    """One server for each provider, started when its first target needs it."""

    def __init__(self, seed: int, say: Callable[[str], None]) -> None:
        self._seed = seed
        self._say = say
        self._ports: dict[str, int] = {}
        self._processes: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def serve(self, endpoint: Endpoint) -> Endpoint:
        """The endpoint with its real address, starting its server if it is one of ours."""
        if not endpoint.target.started_by_us:
            return endpoint
        provider = endpoint.target.provider
        if provider not in self._ports:
            self._ports[provider] = self._start_simulator() if provider == "sim" else self._start_transformers()
        url = f"http://{HOST}:{self._ports[provider]}/v1/chat/completions"
        return replace(endpoint, url=url, target=replace(endpoint.target, url=url))

    def _start_simulator(self) -> int:
        with tempfile.TemporaryFile() as errors:
            server = process.spawn("ttft_tui.sim", str(self._seed), stderr=errors)
            self._processes.append(server)
            assert server.stdout
            port = server.stdout.readline().strip()
            if not port.isdigit():
                raise TtftError(f"The simulator did not start ({process.last_words(errors)}). Reinstall ttft-tui.")
        return int(port)

    def _start_transformers(self) -> int:
        self._say("Starting transformers serve, which takes about 15 s")
        port = _free_port()
        with tempfile.TemporaryFile() as errors:
            server = process.spawn("ttft_tui.session.hf_server", str(port), stderr=errors)
            self._processes.append(server)
            deadline = time.monotonic() + HF_PATIENCE_S
            while server.poll() is None and not self._closed and time.monotonic() < deadline:
                if _is_listening(port):
                    return port
                time.sleep(HF_POLL_S)
            cause = process.last_words(errors) or f"no answer in {HF_PATIENCE_S} s"
        raise TtftError(f"transformers serve did not start ({cause}). Check that it runs by hand.")

    def close(self) -> None:
        self._closed = True
        while self._processes:
            server = self._processes.pop()
            server.kill()  # they hold nothing worth saving
            process.end(server)
            if server.stdout:
                server.stdout.close()
