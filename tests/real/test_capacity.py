"""A search on llama.cpp, and runs on a real Dask cluster."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest
import trustme

from tests.helpers import PatchedPackage, alive, children, until
from tests.real import servers

pytestmark = pytest.mark.real
SMALL = "smollm2-135m"
KEY = "sk-test-4f9a1c7be2d0-secret"
# Without these, Dask looks up a route to a public address.
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
DASK = Path(sys.executable).with_name("dask")


def test_llamacpp_is_found_to_queue_at_its_number_of_slots(cli, exported, ollama):
    work = ["-p", "Count from one to fifty.", "--cache", "reuse", "--max-tokens", 6, "--body", '{"ignore_eos": true}']
    # Its threads spin while they wait for each other, so with several it crawls on a busy machine.
    with servers.llamacpp(ollama, "--metrics", "-np", "2", "--threads", "1") as url:
        target = f"llamacpp:{SMALL}@{url}"
        assert cli(target, *work, "--concurrency", 2, "-n", 20).code == 0
        [full] = exported("summary")[-1:]
        budget = f"{round(3 * full['total_p50_ms'])}ms"
        result = cli("capacity", target, *work, "--budget", budget, "--up-to", 32)
    assert "requests queue for its 2 slots" in " ".join(result.out.split()), result


class Cluster:
    def __init__(self, stack, scheme="tcp", env=None):
        self._stack, self._env = stack, env or {}
        port = servers.free_port()
        self.address = f"{scheme}://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", port, "--protocol", scheme, ready="Scheduler at")

    def _start(self, *arguments, ready, env=None):
        log = Path(f"dask-{len(list(Path().glob('dask-*.log')))}.log")
        command = [DASK, *map(str, arguments), *ON_LOOPBACK]
        with log.open("w") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | self._env | (env or {}))
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        until(lambda: ready in log.read_text(), 120)
        return process

    def worker(self, name, **env):
        return self._start(
            "worker", self.address, "--name", name, "--nthreads", 1, "--no-nanny", ready="Registered to", env=env
        )


@pytest.fixture
def cluster():
    with contextlib.ExitStack() as stack:
        yield Cluster(stack)


def test_a_load_and_a_race_with_each_workers_own_key(cli, serve, exported, cluster):
    for name in ("east", "west"):
        cluster.worker(name, OUR_KEY=f"{KEY}-{name}")
    server = serve()
    flags = "--key-env", "OUR_KEY", "--cluster", cluster.address
    result = cli(f"m@{server.url}", "--concurrency", 4, "-n", 40, *flags)
    assert result.code == 0, result
    assert Counter(row["worker"] for row in exported()) == {"east": 20, "west": 20}
    keys = Counter(seen.headers["authorization"] for seen in server.seen)
    assert keys == {f"Bearer {KEY}-east": 20, f"Bearer {KEY}-west": 20}

    assert cli(f"a@{server.url}", f"b@{server.url}", "-n", 3, *flags).code == 0
    rows = exported("summary", "last", "--by", "worker")
    assert [(row["target"], row["worker"], row["n"]) for row in rows] == [
        (target, worker, 3) for target in "ab" for worker in ("east", "west")
    ]


def test_a_worker_without_the_key_or_with_another_version_is_named_first(cli, serve, cluster, tmp_path, monkeypatch):
    other = PatchedPackage(tmp_path / "other")
    other.add_to_record("later: int = 0")
    monkeypatch.setenv("OUR_KEY", KEY)
    cluster.worker("good")
    cluster.worker("newer", PYTHONPATH=str(other.folder))
    cluster.worker("keyless", OUR_KEY="")
    server = serve()
    result = cli(f"m@{server.url}", "--concurrency", 4, "--key-env", "OUR_KEY", "--cluster", cluster.address)
    last_line = result.err.splitlines()[-1]
    assert result.code == 1 and "On worker keyless" in last_line and "Worker newer has another version" in last_line
    assert not server.seen and "good" not in result.err


@pytest.mark.parametrize("victim", ["worker", "scheduler", "ourselves"])
def test_whatever_is_killed_nothing_delivered_is_lost_and_no_engine_is_left(serve, launch, exported, cluster, victim):
    workers = [cluster.worker(name) for name in ("east", "west")]
    release = threading.Event()

    def script(call):
        if call.number > 12:
            release.wait(120)
        call.say()

    server = serve(script)
    process = launch(f"m@{server.url}", "--concurrency", 4, "-n", 60, "--budget", "5m", "--cluster", cluster.address)
    until(lambda: len(server.seen) == 16 and len(exported()) == 12, 120)
    delivered = {row["request"] for row in exported()}
    engines = [pid for worker in workers for pid, command in children(worker.pid).items() if "ttft_tui" in command]
    {"worker": workers[1], "scheduler": cluster.scheduler, "ourselves": process}[victim].send_signal(signal.SIGKILL)
    until(lambda: not alive(engines[1]))
    release.set()
    out, err = process.communicate(timeout=120)
    until(lambda: not any(map(alive, engines)))
    until(lambda: "not over" not in exported("summary")[0]["shortfall"])

    [row] = exported("summary")
    assert delivered <= {one["request"] for one in exported()} and row["verdict"] == "inconclusive"
    said = {"worker": "1 of 2 workers went missing: west", "scheduler": "2 of 2 workers went missing", "ourselves": ""}
    assert said[victim] in out and "Traceback" not in err
    assert ("interrupted" if victim == "ourselves" else "a worker was lost") in row["shortfall"]


def test_a_cluster_with_tls(cli, serve, exported, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path("own.pem")
    settings = {"CA_FILE": "ca.pem", **{f"{role}__CERT": "own.pem" for role in ("SCHEDULER", "WORKER", "CLIENT")}}
    for name, file in settings.items():
        monkeypatch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{name}", str(Path(file).absolute()))
    with contextlib.ExitStack() as stack:
        cluster = Cluster(stack, "tls")
        cluster.worker("east")
        result = cli(f"m@{serve().url}", "-n", 2, "--cluster", cluster.address)
    assert (result.code, [row["worker"] for row in exported()]) == (0, ["east", "east"]), result


def test_a_scheduler_that_is_not_there_gets_one_line(cli, closed_port):
    result = cli("sim:wren", "--cluster", f"tcp://127.0.0.1:{closed_port}")
    assert result.code == 1 and result.err.splitlines()[-1].startswith("ttft-tui: Cannot reach the Dask scheduler")
