"""What users stored with a released version opens whole. The samples were made by that version."""

import json
import shutil
from pathlib import Path

import msgspec

from tests.helpers import ROOT, until
from ttft_tui.config import load, themes
from ttft_tui.drift import memory

SAMPLES = ROOT / "tests/samples"
WATCHED = "steady=sim:ttft=20ms,tps=2000", "flaky=sim:ttft=20ms,tps=2000,fail=0.6"


def as_read_then(name):
    return json.loads((SAMPLES / name).read_text("utf-8"))


def narrowed(now, then):
    """`now` without the keys that were added after `then`."""
    if isinstance(then, dict):
        return {key: narrowed(now[key], value) for key, value in then.items()}
    return now


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def test_a_config_file_of_format_1_keeps_every_value():
    shutil.copy(SAMPLES / "config-1.toml", "config-1.toml")
    expected = as_read_then("config-1.json")
    assert narrowed(as_json(load.load(Path("config-1.toml")).config), expected) == expected


def test_a_config_file_of_format_1_plans_the_same_run(cli, monkeypatch):
    monkeypatch.setenv("OUR_OTHER_KEY", "not-a-real-key")
    shutil.copy(SAMPLES / "config-1.toml", "config-1.toml")
    result = cli("--config", "config-1.toml", "--dry-run")
    assert result.code == 0
    assert result.out.startswith("652 requests: 40 per target for 8 cases")
    assert "http://127.0.0.1:8001/api/v2/chat/completions" in result.out
    assert '{"user": "ttft", "effort": "low", "top_p": 0.5}' in result.out


def test_a_theme_of_format_1_keeps_every_colour(home):
    (home / "themes").mkdir()
    shutil.copy(SAMPLES / "theme-1.toml", home / "themes")
    expected = as_read_then("theme-1.json")
    assert narrowed(as_json(themes.load("theme-1")), expected) == expected


def test_a_watch_s_folder_of_format_1_opens_whole(cli, exported):
    shutil.copytree(SAMPLES / "watch-1", "watch-1")
    expected = as_read_then("watch-1.json")["summary"]
    found = exported("summary", "watch-1")
    # Six slow probes in a row widen this interval, and that version took them to be independent.
    assert found[0].pop("ttft_p95_low_ms") < expected[0].pop("ttft_p95_low_ms")
    assert [narrowed(now, then) for now, then in zip(found, expected, strict=True)] == expected
    assert [row["request"] for row in exported("requests", "watch-1")] == list(range(1, 63))
    assert "flaky has been failing since" in cli("report", "watch-1").out


def test_a_watch_carries_on_in_a_folder_of_format_1(launch, exported):
    shutil.copytree(SAMPLES / "watch-1", "watch-1")
    watch = launch("watch", *WATCHED, "--every", "100ms", "--max-tokens", 4, "--tag", "site=lab", "-o", "watch-1")
    assert "steady (learning), flaky (failing)" in watch.stdout.readline()
    until(lambda: memory.read(Path("watch-1/state.json")).targets["steady"].detector.learned > 28)
    watch.terminate()
    assert "learned again" not in watch.communicate(timeout=60)[1]
    numbers = [row["request"] for row in exported("requests", "watch-1")]
    assert numbers == list(range(1, len(numbers) + 1))
    assert len(numbers) > 62
