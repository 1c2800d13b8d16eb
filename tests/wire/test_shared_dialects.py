"""Other people's samples of each dialect, read where they lie."""

import json
from itertools import accumulate

import pytest

from tests.helpers import ROOT, shared
from tests.wire.exchange import timed
from ttft_tui.core.units import MS
from ttft_tui.figures.catalog import FIGURES

PATH = ROOT.parent / "shared/dialects.jsonl"
CASES = {case["name"]: case for case in map(json.loads, PATH.read_bytes().splitlines())} if PATH.exists() else {}
# The samples' times were taken from a real socket.
SLACK_MS = 100


def column(name, found):
    if name in ("reasoning", "answer"):
        reasoning, answer = found.texts
        return reasoning if name == "reasoning" else answer
    if name.endswith("_ms"):
        return FIGURES[name.removesuffix("_ms")].stored(found.record) / MS
    return getattr(found.record, name)


def check(name, key, value):
    expected = CASES[name]["expected"][key]
    if key.endswith("_ms"):
        assert value == pytest.approx(expected, abs=SLACK_MS), (name, key)
    elif key in ("error", "flags"):
        assert expected in value, (name, key)
    else:
        assert value in (expected if isinstance(expected, list) else [expected]), (name, key)


@pytest.mark.parametrize("name", CASES or ["absent"])
def test_a_sample_gives_the_expected_columns(name):
    shared(PATH.name)
    case = CASES[name]
    times_ms = accumulate(1000 * wait for wait, _ in case["frames"])
    reads = [(at_ms, text.encode()) for at_ms, (_, text) in zip(times_ms, case["frames"], strict=True)]
    found = timed(reads, case["protocol"], case["status"], case["headers"])
    for key in case["expected"]:
        check(name, key, column(key, found))


def play(call):
    case = CASES[call.seen.headers["x-case"]]
    call.head(case["status"], **{name.replace("-", "_"): value for name, value in case["headers"].items()})
    for _, text in case["frames"]:
        call.chunk(text.encode())
    call.end()


def test_every_sample_from_a_socket_to_the_requests_table(cli, serve, exported):
    """Times are left to the test above, as a busy machine would move them."""
    shared(PATH.name)
    server = serve(play)
    targets = [f"{name}={case['protocol']}:m@{server.url}" for name, case in CASES.items()]
    cli(*targets, *(f"--header={name}=X-Case: {name}" for name in CASES), "-n", 1, "--warmup", 0)
    rows = {row["target"]: row for row in exported()}
    for name, case in CASES.items():
        for key in case["expected"]:
            if not key.endswith("_ms"):
                check(name, key, rows[name][key])
