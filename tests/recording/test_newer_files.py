"""What a newer version wrote opens as far as it can, and its journal is never lost unasked."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from tests.helpers import ROOT, record, save, write_journal
from ttft_tui.browsing import changing, shelf
from ttft_tui.core.errors import FileError
from ttft_tui.recording import journal, store

SAMPLES = ROOT / "tests/samples"
# Each edit to the sample's journal, and how many of its five requests can then be read.
EDITS = {
    "a field of a record": (b'"request":2,', b'"request":2,"mood":3,', 5),
    "a field of a chunk": (b'"Let me",6]', b'"Let me",6,2]', 5),
    "a field of the run": (b'"format":1,', b'"format":1,"system":"Be brief.",', 5),
    "a setting": (b'"n":20,', b'"n":20,"moods":8,', 5),
    "a field of a target": (b'"label":"b",', b'"label":"b","region":"eu",', 5),
    "a budget's metric": (b'"metric":"ttft"', b'"metric":"last_word"', 5),
    "a key beside the run": (b'{"run":', b'{"messages":[],"run":', 5),
    "a key beside a record": (b'{"record":{"request":2,', b'{"worker":1,"record":{"request":2,', 5),
    "a kind of line": (b'{"record":{"request":2,', b'{"message":{"id":1}}\n{"record":{"request":2,', 5),
    "a status": (b'"status":"error"', b'"status":"refused"', 5),
    "a kind of chunk": (b'"tool","look', b'"audio","look', 4),
    "a type": (b'"request":2,', b'"request":"two",', 4),
    "a line that is not JSON": (b'{"record":{"request":2,', b'\xff{"record":{"request":2,', 4),
}


def newer_journal(folder, edit="a field of a record", name="run"):
    old, new, _ = EDITS[edit]
    data = (SAMPLES / "format-1.jsonl").read_bytes()
    assert data.count(old) == 1
    folder.mkdir(exist_ok=True)
    path = folder / f"{name}.parquet.journal"
    path.write_bytes(data.replace(old, new))
    return path


def listed(name):
    return {item.name: item for item in shelf.items()}[name]


@pytest.mark.parametrize("edit", EDITS)
def test_a_journal_with_something_unknown_opens_and_is_kept(edit, home, exported):
    path = newer_journal(home / "library", edit)
    before = path.read_bytes()
    assert len(exported("requests", "run")) == EDITS[edit][2]
    assert listed("run").notes == ["simulated", "partly read", "site=lab"]
    with pytest.raises(journal.PartlyRead):
        store.seal(path.with_suffix(""))
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


@pytest.mark.parametrize("debris", [b"\0" * 20 + b"\n", b'{"record":{"requ\0\0\0"round":2}}\n', b"\n"])
def test_debris_in_the_middle_of_a_journal_is_sealed_away(debris):
    lines = (SAMPLES / "format-1.jsonl").read_bytes().splitlines(keepends=True)
    Path("run.parquet.journal").write_bytes(b"".join([*lines[:3], debris, *lines[3:]]))
    assert len(store.open_path(Path("run.parquet")).records) == 5
    assert not Path("run.parquet.journal").exists()


def test_a_report_says_that_something_was_not_read(cli):
    newer_journal(Path(), "a type")
    assert "could not be read" in " ".join(cli("report", "run.parquet").out.split())


def test_an_unknown_budget_gives_no_verdict(exported):
    newer_journal(Path(), "a budget's metric")
    assert {row["verdict"] for row in exported("summary", "run.parquet")} == {None}


def test_an_unknown_status_is_a_failure(exported):
    newer_journal(Path(), "a status")
    assert [row["failed"] for row in exported("summary", "run.parquet") if row["target"] == "b"] == [2]


def test_it_can_be_renamed_and_deleted(home):
    newer_journal(home / "library")
    changing.rename(listed("run"), "kept")
    assert [path.name for path in (home / "library").iterdir()] == ["kept.parquet.journal"]
    changing.delete(listed("kept"))
    assert list((home / "library").iterdir()) == []


def test_a_watch_with_such_a_part_opens_and_can_be_deleted(home):
    folder = shutil.copytree(SAMPLES / "watch-1", home / "library/watch")
    path = newer_journal(folder, name="part-000003")
    item = listed("watch")
    assert (item.requests, "partly read" in item.notes, path.exists()) == (67, True, True)
    changing.delete(item)
    assert not folder.exists()


def test_only_a_live_run_cannot_be_deleted(home):
    path = newer_journal(home / "library")
    with path.open("rb") as held:
        assert journal.try_lock(held)
        with pytest.raises(FileError, match="still being recorded"):
            changing.delete(listed("run"))
    assert path.exists()


def test_a_note_does_not_guard_a_recording(home):
    path = save(home / "library/run.parquet", [record()]).path
    item = listed("run")
    item.notes.append("recording")
    changing.delete(item)
    assert not path.exists()


@pytest.mark.parametrize("command", [("import", "log.csv"), ("sim:ttft=1ms", "-n", 1, "--max-tokens", 2)])
def test_only_force_replaces_it(command, cli, exported):
    Path("log.csv").write_text("ttft_ms\n5")
    path = newer_journal(Path())
    before = path.read_bytes()
    cli(*command, "-o", "run.parquet").refused(1, "already exists", "--force")
    assert path.read_bytes() == before
    assert cli(*command, "-o", "run.parquet", "--force").code == 0
    assert not path.exists()
    assert {row["target"] for row in exported("requests", "run.parquet")}.isdisjoint({"a", "b"})


def test_a_journal_that_is_kept_leaves_the_recording_beside_it_alone():
    recording = save("run.parquet", [record()]).path
    before = recording.read_bytes()
    newer_journal(Path())
    assert len(store.open_path(recording).records) == 5
    assert recording.read_bytes() == before


def rewritten(change, **info):
    """The sample as another version might have written it."""
    stored = json.loads(pl.read_parquet_metadata(SAMPLES / "format-1.parquet")["ttft_tui"])
    frame = change(pl.read_parquet(SAMPLES / "format-1.parquet"))
    frame.write_parquet("other.parquet", metadata={"ttft_tui": json.dumps(stored | info)})
    return Path("other.parquet")


def with_chunks(*fields):
    return lambda frame: frame.with_columns(pl.col("chunks").list.eval(pl.struct(*fields)))


def every_request(path):
    part = store.open_path(path)
    return [part.whole(index) for index in range(len(part.records))]


def test_columns_and_their_fields_are_read_by_name():
    field = pl.element().struct.field
    reorder_chunks = with_chunks(field("chars").alias("request"), *map(field, ["chars", "text", "kind", "at_ns"]))

    def change(frame):
        return reorder_chunks(frame).select(pl.lit(1.5).alias("joules"), *reversed(frame.columns))

    assert every_request(rewritten(change, system="Be brief.")) == every_request(SAMPLES / "format-1.parquet")


def test_a_file_with_an_unknown_status_and_budget_opens(exported):
    def refuse(frame):
        return frame.with_columns(status=pl.lit("refused"))

    path = rewritten(refuse, settings={"budget": {"name": "speech", "metric": "last_word", "limit_ns": 5}})
    assert {one.status for one in every_request(path)} == {"error"}
    assert {(row["budget"], row["verdict"]) for row in exported("summary", path)} == {("speech", None)}


@pytest.mark.parametrize("at_ns", [[], [pl.element().struct.field("at_ns").cast(pl.String)]])
def test_chunks_without_a_usable_time_are_damage(at_ns, cli):
    path = rewritten(with_chunks(*at_ns, pl.element().struct.field("kind", "text", "chars")))
    cli("export", path).refused(1, "its columns are not a recording's")


def test_what_this_version_writes_is_read_whole():
    write_journal(Path("run.parquet.journal"), [record(cost_usd=1e-7, error="é\0\n")], rate=2.0)
    assert store.open_path(Path("run.parquet")).records[0].error == "é\0\n"
    assert not Path("run.parquet.journal").exists()
