"""The first release beside this one: what it documented still works, and what it stored opens whole."""

import csv
import io
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.common import family
from benchmarks.peers import first_release
from tests.helpers import ROOT, until
from tests.test_docs import BRIEFLY, blocks, world  # noqa: F401
from ttft_tui.cli.commands import MODULES
from ttft_tui.config import themes

pytestmark = pytest.mark.release
TABLES = ("summary", "requests", "chunks")
QUICK = "a=sim:ttft=5ms,p90=20ms,think=10ms,tps=5000", "b=sim:ttft=9ms,tps=5000,fail=0.2"
# Their rules were corrected, for waits that come in spells and for runs that were cut short.
CORRECTED = ("ttft_p95_low_ms", "ttft_p95_high_ms", "verdict")


class Version:
    def __init__(self, source):
        self.source = source
        self.command = [sys.executable, "-P", "-m", "ttft_tui"]

    def start(self, *arguments):
        env = os.environ | {"PYTHONPATH": str(self.source)}
        ends = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*self.command, *map(str, arguments)]
        return subprocess.Popen(command, env=env, text=True, start_new_session=True, **ends)

    def __call__(self, *arguments):
        process = self.start(*arguments)
        out, err = process.communicate()
        assert "Traceback" not in err, err
        return process.returncode, out

    def columns(self, table):
        _, out = self("export", "last", "--table", table)
        return next(csv.reader(io.StringIO(out)), [])

    def rows(self, recording, table):
        code, out = self("export", recording, "--table", table, "--format", "json")
        assert code == 0
        return json.loads(out)


NOW = Version(ROOT)


@pytest.fixture
def then():
    return Version(first_release())


def outcomes(version, page, url):
    """Each command's exit code, and the columns of what it recorded."""
    for line in "".join(blocks(page, "sh")).splitlines():
        _, *arguments = shlex.split(re.sub(r"@https?://\S+", f"@{url}", line), comments=True)
        command = arguments[0] if arguments[0] in MODULES else "run"
        code, _ = version(*arguments, *BRIEFLY.get(command, []))
        records = command in ("run", "audit", "demo", "import", "watch")
        yield line, code, version.columns("summary") if records else []


def test_the_two_are_different_programs(then):
    assert then("tap", "--help")[1] != NOW("tap", "--help")[1]


def test_its_documented_commands_give_the_same_exit_codes_and_columns(then, world, home, tmp_path_factory):  # noqa: F811
    pristine = tmp_path_factory.mktemp("pristine")
    shutil.copytree(home.parent, pristine, dirs_exist_ok=True)
    pages = [then.source / "README.md", *sorted((then.source / "docs").glob("*.md"))]

    def from_the_start(version):
        for made in [*home.iterdir(), *Path.cwd().iterdir()]:
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        shutil.copytree(pristine, home.parent, dirs_exist_ok=True)
        return [outcome for page in pages for outcome in outcomes(version, page, world)]

    old, new = from_the_start(then), from_the_start(NOW)
    assert len(old) > 40
    changed = [
        (line, old_code, code)
        for (line, old_code, old_columns), (_, code, columns) in zip(old, new, strict=True)
        if (code, columns[: len(old_columns)]) != (old_code, old_columns)
    ]
    assert changed == []


def assert_opens_whole(then, recording):
    for table in TABLES:
        old_rows = then.rows(recording, table)
        kept = [name for name in old_rows[0] if name not in CORRECTED]
        rows = NOW.rows(recording, table)
        assert list(rows[0])[: len(old_rows[0])] == list(old_rows[0])
        assert [[row[name] for name in kept] for row in rows] == [[row[name] for name in kept] for row in old_rows]
    assert NOW("report", recording)[0] == 0


@pytest.mark.parametrize("flags", [[], ["--concurrency", "1,4"], ["--lengths", "30,300", "--no-text", "--tag", "k=v"]])
def test_its_recordings_open_whole(then, flags):
    assert then(*QUICK, "-n", 8, *flags, "-o", "run.parquet")[0] == 0
    assert_opens_whole(then, "run.parquet")


def test_the_journal_of_a_killed_run_opens_whole(then):
    run = then.start(*QUICK, "-n", 10_000, "-o", "run.parquet")
    journal = Path("run.parquet.journal")
    until(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 30)
    for pid in reversed(family(run.pid)):
        os.kill(pid, signal.SIGKILL)
    run.communicate()
    assert not Path("run.parquet").exists()
    assert_opens_whole(then, "run.parquet")


def test_its_watch_opens_whole_and_carries_on(then):
    watch = ["watch", *QUICK, "--every", "100ms", "--for", "2s", "--max-tokens", 4]
    then(*watch)
    assert_opens_whole(then, "last")
    probes = len(then.rows("last", "requests"))
    NOW(*watch)
    assert len(NOW.rows("last", "requests")) > probes + 1
    assert len({row["recording"] for row in NOW.rows("last", "summary")}) == 1


def test_the_config_and_themes_of_its_manual_load(then, home):
    (home / "config.toml").write_text(blocks(then.source / "docs/configuration.md", "toml")[0])
    shutil.copytree(then.source / "themes", home / "themes")
    (home / "themes/mine.toml").write_text(blocks(then.source / "docs/themes.md", "toml")[0])
    for theme in (home / "themes").glob("*.toml"):
        assert themes.load(theme.stem).colors.accent
    assert themes.load("mine").colors.accent == "#ff9ecb"
    (old_code, old_plan), (code, plan) = (version("--dry-run") for version in (then, NOW))
    assert (code, re.findall(r"https?://\S+", plan)) == (old_code, re.findall(r"https?://\S+", old_plan))
    assert "http" in plan
