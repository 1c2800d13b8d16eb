import json
import os
import signal
import socket
import ssl
import subprocess

import pytest
import trustme
from hypothesis import HealthCheck, settings

from tests.endpoint import Endpoint
from tests.helpers import COMMAND, Result
from ttft_tui.cli import main, terminal

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

LOCAL_PROVIDERS = ("vllm", "sglang", "llamacpp", "lmstudio", "ollama")


@pytest.fixture
def closed_port():
    """A port that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's files, keys or proxies."""
    for name in list(os.environ):
        ours = name.startswith(("TTFT_TUI", "OLLAMA_HOST", "AZURE_OPENAI", "NO_COLOR", "COLUMNS", "FORCE_COLOR"))
        clouds = name.startswith(("AWS_", "GOOGLE_CLOUD", "CLOUD_ML", "ANTHROPIC_"))
        if ours or clouds or name.upper().endswith(("_KEY", "_PROXY", "_TOKEN", "_BASE_URL")):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    (tmp_path / "work").mkdir()
    monkeypatch.setenv("TTFT_TUI_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "home"


@pytest.fixture
def local_servers(home, closed_port):
    """Points the local providers away from their usual ports, where someone's real server may be."""

    def configure(more="", **urls):
        nowhere = f"http://127.0.0.1:{closed_port}"
        tables = [f'[providers.{name}]\nurl = "{urls.get(name, nowhere)}"\n' for name in LOCAL_PROVIDERS]
        (home / "config.toml").write_text("".join([more, "\n", *tables]))

    configure()
    return configure


@pytest.fixture
def authority(tmp_path):
    ca = trustme.CA()
    ca.file = tmp_path / "ca.pem"
    ca.cert_pem.write_to_path(ca.file)

    def context(*names):
        made = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        ca.issue_cert(*names).configure_cert(made)
        return made

    ca.context = context
    return ca


@pytest.fixture
def serve():
    started = []

    def start(*arguments, **options):
        started.append(Endpoint(*arguments, **options))
        return started[-1]

    yield start
    for endpoint in started:
        endpoint.close()


@pytest.fixture
def cli(capsys):
    """Runs the command in this process. The engine is a real process all the same."""

    def run(*arguments):
        handlers = {number: signal.getsignal(number) for number in terminal.SIGNALS}
        try:
            with pytest.raises(SystemExit) as ended:
                main([str(argument) for argument in arguments])
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        return Result(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def exported(cli):
    def rows(table="requests", recording="last", *more):
        result = cli(
            "export", recording, "--table", table, "--format", "json", *["--text"] * (table == "requests"), *more
        )
        assert result.code == 0, result
        return json.loads(result.out)

    return rows


@pytest.fixture
def race(cli, serve, exported):
    """One run against one script: the command's result, with the requests table and the server on it."""

    def run(script, *flags, n=1, provider="chat"):
        server = serve(script)
        result = cli(f"{provider}:m@{server.url}", "-n", n, *flags)
        assert "Traceback" not in result.err
        result.server, result.requests = server, exported()
        result.first = result.requests[0]
        return result

    return run


@pytest.fixture
def launch():
    """Runs the command as a process of its own."""
    started = []

    def start(*arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
