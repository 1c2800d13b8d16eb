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


@pytest.mark.parametrize("name", CASES or ["absent"])
def test_a_sample_gives_the_expected_columns(name):
    shared(PATH.name)
    case = CASES[name]
    times_ms = accumulate(1000 * wait for wait, _ in case["frames"])
    reads = [(at_ms, text.encode()) for at_ms, (_, text) in zip(times_ms, case["frames"], strict=True)]
    found = timed(reads, case["protocol"], case["status"], case["headers"])
    for key, expected in case["expected"].items():
        value = column(key, found)
        if key.endswith("_ms"):
            assert value == pytest.approx(expected, abs=SLACK_MS), key
        elif key in ("error", "flags"):
            assert expected in value, key
        else:
            assert value in (expected if isinstance(expected, list) else [expected]), key
