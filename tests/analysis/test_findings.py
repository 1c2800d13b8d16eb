"""Each finding speaks when its cause is there, and stays silent when it is not."""

import html
import random
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.analysis.simulated import dataset, found, series, share
from tests.helpers import info_for, record, save, timed_out
from ttft_tui.analysis import checks
from ttft_tui.analysis.comparison import compare
from ttft_tui.analysis.findings import findings
from ttft_tui.core.budget import Budget
from ttft_tui.core.record import Chunk
from ttft_tui.core.units import MS, SECOND
from ttft_tui.output.reporting import Report
from ttft_tui.recording import parquet

ROOMY = Budget("support", "ttft", 3 * SECOND)


def kinds(records, **settings):
    return {finding.kind for finding in findings(dataset(records, **settings))}


def steady(ms, n=20, **fields):
    return [record(ms + i, round=i + 1, **fields) for i in range(n)]


ALIKE = {
    "quickest": lambda c: (series(c, 20) + series(c, 20, target="b") + series(c, 20, target="c"), {}),
    "hop": lambda c: (series(c, 20) + series(c, 20, target="b"), {"baseline": "a"}),
    "cache": lambda c: (series(c, 20) + series(c, 20, cache="prefix"), {}),
    "length": lambda c: ([r for size in (30, 500, 10_000) for r in series(c, 20, length=size, input_tokens=size)], {}),
    "capacity": lambda c: ([r for level in (1, 4, 16) for r in series(c, 20, stalls=0.003, concurrency=level)], {}),
    "stalls": lambda c: (series(c, 100, stalls=0), {}),
}


@pytest.mark.parametrize("kind", ALIKE)
def test_silence_when_the_cause_is_absent(kind):
    never = {"buffered", "slow_stream", "long_thinking", "late", "wrong_length", "no_capacity"}

    def speaks(chance):
        records, settings = ALIKE[kind](chance)
        said = kinds(records, budget=ROOMY, **settings)
        assert not said & never
        return kind in said

    assert share(100, speaks) <= 0.07


def test_a_good_run_has_nothing_to_excuse():
    assert kinds(steady(200, 80)) == {"budget"}


def test_the_three_ways_of_being_slow():
    assert "slow to start" in found(steady(1500), "slow_start")[0].text
    assert "thinks for 2.00 s" in found(steady(200, thoughts=["hm"] * 100), "long_thinking")[0].text
    assert (
        "900 tokens that it does not show"
        in found(steady(9000, reasoning_tokens=900, output_tokens=903), "hidden_thinking")[0].evidence
    )
    assert "waits 1.80 s more" in found(steady(200, words=[" w"] * 10, gap_ms=400), "slow_stream")[0].text


def test_batch_work_gets_no_verdict():
    said = kinds(steady(5000), budget=Budget("batch", "total"))
    assert "batch" in said and not said & {"budget", "slow_start"}


def test_the_slope_the_breaking_point_and_the_parts_of_the_wait():
    sweep = [
        r
        for n in (1000, 4000, 10_000)
        for r in steady(200 + n / 10, length=n, input_tokens=n, connect_ns=40 * MS, began_ns=0)
    ]
    assert (
        "100 ms longer to start for every 1,000 prompt tokens, and the budget breaks at about 7,800"
        in found(sweep, "length")[0].text
    )
    assert (
        "40 ms is the network (measured), 1.00 s is reading the prompt (estimated) and 170 ms is queueing"
        in found(sweep, "breakdown")[0].text
    )
    told = steady(500, server_queue_ns=100 * MS, server_prefill_ns=300 * MS)
    assert "300 ms is reading the prompt (reported), 100 ms is the queue (reported)" in found(told, "breakdown")[0].text


def test_a_server_that_cuts_the_prompt():
    (finding,) = found(steady(300, length=10_000, input_tokens=5800), "wrong_length")
    assert finding.text == "a reported 5,800 prompt tokens where 10,000 were asked."


def test_blocks_where_the_baseline_trickles():
    records = steady(200) + steady(200, target="via", gap_ms=400)
    assert "delivers in blocks where a trickles" in found(records, "buffered", baseline="a")[0].text
    assert not found(records, "buffered")


@pytest.mark.parametrize(
    ("other_ms", "words"), [(900, "the others were normal"), (9000, "other targets were slow too")]
)
def test_a_stall_and_its_fallback(other_ms, words):
    records = [
        *steady(1000, 39),
        timed_out(187, round=40),
        *steady(900, 39, target="b"),
        record(other_ms, target="b", round=40),
    ]
    stall = found(records, "stalls")[0]
    assert (
        "a stalled once in 40 requests, for ≥ 187 s" in stall.text and words in stall.evidence and "%" not in stall.text
    )
    worst = f"{4 + other_ms / 1000:.{2 if other_ms < 6000 else 1}f} s"
    (asked,) = found(records, "fallback", fallback=("b", 4 * SECOND))
    assert (
        asked.text
        == f"Giving up on a after 4 s and asking b cuts the worst wait from ≥ 187 s to {worst} and resends 2.5%."
    )


def test_each_reason_not_to_quote():
    records = [
        record(flags=["simulated", "client_lag"]),
        record(output_tokens=None, input_tokens=900, cached_tokens=800),
        record(None, status="cancelled"),
        timed_out(),
    ]
    text = found(records, "caveats")[0].text
    assert all(
        words in text
        for words in (
            "simulated",
            "1 request failed",
            "3 requests are too few",
            "cache",
            "cancelled",
            "estimates",
            "fell behind",
        )
    )


def test_findings_read_the_same_everywhere(cli):
    records = series(random.Random(1), 30, stalls=0.1) + series(random.Random(2), 30, median=2000, target="b")
    save("run.parquet", records)
    report = Report.of(dataset(records))
    sentences = [report.answer.headline, report.answer.detail, *(finding.text for finding in report.other_findings)]
    assert len(sentences) > 3
    markdown = re.sub(r"\\(.)", r"\1", cli("export", "run.parquet", "--format", "md").out)
    page = html.unescape(re.sub(r"<[^>]+>", "", cli("export", "run.parquet", "--format", "html").out))
    for out in (markdown, page, cli("report", "run.parquet").out):
        assert [sentence for sentence in sentences if sentence not in out] == []


def test_compare_names_the_change_and_the_settings(cli):
    save("before.parquet", steady(500), max_tokens=100)
    save("after.parquet", steady(800), {"build": "2"}, max_tokens=200)
    result = cli("compare", "before.parquet", "after.parquet", "--check")
    assert (result.code, "a: first token is 59% slower." in result.out) == (3, True)
    assert "max_tokens: 100 → 200; tag build: none → 2" in result.out
    assert cli("compare", "after.parquet", "before.parquet", "--check").code == 0
    save("other.parquet", steady(1, target="x") + steady(1, target="y"))
    cli("compare", "before.parquet", "other.parquet").refused(2, "Nothing matches")


def test_a_target_that_breaks_wins_nothing_and_passes_no_check():
    broken = dataset(steady(500) + steady(100, target="via", status="truncated"), baseline="a")
    assert not all(outcome.passed for outcome in checks.overhead(broken, SECOND))
    assert "quickest" not in kinds(steady(500) + steady(100, target="b", status="truncated"))
    voice = Budget("voice", "first_answer", SECOND)
    mute = steady(100, thoughts=["hm"], words=[], flags=["capped"])
    assert (
        "20/20 requests failed or gave no usable answer"
        in compare(*(dataset(r, budget=voice) for r in (steady(100), mute))).worse[0]
    )


def test_a_short_reply_in_two_blocks_is_buffered_and_a_late_or_pausing_one_is_not():
    def via(times_ms):
        return [
            record(
                round=n, target="via", chunks=[Chunk(ms * MS, "answer", " w", 2) for ms in times_ms], output_tokens=30
            )
            for n in range(1, 21)
        ]

    direct = steady(100, words=[" w"] * 30, gap_ms=5)
    assert found(direct + via([211] * 22 + [250] * 8), "buffered", baseline="a")
    assert not found(direct + steady(100, target="via", words=[" w"] * 4, gap_ms=33), "buffered", baseline="a")
    assert not found(direct + via(range(300, 450, 5)), "buffered", baseline="a")
    assert not found(direct + via([100, *range(190, 335, 5)]), "buffered", baseline="a")


def test_a_simulated_target_among_real_ones_is_named_and_hides_no_caveat(cli):
    records = steady(200) + steady(200, target="b") + steady(200, target="fake", flags=["simulated"])
    info = info_for(records)
    local = [replace(target, url="http://127.0.0.1:1") for target in info.targets]
    parquet.write(Path("run.parquet"), [replace(info, targets=local), *records])
    out = cli("report", "run.parquet").out
    assert out.splitlines()[0].endswith("(fake is simulated).")
    assert "fake (simulated)" in out and "may have competed" in out
    assert "data is simulated" not in out and "partly simulated" in cli("export", "run.parquet", "--format", "html").out


def test_a_miss_that_our_own_cap_caused_is_named():
    mute = steady(100, thoughts=["hm"], words=[], flags=["capped"])
    (finding,) = found(mute, "unanswered", budget=Budget("voice", "first_answer", SECOND))
    assert finding.text == "a ran out of tokens while thinking in 20 of 20 requests, which count as misses."


@pytest.mark.parametrize(
    ("n", "limit", "code", "words"),
    [
        (20, "50ms", 3, "via adds 100 ms, over the limit of 50 ms"),
        (20, "1s", 0, "under 1 s"),
        (3, "1s", 3, "six rounds"),
    ],
)
def test_a_recorded_gateway_is_judged_again_and_the_last_line_is_the_verdict(cli, n, limit, code, words):
    save("run.parquet", steady(200, n) + steady(300, n, target="via"), baseline="a")
    result = cli("report", "run.parquet", "--check", "--max-overhead", limit)
    assert (result.code, words in result.err.splitlines()[-1], "Check passed" in result.err) == (code, True, not code)


def test_a_markdown_report_leads_with_its_findings(cli):
    save("run.parquet", steady(200, target="a|b"))
    cli("report", "run.parquet", "-o", "run.md")
    text = Path("run.md").read_text("utf-8")
    assert text.startswith("# run\n") and text.index("## Findings") < text.index("| a\\|b | 20 | 210 ms |")
