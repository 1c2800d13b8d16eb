"""The hidden files of a process that was killed while it sealed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import record, write_journal
from ttft_tui.core.files import disk, drafts
from ttft_tui.recording import store

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="there, leftovers go after a day")

KILLED_WHILE_SEALING = """
import os, pathlib
from ttft_tui.recording import parquet, store
parquet.BATCH_CHUNKS = 1
parquet._sink = lambda *_: os.kill(os.getpid(), 9)
store.seal(pathlib.Path("run.parquet"))
"""


def hidden():
    return sorted(path.name for path in Path().glob(".*"))


@pytest.fixture
def dead_pid():
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        return process.pid


def test_the_next_reader_removes_them():
    write_journal(Path("run.parquet.journal"), [record(), record(), record()])
    subprocess.run([sys.executable, "-c", KILLED_WHILE_SEALING])
    assert len(hidden()) == 2
    assert len(store.open_path(Path("run.parquet")).records) == 3
    assert hidden() == []


def test_a_draft_in_use_is_kept_with_its_pieces_however_old():
    Path(".parts-abcd1234").mkdir()
    with disk.replacing(Path("run.parquet"), private=True) as draft:
        os.utime(draft, (0, 0))
        drafts.sweep(Path())
        assert hidden() == [draft.name, ".parts-abcd1234"]


@pytest.mark.parametrize("place", ["", "-00000000"], ids=["an older version", "another machine"])
def test_a_draft_from_elsewhere_goes_only_once_it_has_lain_untouched(place, dead_pid):
    draft = Path(f".{dead_pid}-0123abcd{place}.part")
    draft.touch()
    drafts.sweep(Path())
    assert draft.exists()
    os.utime(draft, (0, 0))
    drafts.sweep(Path())
    assert not draft.exists()


def test_what_only_looks_like_ours_is_kept(dead_pid):
    Path(".parts-of_a_car").mkdir()
    Path(".parts-of_a_car/wheels.txt").touch()
    Path(f".{dead_pid}-download.part").touch()
    drafts.sweep(Path())
    assert len(hidden()) == 2
