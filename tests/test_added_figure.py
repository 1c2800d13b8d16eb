"""A figure takes a field of `Record` and a row of the catalog. These tests add two to a copy of the package."""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import ROOT, PatchedPackage
from ttft_tui.core.record import Record
from ttft_tui.figures.catalog import FIGURES, WAITS

ROWS = """
def _second_chunk(request: Finished) -> int | None:
    return request.chunks[1].at_ns if len(request.chunks) > 1 else None


def _chunk_size(request: Finished) -> float:
    return sum(chunk.chars for chunk in request.chunks) / len(request.chunks)


SIZE = Unit(show="{:.1f}".format, decimals=2, stored_as_float=True)
LATER_FIGURES += (
    Definition("second_chunk", "second_chunk_ns", DURATION, "second chunk", _second_chunk, use="wait"),
    Definition("chunk_size", "chunk_size", SIZE, "chunk size", _chunk_size, use="summary", only_if_ok=True),
)
"""
BUDGET = '[budgets.brisk]\nwithin = "1ms"\nmetric = "{}"\n'
SCREENS = """
from pathlib import Path
from ttft_tui.recording import store
from ttft_tui.ui.widgets import request_detail

print(request_detail._facts(store.open_path(Path("run.parquet")).records[-1]))
"""


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    package = PatchedPackage(tmp_path_factory.mktemp("later"))
    package.add_to_record("second_chunk_ns: int | None = None")
    package.add_to_record("chunk_size: float | None = None")
    package.insert("figures/catalog.py", ROWS, before="\nFIGURES = ")
    return package


def table(package, name, recording):
    result = package.cli("export", recording, "--table", name, "--format", "json")
    assert result.code == 0, result.err
    return json.loads(result.out)


def test_a_new_figure_is_measured_stored_summarised_judged_and_shown(later, home, exported):
    (home / "config.toml").write_text(BUDGET.format("second_chunk"))
    run = later.cli(
        "sim:ttft=20ms", "-n", 3, "--warmup", 0, "--max-tokens", 4, "--budget", "brisk", "-o", "run.parquet"
    )
    assert run.code == 0, run.err
    (home / "config.toml").unlink()

    requests = table(later, "requests", "run.parquet")
    first_chunks = [row for row in exported("chunks", "run.parquet") if row["request"] == requests[0]["request"]]
    assert requests[0]["second_chunk_ms"] == first_chunks[1]["at_ms"]

    [summary] = table(later, "summary", "run.parquet")
    assert summary["second_chunk_p50_ms"] == sorted(row["second_chunk_ms"] for row in requests)[1]
    assert summary["chunk_size_p50"] == sorted(row["chunk_size"] for row in requests)[1]
    assert (summary["within_budget"], summary["verdict"]) == (0, "fail")

    report = later.cli("export", "run.parquet", "--format", "md").out
    assert "second chunk within 1 ms for 19 in 20" in report
    page = later.cli("export", "run.parquet", "--format", "html").out
    assert '"second_chunk"' in page
    facts = later.python("-c", SCREENS).out
    assert "second chunk" in facts and "chunk size" in facts


@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("requests", ["second_chunk_ms", "chunk_size"]),
        ("summary", ["second_chunk_p50_ms", "second_chunk_p95_ms", "chunk_size_p50", "chunk_size_p95"]),
    ],
)
def test_new_columns_follow_the_others(later, cli, name, added):
    path = shutil.copy(ROOT / "tests/samples/format-1.parquet", Path())
    command = ["export", path, "--table", name, "--format", "csv"]
    if name == "requests":
        command.append("--text")
    before = cli(*command).rows
    after = later.cli(*command).rows
    assert list(after[0]) == [*before[0], *added]
    assert [{column: row[column] for column in before[0]} for row in after] == before


@pytest.mark.parametrize(
    ("metric", "mend"), [("tpot", "Did you mean 'total'?"), ("zzz", f"Choose from: {', '.join(sorted(WAITS))}.")]
)
def test_a_budget_takes_only_a_wait(cli, home, metric, mend):
    (home / "config.toml").write_text(BUDGET.format(metric))
    cli("sim", "--dry-run").refused(2, f"budgets.brisk.metric cannot be '{metric}'. {mend}")


def test_every_figure_has_a_field():
    assert {figure.field for figure in FIGURES.values()} <= set(Record.__struct_fields__)
