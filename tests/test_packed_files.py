"""Files that are not plain text: gzipped, Parquet, or only a pointer to the real one."""

import gzip
import io
from pathlib import Path

import polars as pl
import pytest

from ttft_tui import UsageError
from ttft_tui.core import limits
from ttft_tui.core.files import disk
from ttft_tui.core.files.parquet_rows import is_parquet, parquet_rows

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 672837942\n"
PACKED = gzip.compress(str(list(range(500))).encode(), mtime=0)


def saved(data):
    path = Path("file")
    path.write_bytes(data)
    return path


def as_parquet(rows):
    file = io.BytesIO()
    pl.DataFrame(rows).write_parquet(file)
    return file.getvalue()


def test_gzip_is_known_by_its_bytes_and_joined_files_read_whole():
    data = gzip.compress("Café,\r\n".encode("utf-8-sig")) + gzip.compress(b"or tea?")
    assert disk.read_text(saved(data)) == "Café,\nor tea?"


@pytest.mark.parametrize("data", [PACKED[:2], PACKED[:-20], PACKED[:30] + b"\xff" * 9 + PACKED[39:]], ids=range(3))
def test_damaged_gzip_is_refused(data):
    with pytest.raises(UsageError, match="gzip file that is cut short or damaged"):
        disk.read_text(saved(data))


def test_the_limit_holds_for_what_is_unpacked():
    with pytest.raises(UsageError, match="limit of 1 MiB"):
        disk.read_text(saved(gzip.compress(b"a" * (limits.MIB + 1))), limits.MIB)


@pytest.mark.parametrize(("name", "suffix"), [("A.CSV.GZ", ".csv"), ("a.jsonl", ".jsonl"), ("a.gz", ""), (".gz", "")])
def test_the_suffix_under_gz(name, suffix):
    assert disk.format_suffix(Path(name)) == suffix


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_git_lfs_pointer_is_refused_by_name(line_end):
    with pytest.raises(UsageError, match=r"Git LFS pointer.*git lfs pull"):
        disk.read_text(saved(POINTER.replace("\n", line_end).encode()))


def test_a_question_about_a_pointer_is_text():
    assert disk.read_text(saved(f"What is this?\n{POINTER}".encode())).endswith(POINTER)


def test_parquet_rows_lack_the_fields_that_are_null():
    rows = [{"turns": [{"a": 1, "b": None}], "c": None}, {"turns": [{"a": None, "b": "x"}], "c": 2}]
    found = list(parquet_rows(as_parquet(rows), Path("p")))
    assert found == [(1, {"turns": [{"a": 1}]}), (2, {"turns": [{"b": "x"}], "c": 2})]


def test_parquet_is_told_from_text_even_when_cut_short():
    data = as_parquet([{"a": "b"}])[:-10]
    assert is_parquet(data)
    assert not is_parquet(b"PAR1 is a receptor. Explain PAR1")
    with pytest.raises(UsageError, match="Parquet file that is cut short"):
        list(parquet_rows(data, Path("p")))
