"""The listing, its cache, and searching it from the command line."""

import os
import resource
import subprocess
import sys
import time
from datetime import datetime

import pytest

from tests.browsing.made_up import DAY, past_watch, run
from tests.helpers import STARTED, record, save, write_journal
from ttft_tui import FileError
from ttft_tui.browsing import cache, changing, reading, search, shelf
from ttft_tui.browsing.gist import Depth
from ttft_tui.cli.commands import list_
from ttft_tui.core.units import SECOND
from ttft_tui.recording import journal, names
from ttft_tui.watch.watch_folder import WatchFolder

NOW = round(datetime(2026, 1, 14, 12).timestamp()) * SECOND  # a Wednesday


@pytest.fixture(autouse=True)
def no_samples(monkeypatch):
    monkeypatch.setattr(names, "shipped", dict)


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that are read."""
    seen = []
    read = reading.read
    monkeypatch.setattr(reading, "read", lambda path, depth: seen.append(path.name) or read(path, depth))
    return seen


def listed(depth=Depth.MEASURED):
    return {item.name: item for item in shelf.items(depth)}


def test_a_file_is_read_once_and_again_when_it_changes(opened):
    path = run("a", {"swift": 300})
    run("b", {"swift": 300})
    assert listed()["a"].gists == listed()["a"].gists
    assert sorted(opened) == ["a.parquet", "b.parquet"]
    before = path.stat()
    run("a", {"heron": 300})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (listed()["a"].targets, opened[2:]) == (["heron"], ["a.parquet"])


def test_only_the_new_part_of_a_watch_is_read(opened):
    folder = past_watch(days=2)
    listed()
    write_journal(folder / "part-000003.parquet.journal", [record()], every_ns=SECOND)
    assert (listed()[folder.name].requests, opened[2:]) == (2 * 288 + 1, ["part-000003.parquet"])


def test_a_journal_is_never_cached_and_goes_ahead_of_the_file_that_it_will_replace():
    path = run("a", {"swift": 300})
    listed()
    write_journal(journal.beside(path), [record(target="new")])
    with journal.beside(path).open("rb") as held:
        assert journal.try_lock(held)
        assert (listed()["a"].targets, listed()["a"].live) == (["new"], True)
    assert not listed()["a"].live


@pytest.mark.parametrize(
    "spoil", [lambda data: data[:50], lambda _: b"\xff", lambda data: data.replace(b' 1"', b' 0"')]
)
def test_a_damaged_or_foreign_cache_is_passed_over(spoil, home, opened):
    run("a", {"swift": 300})
    listed()
    (home / cache.FILE).write_bytes(spoil((home / cache.FILE).read_bytes()))
    assert (listed()["a"].requests, len(opened)) == (8, 2)


def test_a_cache_that_cannot_be_written_stops_nothing(home, launch):
    run("mine", {"swift": 300})
    full = launch("list", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
    out, err = full.communicate(timeout=120)
    assert ("mine" in out, err, [path.name for path in home.iterdir()]) == (True, "", ["library"])
    (home / cache.FILE).mkdir()
    assert listed()["mine"].requests == 8


def test_the_cache_is_private_holds_no_text_and_forgets_what_was_deleted(home, race):
    result = race(
        lambda call: call.say("Yes"),
        "-p",
        "Tell me of quokkas",
        "--system",
        "Be a wombat",
        "--header",
        "X-Key: hush-hush-1",
    )
    [item] = listed().values()
    kept = (home / cache.FILE).read_text()
    assert item.gists[0].results and item.name in kept
    assert not any(word in kept for word in ("quokka", "wombat", "hush", "127.0.0.1", result.server.url))
    assert (home / cache.FILE).stat().st_mode & 0o077 == 0
    changing.delete(item)
    assert listed() == {} and item.name not in (home / cache.FILE).read_text()


def test_two_shelves_may_write_the_cache_in_any_order():
    run("a", {"swift": 300})
    slow = shelf.Shelf()
    slow.read(slow.scan()[0], Depth.MEASURED)
    run("a", {"heron": 300})
    listed()
    slow.save()
    assert listed()["a"].targets == ["heron"]


def test_a_file_that_vanishes_or_has_an_odd_name_hides_no_other(home):
    run("a", {"swift": 300}).rename(home / "library" / os.fsdecode(b"\xff[b].parquet"))
    path = run("b", {"swift": 300})
    own = shelf.Shelf()
    items = own.scan()
    path.unlink()
    assert [bool(own.read(item, Depth.OUTLINED).problem) for item in items] == [True, False]
    assert len(listed()) == 1


def test_the_first_rows_do_not_wait_for_polars():
    run("a", {"swift": 300})
    code = "import ttft_tui.ui.screens.library_page, sys; from ttft_tui.browsing.shelf import Shelf\n"
    code += "print(Shelf().scan()[0].name, 'polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "a False\n"


def test_a_listing_removes_leftovers(home):
    run("a", {"swift": 300})
    (home / "library/.parts-abcd1234").mkdir()
    listed()
    assert [path.name for path in (home / "library").iterdir()] == ["a.parquet"]


def test_a_watch_that_started_since_the_listing_cannot_be_deleted():
    folder = past_watch(days=1)
    item = listed()[folder.name]
    running = WatchFolder(folder)
    with pytest.raises(FileError, match="still being recorded"):
        changing.delete(item)
    running.release()


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("", "new mid old"),
        ("HERON", "mid old"),
        ("heron region=eu", "old"),
        ("chat:135m", "new"),
        ("135m", "new"),
        ("load", "mid"),
        ("today", "new"),
        ("last week", "mid"),
        ("heron last week's", "mid"),
        ("2w", "new mid"),
        ("2025-12", "old"),
        ("since:2026-01-07 until:yesterday", "mid"),
        ("2026-13 [b]", ""),
    ],
)
def test_search(words, found):
    run("new", {"small": 300}, NOW - SECOND * 600, fields={"model": "135m"})
    run("mid", {"heron": 300}, NOW - 7 * DAY, concurrency=[4])
    run("old", {"heron": 300}, NOW - 30 * DAY, tags={"region": "eu"})
    matches = search.matching(shelf.items(Depth.OUTLINED), search.parse(words, NOW))
    assert [item.name for item in search.in_order(matches)] == found.split()


def test_a_narrow_list_still_says_what_is_simulated(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    run("2026-05-28-202640-conversation-swift-vs-heron-sim", {"swift": 300})
    assert "simulated" in cli("list").out


def test_a_watch_is_found_by_any_day_that_it_ran():
    past_watch()
    second_day = datetime.fromtimestamp((STARTED - 7 * DAY) / SECOND).date()
    assert len(search.matching(shelf.items(), search.parse(str(second_day), NOW))) == 1


def test_list_filters_and_sorts(cli, home):
    now = time.time_ns()
    run("run-10", {"heron": 300}, now - DAY // 2, n=3)
    run("run-9", {"heron": 300}, now - 3 * DAY, n=9)
    run("other", {"swift": 300}, now - 20 * DAY, n=5)
    save(home / "library/undated.parquet", [record()]).path.write_text("?")

    def rows(*arguments):
        return [line.split()[0] for line in cli("list", *arguments).out.splitlines()[1:]]

    assert rows() == ["run-10", "run-9", "other", "undated"]
    assert rows("heron", "--sort", "name") == ["run-9", "run-10"]
    assert rows("--sort", "requests") == ["run-9", "other", "run-10", "undated"]
    assert rows("--since", "1w", "--until", "2d") == ["run-9"]
    nothing = cli("list", "zebra")
    assert (nothing.code, nothing.out, "Nothing matches among 4" in nothing.err) == (0, "", True)
    cli("list", "--since", "soon").refused(2, "--since", "2026-12-01")
    cli("list", "until:").refused(2, "until", "not a date")
    assert tuple(search.ORDERS) == list_.SORTS
