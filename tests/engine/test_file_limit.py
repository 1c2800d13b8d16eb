"""A low limit on open files is raised, refused or flagged, and never looks like the model's limit."""

import resource
import threading

import pytest


def limited(soft, hard):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}


def test_a_soft_limit_is_raised_for_the_engine_and_the_simulator(launch, exported):
    process = launch("sim:ttft=1s,tps=5000", "--max-tokens", 2, "--concurrency", 100, "-n", 100, **limited(64, 256))
    assert process.wait(120) == 0
    rows = exported()
    assert ({row["status"] for row in rows}, sum(row["connect_ms"] is not None for row in rows)) == ({"ok"}, 100)


@pytest.mark.parametrize(
    ("labels", "flags"), [("a", ["--concurrency", "8,60"]), ("ab", ["--concurrency", 30, "--serial"])]
)
def test_a_hard_limit_is_named_before_anything_is_sent(launch, serve, home, labels, flags):
    server = serve()
    process = launch(*(f"{label}@{server.url}" for label in labels), "-n", 100, *flags, **limited(64, 64))
    out, err = process.communicate(timeout=120)
    assert (process.returncode, out, server.seen, list(home.rglob("*.parquet*"))) == (2, "", [], [])
    assert "limit of 64 open files (ulimit -n)" in err and "needs 60. Raise it to 84" in err


def test_arrivals_past_the_limit_are_this_machine_s_fault(launch, serve, exported):
    may_answer = threading.Event()
    server = serve(lambda call: may_answer.wait(60) and call.say())
    process = launch(f"m@{server.url}", "--rate", 1000, "-n", 60, **limited(64, 64))
    assert any("If --rate needs more" in line for line in process.stderr)
    assert any("This machine ran out of file descriptors" in line for line in process.stderr)
    may_answer.set()
    process.communicate(timeout=120)
    rows = exported()
    assert [row["status"] for row in rows if "client_fault" not in row["flags"]] == ["ok"] * len(server.seen)
    assert len(rows) == 60 > len(server.seen) >= 40
