"""A version with more stored fields reads format 1 whole, and this one reads what that version writes."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from tests.helpers import ROOT, PatchedPackage
from ttft_tui.core.record import Chunk
from ttft_tui.recording import store

SAMPLES = ROOT / "tests/samples"
CALL = """
class Call(Struct):
    name: str
    part: Chunk | None = None


"""
DUMP = """
import sys, msgspec
from pathlib import Path
from ttft_tui.analysis import dataset, tables
from ttft_tui.recording import library

parts = library.open_parts(Path(sys.argv[1]))
records = [part.whole(index) for part in parts for index in range(len(part.records))]
found = {name: tables.table(name, dataset.Dataset(parts), True).write_csv() for name in sys.argv[2:]}
print(msgspec.json.encode({"records": records, "tables": found}).decode())
"""
ROUND_TRIP = """
from pathlib import Path
from tests.helpers import record, timed_out, write_journal
from ttft_tui.core.record import Call, Chunk
from ttft_tui.recording import store

chunks = [Chunk(5, "answer", "Hi", 2, tokens=3), Chunk(9, "answer", None, 1)]
calls = [Call("look", chunks[0]), Call("wait")]
records = [record(chunks=chunks, joules=0.25, calls=calls), timed_out(), record(calls=[])]
write_journal(Path("sealed.parquet.journal"), records)
write_journal(Path("unsealed.parquet.journal"), records)
part = store.open_path(Path("sealed.parquet"))
assert [part.whole(index) for index in range(3)] == records
"""


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    package = PatchedPackage(tmp_path_factory.mktemp("later"))
    package.add_to_chunk("tokens: int = 1")
    package.add_to_record("joules: float | None = None")
    package.add_to_record("calls: list[Call] | None = None")
    package.insert("core/record.py", CALL, before="class Record(")
    return package


@pytest.fixture(scope="module")
def this_version(tmp_path_factory):
    return PatchedPackage(tmp_path_factory.mktemp("same"))


def opened(package, sample, folder):
    """What that version makes of a fresh copy of the sample."""
    folder.mkdir()
    if sample == "watch-1":
        path = shutil.copytree(SAMPLES / sample, folder / sample)
    else:
        name = "run.parquet.journal" if sample.endswith(".jsonl") else "run.parquet"
        path = shutil.copy(SAMPLES / sample, folder / name)
    result = package.python("-c", DUMP, path, "summary", "requests", "chunks")
    assert result.code == 0, result.err
    assert list(folder.rglob("*.journal")) == []
    return json.loads(result.out)


@pytest.mark.parametrize("sample", ["format-1.parquet", "format-1.jsonl", "watch-1"])
def test_format_1_opens_whole_with_the_new_fields_at_their_defaults(later, this_version, sample):
    expected = opened(this_version, sample, Path("before"))
    chunks = [chunk for one in expected["records"] for chunk in one.get("chunks", [])]
    assert chunks
    for chunk in chunks:
        chunk.append(1)
    assert opened(later, sample, Path("after")) == expected


def test_new_fields_are_sealed_and_this_version_reads_the_rest(later):
    result = later.python("-c", ROUND_TRIP)
    assert result.code == 0, result.err
    assert not Path("sealed.parquet.journal").exists()
    written = pl.read_parquet("sealed.parquet")
    assert written["joules"].to_list() == [0.25, None, None]
    assert [chunk["tokens"] for chunk in written["chunks"][0]] == [3, 1]

    for name in ("sealed.parquet", "unsealed.parquet"):
        part = store.open_path(Path(name))
        assert [one.status for one in part.records] == ["ok", "timeout", "ok"]
        assert part.whole(0).chunks == [Chunk(5, "answer", "Hi", 2), Chunk(9, "answer", None, 1)]
    assert Path("unsealed.parquet.journal").exists()


def test_a_field_that_cannot_be_stored_fails_at_once(tmp_path):
    package = PatchedPackage(tmp_path / "later")
    package.add_to_record("anything: dict[str, Any] = {}")
    result = package.python("-c", "import ttft_tui.recording.parquet")
    assert "A recording cannot store a field of DictType" in result.err
