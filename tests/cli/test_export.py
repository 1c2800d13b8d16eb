import json
import random
import time
from pathlib import Path

import polars as pl
import pytest
from markdown_it import MarkdownIt

import ttft_tui
from tests.helpers import info_for, record, save, timed_out
from ttft_tui.analysis import tables
from ttft_tui.core.units import UNITS
from ttft_tui.recording import parquet

NASTY = "=SUM(A1) | </script> *b* [x](y) `c` \\| &amp; \x1b[31m [/] \u2028 _u_\nnext"


def test_the_summary(cli):
    records = [record(100 * i, round=i) for i in range(1, 11)] + [record(5, round=0, flags=["warmup"])]
    save("run.parquet", [*records, record(None, status="error", round=11)], tags={"site": "lab"})
    (row,) = cli("export", "run.parquet").rows
    expected = {
        "n": "11",
        "failed": "1",
        "censored": "0",
        "ttft_p50_ms": "550",
        "ttft_p95_ms": "955",
        "ttft_p99_ms": "",
    }
    expected |= {"ttft_p95_high_ms": "", "tokens_per_s_p50": "50", "cost_usd": "", "within_budget": "0.909091"}
    assert {name: row[name].removesuffix(".0") for name in expected} == expected
    assert (row["tag_site"], row["budget"], row["verdict"]) == ("lab", "chat", "likely_fail")
    assert cli("export", "run.parquet", "--budget", "batch").rows[0]["verdict"] == ""


@pytest.mark.parametrize("table", ["summary", "requests", "chunks"])
def test_every_format_holds_the_same_table(cli, table):
    save("run.parquet", [record(thoughts=["hm"]), timed_out(round=2), record(target="b")])
    for form in ("csv", "json", "parquet", "md"):
        assert cli("export", "run.parquet", "--table", table, "-o", f"out.{form}").code == 0
    exact = pl.read_parquet("out.parquet")
    numbers = [name for name, kind in exact.schema.items() if kind.is_numeric()]
    for other in (pl.read_csv("out.csv"), pl.DataFrame(json.loads(Path("out.json").read_text()))):
        assert other.columns == exact.columns
        assert other.select(numbers).rows() == exact.select(numbers).rows()
    lines = [line for line in Path("out.md").read_text().splitlines() if line.startswith("|")]
    assert f"| {' | '.join(exact.columns)} |" in lines


def test_outside_text_stays_text(cli, exported):
    save("run.parquet", [record(target="=a|b", words=[NASTY])])
    flags = "run.parquet", "--table", "requests", "--text"
    assert exported("requests", "run.parquet")[0]["answer"] == NASTY
    cli("export", *flags, "-o", "out.parquet")
    assert pl.read_parquet("out.parquet")["answer"][0] == NASTY
    (row,) = cli("export", *flags).rows
    assert (row["answer"], row["target"]) == ("'" + NASTY, "'=a|b")

    html = MarkdownIt("commonmark").enable("table").render(cli("export", *flags, "--format", "md").out)
    assert html.count("<td") == len(row)
    assert "=SUM(A1) | &lt;/script&gt; *b* [x](y) `c` \\| &amp;amp; ␛[31m [/] <br> _u_<br>next</td>" in html


def test_markdown_marks_figures_that_rest_on_a_timeout(cli):
    save("run.parquet", [record(round=i) for i in range(90)] + [timed_out(round=i) for i in range(90, 100)])
    assert "| ≥ 240000.0 |" in cli("export", "run.parquet", "--format", "md").out


def test_nothing_is_overwritten_unasked(cli):
    save("run.parquet", [record()])
    Path("out.csv").write_text("mine")
    cli("export", "run.parquet", "-o", "out.csv").refused(1, "--force")
    cli("export", "run.parquet", "-o", "run.parquet", "--force").refused(2, "the recording itself")
    cli("export", "run.parquet", "-o", "nowhere/out.csv").refused(1, "no folder")
    assert Path("out.csv").read_text() == "mine"
    assert cli("export", "run.parquet", "-o", "out.csv", "--force").code == 0
    assert Path("out.csv").read_text().startswith("recording,")


def test_by_and_since_over_many_recordings(cli):
    now = time.time_ns()
    for name, site, days, wait in (("a", "eu", 40, 900), ("b", "eu", 2, 100), ("c", "us", 2, 300), ("d", "eu", 0, 200)):
        save(f"{name}.parquet", [record(wait, started_at=now - days * UNITS["d"])], tags={"site": site})
    everything = "export", "a.parquet", "b.parquet", "c.parquet", "d.parquet"
    by_site = cli(*everything, "--by", "site", "--since", "30d").rows
    assert [(r["recording"], r["tag_site"], r["n"], float(r["ttft_p50_ms"])) for r in by_site] == [
        ("", "eu", "2", 150),
        ("c", "us", "1", 300),
    ]
    assert [row["n"] for row in cli(*everything, "--by", "day").rows] == ["1", "2", "1"]
    assert len(cli(*everything, "--table", "requests", "--since", "1d").rows) == 1
    cli(*everything, "--by", "hours").refused(2, "'hour'")


def test_a_closed_pipe_is_no_traceback(launch):
    save("run.parquet", [record(words=[" word"] * 200, round=i) for i in range(100)])
    process = launch("export", "run.parquet", "--table", "chunks")
    process.stdout.close()
    assert "Traceback" not in process.stderr.read()


def test_a_summary_never_reads_the_chunks(cli):
    noise = random.Random(1)
    path = save("run.parquet", [record(round=n, words=[noise.randbytes(20_000).hex()]) for n in range(1, 21)]).path
    before = [cli(command, path).out for command in ("export", "report")]
    data = path.read_bytes()
    start, end = len(data) // 20, len(data) * 19 // 20  # all within the replies' text
    path.write_bytes(data[:start] + b"\xff" * (end - start) + data[end:])
    assert [cli(command, path).out for command in ("export", "report")] == before
    assert "likely_pass" in before[0]
    cli("export", path, "--table", "chunks").refused(1, "damaged")


@pytest.mark.parametrize("form", ["csv", "json", "parquet", "md"])
def test_a_table_written_in_pieces_is_whole_and_in_order(cli, monkeypatch, form):
    records = [record(round=n, words=[f"w{n}", "!"]) for n in range(1, 12)]
    info = info_for(records)
    random.Random(1).shuffle(records)
    parquet.write(Path("run.parquet"), [info, *records])
    cli("export", "run.parquet", "--table", "chunks", "-o", f"whole.{form}")
    monkeypatch.setattr(tables, "BULKY_ROWS", 3)
    cli("export", "run.parquet", "--table", "chunks", "-o", f"pieces.{form}")
    read = (lambda path: pl.read_parquet(path).rows()) if form == "parquet" else Path.read_text
    assert read(Path(f"pieces.{form}")) == read(Path(f"whole.{form}"))
    assert ttft_tui.load("run.parquet").chunks()["text"].to_list()[::2] == [f"w{n}" for n in range(1, 12)]


def test_a_name_too_long_for_the_disk_gets_its_mend(cli):
    save("run.parquet", [record(100)])
    result = cli("export", "run.parquet", "-o", "x" * 300 + ".csv")
    assert result.code == 1 and "choose a shorter name" in result.err
