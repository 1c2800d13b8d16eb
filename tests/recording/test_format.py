"""Journals and recordings: what is stored opens whole, and what cannot be opened says why."""

import io
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import ROOT, record, save, timed_out, write_journal
from ttft_tui.recording import journal, parquet, store

SAMPLES = ROOT / "tests/samples"


def some_records():
    answered = [record(100 + i, round=i + 1, words=["你好\n", " 🌍"], thoughts=["hm"] * i) for i in range(4)]
    return [*answered, timed_out()]


@settings(max_examples=60)
@given(st.floats(0, 1), st.sampled_from([b"", b"\0" * 50, b"\0\0\n"]))
def test_a_journal_cut_at_any_byte_gives_its_whole_requests(share, debris):
    records, path = some_records(), Path("cut.parquet")
    path.unlink(missing_ok=True)
    write_journal(journal.beside(path), records)
    data = journal.beside(path).read_bytes()
    data = data[: max(1, int(share * len(data)))]
    whole = max(0, data.count(b"\n") - 1)
    if whole:
        data += debris
    journal.beside(path).write_bytes(data)
    assert store.seal(path) and not journal.beside(path).exists()
    assert path.exists() == bool(whole)
    if whole:
        part = store.open_path(path)
        assert [part.whole(index) for index in range(len(part.records))] == records[:whole]


def test_the_reader_takes_every_cut():
    records = some_records()
    write_journal(path := Path("whole"), records)
    data = path.read_bytes()
    for size in range(len(data) + 1):
        with io.BytesIO(data[:size]) as file:
            assert list(journal.read(file, path))[1:] == records[: max(0, data[:size].count(b"\n") - 1)]


def test_a_long_run_is_written_in_pieces(monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_CHUNKS", 2000)
    records = [record(i, round=i) for i in range(1, 601)]
    part = save("long [1].parquet", records)
    assert [part.whole(index) for index in (0, 300, 599)] == [records[0], records[300], records[599]]
    assert [path.name for path in Path().iterdir()] == ["long [1].parquet"]


def test_plain_polars_reads_a_recording():
    save("run.parquet", some_records())
    frame = pl.read_parquet("run.parquet")
    assert frame["first_token_ns"].to_list() == [100_000_000, 101_000_000, 102_000_000, 103_000_000, None]
    assert frame["chunks"][0][0] == {"at_ns": 100_000_000, "kind": "answer", "text": "你好\n", "chars": 3}
    assert json.loads(pl.read_parquet_metadata("run.parquet")["ttft_tui"])["format"] == 1


@pytest.mark.parametrize(
    ("sample", "name"), [("format-1.parquet", "format-1.parquet"), ("format-1.jsonl", "format-1.parquet.journal")]
)
def test_the_samples_of_format_1_open_whole(exported, sample, name):
    shutil.copy(SAMPLES / sample, name)
    expected = json.loads((SAMPLES / "format-1.json").read_text("utf-8"))
    expected["requests"][4]["answer"] = "look {}"  # the release that wrote these left a tool call out of its export
    for row in expected["summary"][1:3]:
        row["verdict"] = None  # and it gave a single request a verdict
    for table, rows in expected.items():
        found = exported(table, "format-1.parquet")
        assert [{column: row[column] for column in rows[0]} for row in found] == rows


def test_a_file_from_before_a_column_existed_opens(exported):
    metadata = {"ttft_tui": pl.read_parquet_metadata(SAMPLES / "format-1.parquet")["ttft_tui"]}
    pl.read_parquet(SAMPLES / "format-1.parquet").drop("late_ns").write_parquet("old.parquet", metadata=metadata)
    assert [row["late_ms"] for row in exported("requests", "old.parquet")] == [None] * 5


def test_every_stored_column_is_documented():
    text = (ROOT / "docs/recordings.md").read_text("utf-8")
    assert [name for name in parquet.SCHEMA if f"`{name}`" not in text] == []


def test_files_that_cannot_be_opened_say_which_and_hide_no_other(cli, home):
    library = home / "library"
    good = save(library / "good.parquet", some_records()).path
    (library / "cut.parquet").write_bytes(good.read_bytes()[:-40])
    (library / "holed.parquet").write_bytes(b"PAR1" + b"\xff" * 3000 + good.read_bytes()[3004:])
    (library / "text.parquet").write_text("hello")
    pl.DataFrame({"a": [1]}).write_parquet(library / "foreign.parquet")
    pl.DataFrame({"a": [1]}).write_parquet(library / "newer.parquet", metadata={"ttft_tui": '{"format": 2}'})
    pl.DataFrame({"a": [1]}).write_parquet(library / "odd.parquet", metadata={"ttft_tui": '{"format": 1}'})
    (library / "future.parquet.journal").write_text('{"run":{"format":2}}\n{"new":1}\n')
    causes = {
        "cut": "damaged",
        "holed": "damaged",
        "text": "not a Parquet",
        "foreign": "not a ttft-tui",
        "odd": "damaged",
    }
    for name, words in (causes | {"newer": "format 2", "future": "format 2", "absent": "no recording"}).items():
        cli("export", name).refused(1, words)
    listed = cli("list")
    assert listed.code == 0 and all(name in listed.out for name in ("good", "cut", "foreign", "newer", "future"))
    assert (library / "future.parquet.journal").exists()


def test_names_prefixes_and_last(cli, home):
    cli("export", "last").refused(1, "no last recording")
    for name in ("voice-a", "voice-b", "gateway"):
        save(home / f"library/{name}.parquet", some_records())
    assert [cli("export", name).rows[0]["recording"] for name in ("gate", "voice-a")] == ["gateway", "voice-a"]
    cli("export", "voice").refused(2, "voice-a, voice-b")
    cli("export", "~nobody9").refused(1, "no recording")
    cli("export", "gatewya").refused(1, "'gateway'")
