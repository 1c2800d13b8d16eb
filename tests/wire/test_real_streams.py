"""Recorded provider streams, read where they lie."""

import json
import random
import re

import pytest

from tests.helpers import ROOT, shared
from tests.wire.reading import cut, feed, outcome

NAMES = sorted(f"{p.parent.name}/{p.name}" for p in (ROOT.parent / "shared/streams").glob("*/*") if p.suffix != ".json")


@pytest.mark.parametrize("name", NAMES or ["absent"])
def test_a_real_stream_reads_the_same_however_it_is_cut(name):
    path = shared(f"streams/{name}")
    data, expected = path.read_bytes(), json.loads(path.with_suffix(".expected.json").read_text())
    protocol, first_frame = expected.pop("protocol").removeprefix("openai-"), expected.pop("first_token_frame")
    chance = random.Random(name)
    splits = [[], range(1, len(data)), *(chance.sample(range(len(data)), 40) for _ in range(5))]
    for places in splits:
        assert outcome(protocol, cut(data, places)) == expected

    ends = [found.end() for found in re.finditer(rb"\n" if protocol == "ollama" else rb"(\r?\n){2,}", data)]
    chunks, reply = feed(protocol, cut(data, ends))
    assert (chunks[0].at_ns if chunks else None) == first_frame
    assert reply.reading.finished or reply.reading.error
