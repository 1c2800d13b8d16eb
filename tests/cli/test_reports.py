"""`report` and `compare` in each format, with their checks and periods."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.analysis.runs import KINDS, interleaved, rounds
from tests.helpers import ROOT, STARTED, save
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.units import UNITS
from ttft_tui.output import documents
from ttft_tui.output.reporting import Report

MARKDOWN = MarkdownIt("commonmark").enable("table")
WORKFLOW = ROOT / "docs/examples/latency.yml"


def blocks(markdown):
    """The text of each block, as a reader sees it."""
    found = []
    for token in MARKDOWN.parse(markdown):
        if token.type == "inline":
            found.append("".join(child.content for child in token.children))
        elif token.type == "fence":
            found.append(token.content)
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_opens_with_the_same_answer_and_its_chart(kind):
    report = Report.of(Dataset(KINDS[kind]()))
    text, markdown, told = (documents.render(report, form).decode() for form in ("text", "md", "json"))
    told = json.loads(told)
    answer = told["answer"]["text"]
    _, opening, following, *_ = blocks(markdown)
    assert opening == answer == text.splitlines()[0][2:]
    if kind != "failed":
        assert following.startswith(told["chart"]["title"]) and text.splitlines()[2].startswith(told["chart"]["title"])
        assert told["chart"]["points"]


def test_json_has_figures_in_milliseconds(cli):
    save("run.parquet", interleaved(rounds("heron", 600), rounds("swift", 300)))
    told = json.loads(cli("report", "run.parquet", "--format", "json", "--title", "Ours").out)
    assert (told["title"], told["checks"], told["simulated"]) == ("Ours", [], False)
    assert told["chart"]["points"][0] == {"label": "swift", "typical_ms": 300, "slow_ms": 354}
    assert told["runs"][0]["summary"] == json.loads(cli("export", "run.parquet", "--format", "json").out)


def through_a_gateway():
    direct = rounds("direct", 300)
    save("run.parquet", interleaved(direct, rounds("gateway", 400)), baseline="direct")


def test_a_failed_check_opens_the_report(cli):
    through_a_gateway()
    for name in ("r.md", "r.txt", "r.json"):
        assert cli("report", "run.parquet", "--check", "--max-overhead", "5ms", "-o", name).code == 3
    heading, failed, passed, *_ = blocks(Path("r.md").read_text("utf-8"))
    assert heading == "Check failed: run"
    assert failed.startswith("✗ The overhead check failed. gateway adds") and passed.startswith("✓ The budget check")
    assert Path("r.txt").read_text("utf-8").startswith(failed)
    checks = json.loads(Path("r.json").read_text("utf-8"))["checks"]
    assert [(check["check"], check["passed"]) for check in checks] == [("max_overhead", False), ("budget", True)]


def test_advice_on_flags_is_for_the_terminal_alone(cli):
    through_a_gateway()
    result = cli("report", "run.parquet", "--max-overhead", "100ms", "--format", "md")
    assert "More rounds may settle it." in result.out and "Raise -n" not in result.out
    assert result.err.endswith("Raise -n.\n")


@pytest.mark.parametrize("name", ["```", "# 1", "1. a", "- b", "<b>x</b> [a](http://b) *c*", "天气 | x"])
def test_names_and_titles_stay_text_in_markdown(cli, name):
    save("run.parquet", interleaved(rounds(name, 300), rounds("other", 900)))
    markdown = cli("report", "run.parquet", "--format", "md", "--title", name).out
    heading, answer, chart, *_ = blocks(markdown)
    assert heading == name and name in answer and name in chart and "other" in chart
    assert not re.search("<(a|b|em|ol)[ >]", MARKDOWN.render(markdown))


@pytest.mark.parametrize("name", ["r.csv", "r.PDF", "r.gif"])
def test_a_report_is_not_written_under_the_ending_of_another_kind_of_file(cli, name):
    through_a_gateway()
    cli("report", "run.parquet", "-o", name).refused(2, "A report cannot be")
    assert not Path(name).exists()


def three_weeks():
    """Each takes twice as long as the one before, and the last was three days ago."""
    records = []
    for week, (days_ago, ms) in enumerate([(17, 200), (10, 400), (3, 800)]):
        for one in rounds("swift", ms, first=1 + 30 * week):
            one.started_at += time.time_ns() - STARTED - days_ago * UNITS["d"]
            records.append(one)
    save("weeks.parquet", records)


@pytest.mark.parametrize(
    ("flags", "medians"),
    [
        (["--since", "7d"], [400, 800]),
        (["--since", "2w", "--until", "1w"], [200, 400]),
        (["--since", "3w,1w", "--until", "2w,"], [200, 800]),
        (["--until", "2w"], [200, 560]),
    ],
)
def test_one_period_against_another(cli, flags, medians):
    three_weeks()
    result = cli("compare", "weeks.parquet", "weeks.parquet", *flags, "--check", "--format", "json")
    told = json.loads(result.out)
    assert [run["summary"][0]["ttft_p50_ms"] for run in told["runs"]] == medians
    assert result.code == 3 and [check["passed"] for check in told["checks"]] == [False]


def test_until_narrows_every_table(cli, exported):
    three_weeks()
    assert [row["n"] for row in exported("summary", "weeks.parquet", "--until", "1w")] == [60]
    assert len(exported("requests", "weeks.parquet", "--since", "2w", "--until", "1w")) == 30
    cli("compare", "weeks.parquet", "weeks.parquet", "--since", "1d").refused(2, "Change --since or --until")
    cli("compare", "weeks.parquet", "weeks.parquet", "--since", "1d,2d,3d").refused(2, "or two with a comma")


@pytest.mark.parametrize(("budget", "code", "heading"), [("1ms", 3, "Check failed: Latency"), ("60s", 0, "Latency")])
def test_the_example_workflow_gates_and_writes_its_summary(budget, code, heading):
    _, measure, check = re.findall(r"run: (.+)", WORKFLOW.read_text("utf-8"))
    env = os.environ | {"TARGET": "sim:ttft=5ms,tps=5000", "BUDGET": budget, "GITHUB_STEP_SUMMARY": "summary.md"}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    codes = [subprocess.run(step, shell=True, env=env, capture_output=True).returncode for step in (measure, check)]
    assert codes == [0, code]
    assert Path("summary.md").read_text("utf-8").startswith(f"# {heading}\n")
