"""A run that was not completed, whose load was not held or that this machine failed is never a pass."""

import asyncio
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.engine import virtual_time
from tests.engine.virtual_time import case, endpoint
from tests.helpers import STARTED, info_for, record, timed_out
from ttft_tui.analysis import checks, tables
from ttft_tui.analysis.comparison import compare
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.core import events
from ttft_tui.core.allotment import Allotment
from ttft_tui.core.budget import Budget
from ttft_tui.core.periods import Period
from ttft_tui.core.plan import Add, Again, Ask
from ttft_tui.core.units import MS, SECOND
from ttft_tui.recording import parquet, store


def part_of(records, name="run", ended="finished", planned=(), live=False, **settings):
    info = replace(info_for(records, **settings), ended=ended, planned=list(planned))
    part = store.Stored(Path(name), info, None, live=live)
    part.records = records
    part.requests.blocks = {}
    return part


def due(requests, targets="a", concurrency=1, **case):
    return Allotment(targets=list(targets), requests=requests, concurrency=concurrency, cache="bust", **case)


def good(count, ms=200, first=1, **fields):
    return [record(ms, round=n, **fields) for n in range(first, first + count)]


def failure(**fields):
    return record(None, status="error", error="Refused.", **fields)


async def quickly(call):
    await call.say(0.2)


def ran(script=quickly, for_s=86400, commands=(), targets="a", cases=None, interactive=False, **settings):
    """A run of the real engine, in virtual time."""
    run = virtual_time.run(script, targets, cases, commands, for_s, interactive, **settings)
    planned = [one for event in run.events if isinstance(event, events.Allotted) for one in event.allotments]
    return Dataset([part_of(run.records, planned=planned, **settings)])


def rows(data, *columns):
    return tables.summary(data).select(columns).rows()


def why_it_fails(data):
    return " ".join(outcome.text for outcome in checks.budget(data) if not outcome.passed)


@pytest.mark.parametrize(
    "load", [{}, {"concurrency": [1, 8]}, {"rate": 5, "concurrency": []}, {"rate": 2, "concurrency": [16]}]
)
def test_a_run_that_went_as_planned_passes(load):
    data = ran(n=60, cases=[case("One?", prompt_label="x"), case("Two?", prompt_label="y")], **load)
    assert set(rows(data, "n", "planned", "verdict", "shortfall")) == {(60, 60, "pass", None)}
    assert not why_it_fails(data)


def test_a_target_that_stopped_is_no_pass_and_the_rest_are_counted():
    async def script(call):
        await (call.say(0.2) if call.number <= 200 else call.refuse(401))

    data = ran(script, n=1000)
    assert data.groups[0].tally.verdict in ("pass", "likely_pass")
    assert rows(data, "n", "planned", "verdict") == [(203, 1000, "inconclusive")]
    told = "The run fell short for a: it stopped after failing, so 797 of 1,000 planned requests were never sent."
    assert findings(data)[0].text == why_it_fails(data) == told
    assert rows(ran(script, n=203), "verdict", "shortfall") == [("inconclusive", "it stopped after failing")]


def test_rounds_skipped_while_resting_are_said_and_the_other_target_passes():
    async def script(call):
        is_limited = call.label == "a" and call.number > 100
        await (call.refuse(429, retry_after="3600") if is_limited else call.say(0.2))

    data = ran(script, targets="ab", n=150)
    assert sorted(rows(data, "target", "verdict")) == [("a", "inconclusive"), ("b", "pass")]
    assert "it skipped 49 rounds while resting" in why_it_fails(data)


def test_a_short_rest_that_is_waited_out_costs_nothing():
    async def script(call):
        await (call.refuse(429, retry_after="2") if call.number == 50 else call.say(0.5))

    assert rows(ran(script, n=300), "verdict") == [("pass",)]
    assert rows(ran(script, n=300, concurrency=[4]), "verdict") == [("pass",)]


def test_streams_that_mostly_rested_were_not_held():
    async def script(call):
        await (call.refuse(429, retry_after="30") if call.number == 50 else call.say(0.2))

    data = ran(script, n=300, concurrency=[4])
    assert rows(data, "n", "verdict") == [(300, "inconclusive")]
    assert "the load of 4 streams was not held, as they spent 67% of their time resting" in why_it_fails(data)


def test_streams_that_queued_to_connect_were_not_held():
    queued = [record(round=n + 1, concurrency=60, slot=n, began_ns=0, start_ns=n * SECOND // 4) for n in range(60)]
    assert "waiting to connect" in why_it_fails(Dataset([part_of(queued, planned=[due(60, concurrency=60)])]))


def test_more_streams_than_requests_were_never_open():
    data = ran(n=60, concurrency=[4, 100])
    assert rows(data, "concurrency", "verdict") == [(4, "pass"), (100, "inconclusive")]
    assert "for a (100 at once): the load of 100 streams was not held, as at most 60 were open" in why_it_fails(data)


def test_late_arrivals_are_no_pass_but_a_sure_fail_stands():
    data = ran(n=60, rate=20, concurrency=[1])
    assert rows(data, "within_budget", "verdict") == [(1.0, "inconclusive")]
    assert "the load was not held, as 59 of 60 requests left late" in why_it_fails(data)
    assert rows(ran(lambda call: call.say(2), n=60, rate=20, concurrency=[1]), "verdict") == [("fail",)]


@pytest.mark.parametrize(
    ("late", "late_ms", "verdict"), [(3, 90, "pass"), (4, 90, "inconclusive"), (1, 1500, "inconclusive")]
)
def test_a_little_jitter_is_not_a_lost_load(late, late_ms, verdict):
    records = [*good(late, late_ns=late_ms * MS), *good(60 - late, first=10, late_ns=0)]
    assert rows(Dataset([part_of(records, planned=[due(60)], rate=5)]), "verdict") == [(verdict,)]


def test_our_own_fault_is_not_the_model_s_and_gives_no_capacity():
    ours = [failure(round=n, concurrency=512, slot=n - 300, flags=["client_fault"]) for n in range(540, 812)]
    answered = [record(round=n, concurrency=512, slot=n - 300) for n in range(300, 540)]
    lower = [record(round=n + 1, concurrency=64, slot=n % 64) for n in range(299)]
    data = Dataset([part_of([*lower, *answered, *ours], planned=[due(299, concurrency=64), due(512, concurrency=512)])])
    assert rows(data, "n", "failed", "verdict") == [(299, 0, "pass"), (240, 0, "inconclusive")]
    said = " ".join(finding.text for finding in findings(data))
    assert "has capacity" not in said and "misses" not in said
    assert "Its limit is not known, as the run fell short at 512." in said
    assert "272 of 512 requests failed through a fault of this machine" in why_it_fails(data)


@pytest.mark.parametrize(
    ("ended", "words"),
    [
        ("interrupted", "the run was interrupted, so 30 of 100 planned requests were never sent"),
        ("max_cost", "the run reached its cost cap, so 30 of 100"),
        ("failed", "the run broke down, so 30 of 100"),
        ("of_a_later_version", "the run ended early, so 30 of 100"),
        (None, "the run crashed, with 70 of 100 planned requests done"),
    ],
)
@pytest.mark.parametrize("planned", [[due(100)], []], ids=["stored", "derived"])
def test_every_early_end_is_named(ended, words, planned):
    data = Dataset([part_of(good(70), ended=ended, planned=planned, n=100)])
    assert rows(data, "planned", "verdict") == [(100, "inconclusive")]
    assert words in why_it_fails(data)
    assert rows(Dataset([part_of(good(100), ended=ended, planned=planned, n=100)]), "verdict") == [("pass",)]


def test_requests_that_were_still_open_may_have_been_the_slow_ones():
    records = [*good(99), record(None, round=100, status="cancelled")]
    data = Dataset([part_of(records, ended="interrupted", planned=[due(100)])])
    assert "the run was interrupted, so 1 open request was cancelled." in why_it_fails(data)


def test_a_run_that_is_still_going_is_not_sure_yet():
    data = Dataset([part_of(good(70), ended=None, live=True, planned=[due(100)])])
    assert rows(data, "verdict") == [("likely_pass",)]
    assert "the run is not over, with 70 of 100 planned requests done" in why_it_fails(data)


@pytest.mark.parametrize("planned", [[due(60), due(60, concurrency=8)], []], ids=["stored", "derived"])
def test_a_case_that_was_never_reached_has_a_row(planned):
    records = good(60, flags=["simulated"])
    data = Dataset([part_of(records, ended="interrupted", planned=planned, n=60, concurrency=[1, 8])])
    assert rows(data, "concurrency", "n", "planned", "verdict") == [(1, 60, 60, "pass"), (8, 0, 60, "inconclusive")]
    assert "a (8 at once)" in why_it_fails(data)
    assert not data.partly_simulated


def test_a_file_without_its_plan_lacks_requests_only_where_it_shows_a_cause():
    def verdict_of_b(last):
        records = [*good(150), *good(100, target="b"), last]
        return rows(Dataset([part_of(records, n=150)]), "planned", "verdict")[1]

    assert verdict_of_b(record(target="b", round=101)) == (101, "pass")
    assert verdict_of_b(failure(target="b", round=101, stopped=True)) == (150, "inconclusive")
    assert verdict_of_b(failure(target="b", round=101, rest_ns=3600 * SECOND)) == (150, "inconclusive")
    assert verdict_of_b(timed_out(target="b", round=101)) == (150, "inconclusive")


def test_what_is_added_in_the_app_is_planned_too():
    typed = Ask(case("Mine?", prompt_label="typed"))
    commands = [(10.5, Add(endpoint("b"))), (20, typed), (100, Again())]
    data = ran(targets="a", commands=commands, interactive=True, for_s=300, n=60)
    assert rows(data, "target", "prompt_label", "n", "planned", "shortfall") == [
        ("a", None, 120, 120, None),
        ("a", "typed", 1, None, None),
        ("b", None, 109, 109, None),
        ("b", "typed", 1, None, None),
    ]


def test_a_target_that_hung_while_the_others_went_on_skipped_rounds():
    async def script(call):
        if call.label == "a" and call.number == 100:
            await asyncio.sleep(1000)
        await call.say(0.2)

    assert "rounds while its requests timed out" in why_it_fails(
        ran(script, targets="ab", n=200, timeout_ns=20 * SECOND)
    )


def test_no_slice_or_pool_hides_a_run_that_fell_short(monkeypatch):
    short = part_of(good(500), "short", ended="interrupted", planned=[due(600)])
    whole = part_of(good(100), "whole", planned=[due(100)])
    pooled = Dataset([short, whole], by=["target"])
    assert rows(pooled, "n", "planned", "verdict") == [(600, 700, "inconclusive")]
    assert "in short the run was interrupted" in why_it_fails(pooled)
    assert rows(Dataset([short], by=["hour"]), "planned", "verdict") == [(None, "inconclusive")] * 2

    assert rows(Dataset([short], Period(STARTED + 4005 * SECOND)), "n", "verdict") == [(100, "inconclusive")]
    assert rows(Dataset([whole], Period(STARTED + 305 * SECOND)), "n", "planned", "verdict") == [(70, None, "pass")]
    assert why_it_fails(Dataset([whole], Period(STARTED + 4999 * SECOND))) == "There is no measured request to judge."


def test_an_import_has_no_plan_and_its_check_needs_the_budget_s_figure():
    part = part_of(good(70, concurrency=64), n=100, concurrency=[64])
    part.info = replace(part.info, environment={"imported_from": "a log"})
    assert rows(Dataset([part]), "planned", "verdict") == [(None, "pass")]
    for one in part.records:
        one.first_token_kind = one.first_answer_ns = None
    voice = Budget("voice", "first_answer", SECOND)
    assert why_it_fails(Dataset([part], budget=voice)) == "a: no request has a time for the first answer."


def test_batch_work_has_no_verdict_but_its_check_fails():
    data = Dataset([part_of(good(70), ended="interrupted", planned=[due(100)])], budget=Budget("batch", "total"))
    assert rows(data, "verdict") == [(None,)]
    assert "interrupted" in why_it_fails(data)


@pytest.mark.parametrize(
    ("lost", "verdict"),
    [
        ([], "pass"),
        ([failure(rest_ns=20 * SECOND), failure(flags=["client_fault"])], "pass"),
        ([failure(rest_ns=3600 * SECOND)], "inconclusive"),
        ([failure(flags=["client_fault"]) for _ in range(20)], "inconclusive"),
    ],
)
def test_a_watch_may_end_at_any_time_and_lose_the_odd_probe(lost, verdict):
    watch = part_of([*good(500), *lost], ended="interrupted", every_ns=10 * SECOND, n=8640)
    assert rows(Dataset([watch]), "planned", "verdict") == [(None, verdict)]


def test_every_report_and_check_says_it(cli):
    def save(name, count, ended):
        records = [*good(count), *good(count, target="b")]
        info = part_of(
            records,
            ended=ended,
            planned=[due(100, "ab"), due(100, "ab", length=500)][: 1 + (count < 100)],
            baseline="a",
        ).info
        parquet.write(Path(name), [info, *records])

    save("whole.parquet", 100, "finished")
    save("short.parquet", 70, "interrupted")
    both_checks = ("--check", "--max-overhead", "20ms")
    assert cli("report", "whole.parquet", *both_checks).code == 0
    told = "The run fell short for a and b: for each, the run was interrupted, so 130 of 200 planned requests"
    result = cli("report", "short.parquet", *both_checks)
    assert (result.code, result.err.count(told)) == (3, 1)
    assert told in result.out and "cannot tell who keeps the budget" in result.out
    assert told in cli("report", "short.parquet", "--max-overhead", "20ms").err
    for form in ("md", "html"):
        page = cli("export", "short.parquet", "--format", form).out
        assert told in page and "inconclusive" in page and "✓ pass" not in page


def test_a_comparison_with_a_run_that_fell_short_fails_its_check():
    whole = Dataset([part_of(good(100), planned=[due(100)])])
    short = Dataset([part_of(good(70), ended="interrupted", planned=[due(100)])])
    assert compare(whole, whole).worse == []
    for pair, which in ((whole, short), "later"), ((short, whole), "earlier"):
        result = compare(*pair)
        assert result.worse == [result.findings[0].text]
        assert result.worse[0].startswith(f"The {which} run fell short for a: the run was interrupted")


@pytest.mark.parametrize(("ended", "stopped", "named"), [("interrupted", False, True), ("finished", True, False)])
def test_a_target_that_stopped_is_not_the_quickest(ended, stopped, named):
    records = [*good(60), failure(round=61, stopped=stopped), *good(61, ms=400, target="b")]
    data = Dataset([part_of(records, ended=ended, planned=[due(100, "ab")])])
    assert ("quickest" in [finding.kind for finding in findings(data)]) == named


def test_an_empty_reply_that_our_cap_cut_is_no_miss():
    empty = [record(None, round=n, status="empty", flags=["capped"]) for n in range(71, 91)]
    data = Dataset([part_of([*good(70), *empty], planned=[due(90)])])
    assert rows(data, "n", "failed", "verdict", "flags") == [(70, 0, "inconclusive", "capped")]


@pytest.mark.parametrize(
    ("longest", "words"),
    [
        ({"ttft_ms": 130, "words": (), "thoughts": ("Hm",)}, "at 3,000 tokens no request had a first answer"),
        ({"ttft_ms": None, "status": "error"}, "at 3,000 tokens no request had a first answer"),
        ({"ttft_ms": 130}, "it keeps the budget at every length tried"),
    ],
)
def test_a_length_that_never_answered_keeps_no_budget(longest, words):
    replies = {1000: {"ttft_ms": 110}, 2000: {"ttft_ms": 120}, 3000: longest}
    records = [
        record(round=n, length=length, input_tokens=length, **reply)
        for n in range(1, 11)
        for length, reply in replies.items()
    ]
    data = Dataset([part_of(records)], budget=Budget("voice", "first_answer", SECOND))
    (said,) = [finding.text for finding in findings(data) if finding.kind == "length"]
    assert words in said


def test_what_was_not_measured_is_not_said_to_be_nought():
    records = [*good(10, cached_tokens=0), *good(10, ms=100, first=11, cache="prefix", cached_tokens=900)]
    for one in records:
        one.input_tokens = one.tpot_ns = None
        one.reader_wait_ns = 5 * SECOND
    evidence = {finding.kind: finding.evidence for finding in findings(Dataset([part_of(records)]))}
    assert evidence["cache"].endswith("The server reported 900 prompt tokens cached.")
    assert evidence["slow_stream"] == "That is typical of 10 replies, for someone who reads 5 tokens a second."
