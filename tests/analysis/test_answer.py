"""The answer of each kind of run, that it is never surer than its data, and that its figures agree."""

import re

import pytest
from msgspec.structs import replace

from tests.analysis import runs
from tests.analysis.runs import KINDS, SPEECH, interleaved, on_day, rounds
from tests.helpers import STARTED, in_memory, record, save, timed_out
from ttft_tui.analysis import checks
from ttft_tui.analysis.answer import answer, answer_of_comparison
from ttft_tui.analysis.comparison import compare
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import MS, SECOND, parse_duration
from ttft_tui.figures.ordering import as_meant
from ttft_tui.figures.words import show_budget
from ttft_tui.output import bar_cells, overview
from ttft_tui.output.bar_charts import Bars
from ttft_tui.output.reporting import Report
from ttft_tui.recording import library

QUICK = "sim:ttft=5ms,tps=5000"
# For each kind: its name in the answer, its tone, how it starts, and how its chart's title starts.
EXPECTED = {
    "race": ("race", "good", "Choose swift: it is the quickest, at typically 300 ms to", "Wait for the first token"),
    "alone": ("alone", "good", "swift typically takes 300 ms to the first token", "First token over time"),
    "one_request": ("alone", "text", "swift took 300 ms to the first token. One request is too few", "Wait for"),
    "lengths": (
        "lengths",
        "text",
        "Every 1,000 prompt tokens delay the first token by 50 ms for swift and 200 ms for heron.",
        "Typical first token against prompt tokens",
    ),
    "cache": ("cache", "good", "A cached prefix saves swift 600 ms (75%)", "Wait for"),
    "gateway": ("gateway", "warn", "gateway adds 60 ms (20%) to the first token of direct.", "Wait for"),
    "conversation": ("conversation", "good", "Choose elephant", "Wait for the first sentence"),
    "tap": ("tap", "warn", "7 calls took 10.2 s: 3.3 s between calls", "Where the time went"),
    "rerun": ("rerun", "bad", "Against the original, new is typically 400 ms quicker", "Wait for"),
    "levels": (
        "load",
        "good",
        "swift likely keeps the budget of 1 s to the first token with 16 requests at once, and misses it at 30.",
        "Slow first token (19 in 20 are sooner) against requests at once",
    ),
    "capacity": ("capacity", "good", "m serves about 16 requests at once", "Slow first token"),
    "watch": ("watch", "bad", "At the latest probe, heron is slow.", "First token over time"),
    "compare": (
        "compare",
        "bad",
        "From monday to tuesday, by first token, swift is 100% slower (300 ms to 600 ms).",
        "Wait for",
    ),
    "runs": ("runs", "bad", "From the first of 5 runs to the last", "Typical first token in each run"),
    "labels": ("models", "good", "swift likely keeps the budget of 1 s to the first token in all 12 cases", "Wait for"),
    "failed": ("nothing", "bad", "Every request to swift failed", None),
}


def answer_of(*series, **settings):
    return answer(Dataset([in_memory(interleaved(*series), **settings)]))


def durations_in(text):
    return [parse_duration(found, "test") for found in re.findall(r"[\d.]+ m?s\b", text)]


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_run_has_its_own_answer_and_chart(name):
    kind, tone, start, title = EXPECTED[name]
    report = Report.of(Dataset(KINDS[name]()))
    given = report.answer
    assert (given.kind, given.tone, given.text[: len(start)]) == (kind, tone, start)
    assert report.picture.title.startswith(title) if title else report.picture is None
    assert all(chart is not report.picture for chart in report.other_charts)

    assert len(re.findall(r"\.(?: |$)", given.text)) in (1, 2), given.text
    assert not re.search(r"p50|p95|median|interval|--\w| -n\b", given.text), given.text
    assert not [one.text for one in report.other_findings if one.text.rstrip(".") in given.text]


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("by", [["model"], ["day"], ["turn"]])
@pytest.mark.parametrize("budget", [SPEECH, Budget("batch", "total")], ids=["speech", "batch"])
def test_any_run_has_an_answer_however_it_is_grouped_or_judged(name, by, budget):
    text = Report.of(Dataset(KINDS[name](), by=by, budget=budget)).answer.text
    assert text.endswith(".") and "None" not in text.removeprefix("None can") and "–" not in text


def test_a_tie_is_too_close_to_call():
    given = answer_of(rounds("a", 300), rounds("b", 305))
    assert given.headline == "It is too close to call: a and b typically take 300 ms and 305 ms to the first token."
    assert (given.detail, given.tone) == ("Both likely keep the 1 s budget.", "text")


def test_so_is_a_wide_lead_over_too_few_rounds():
    given = answer_of(rounds("a", 100, n=3), rounds("b", 700, n=3))
    assert given.headline.startswith("It is too close to call after 3 rounds: so far a and b take 100 ms and 700 ms")


def test_a_new_budget_chooses_another_model():
    """One starts soonest but is slow to finish a sentence."""
    words = ["Well", " yes.", " It", " is."]
    eager = rounds("eager", 100, words=words, gap_ms=700)
    steady = rounds("steady", 400, words=words, gap_ms=20)
    parts = [in_memory(interleaved(eager, steady))]
    assert answer(Dataset(parts)).headline.startswith("Choose eager")
    for_speech = answer(Dataset(parts, budget=SPEECH))
    assert for_speech.headline.startswith("Choose steady") and "first sentence" in for_speech.headline
    assert "eager misses it in 30 of 30 requests" in for_speech.detail


def test_the_quickest_is_not_advised_if_it_misses_the_budget():
    given = answer_of(rounds("a", 1500), rounds("b", 3000))
    assert given.headline.startswith("a is the quickest") and given.detail == "Both miss the 1 s budget."
    assert given.tone == "bad"


def test_a_quick_model_with_a_slow_tail_is_ruled_out_by_name():
    erratic = [record(100 if number % 3 else 5000, target="erratic", round=number) for number in range(1, 31)]
    given = answer_of(erratic, rounds("steady", 400))
    assert given.headline.startswith("Choose steady") and "erratic (over budget) is ruled out" in given.headline


def test_with_no_sure_lead_the_one_that_keeps_the_budget_looks_safer():
    one_slow_spell = [*rounds("erratic", 100, n=20), *rounds("erratic", 5000, n=10, first=21)]
    given = answer_of(one_slow_spell, rounds("steady", 400))
    assert given.headline.startswith("steady looks the safer choice: neither erratic nor steady is surely the quicker")


def test_a_quick_model_whose_replies_are_unusable_does_not_win():
    given = answer_of(rounds("broken", 100, unusable="it did not call 'search'"), rounds("sound", 400))
    assert given.headline.startswith("Choose sound") and "broken (30 of 30 requests unusable)" in given.headline


def test_a_few_typed_prompts_do_not_change_the_answer():
    typed = [rounds(name, 500, n=2, first=31, prompt_label="typed") for name in "ab"]
    report = Report.of(Dataset([in_memory(interleaved(rounds("a", 300), rounds("b", 600), *typed))]))
    assert report.answer.headline.startswith("Choose a: it is the quickest")
    assert "quickest" not in [one.kind for one in report.other_findings]


def test_a_target_that_wins_every_case_is_named():
    cases = {"short": 1, "long": 31}
    series = [
        rounds(name, ms, first=first, prompt_label=case)
        for case, first in cases.items()
        for name, ms in (("a", 300), ("b", 600))
    ]
    assert answer_of(*series).headline == "a is the quickest to the first token in both cases."


def test_timeouts_are_no_figure():
    given = answer_of([*rounds("a", 300, n=20), *(timed_out(round=21 + place) for place in range(5))])
    assert "its slowest requests time out, but 5 of 25 failed" in given.headline and given.tone == "bad"


def test_simulated_data_is_said_once():
    report = Report.of(Dataset([in_memory(rounds("a", 300, n=100, flags=["simulated"]))]))
    assert report.answer.text.endswith("(simulated data).")
    assert not [one for one in report.other_findings if "simulated" in one.text]
    partly = answer_of(rounds("real", 300), rounds("fake", 600, flags=["simulated"]))
    assert partly.text.endswith("(fake is simulated).")


def test_a_run_that_was_cut_short_is_no_good_news(cli):
    cli(QUICK, "-n", 3, "-o", "run.parquet")
    (part,) = library.open_all(["run.parquet"])
    part.records = part.records[:-1]
    part.info = replace(part.info, ended="interrupted")
    given = answer(Dataset([part]))
    assert given.doubts[0] == "the run was cut short" and given.tone == "warn" and "keeps" not in given.text


def test_a_load_that_was_not_held_gives_no_limit():
    (part,) = runs.levels()
    for one in part.records:
        one.slot = min(one.slot, 3)
    given = answer(Dataset([part]))
    assert given.text.endswith("with 4 requests at once, and cannot be judged at 16 (the load was not held).")
    assert given.tone == "warn"


def test_several_hops_share_a_sentence_and_the_rest_stay_findings():
    report = Report.of(Dataset(runs.gateway([("a", 3), ("b", 60), ("c", 90), ("d", 120)])))
    assert report.answer.headline == (
        "On top of the first token of direct, b adds 60 ms (20%), c adds 90 ms (30%) and d adds 120 ms (40%), "
        "with 1 more among the findings."
    )
    assert [one.text[:6] for one in report.other_findings if one.kind == "hop"] == ["a adds"]


def test_one_length_study_says_where_the_budget_breaks():
    assert "the budget breaks at about" in answer(Dataset(runs.lengths([("heron", 200)]))).headline


def test_a_watch_whose_alert_has_ended_says_so():
    given = answer(Dataset(runs.watch(until=STARTED + 2500 * SECOND)))
    assert (given.headline, given.tone) == ("No alert is open, after 1 alert in 50 min: heron was slow.", "warn")


def test_runs_with_nothing_in_common_are_described_and_not_ranked():
    first = on_day(0, "x", interleaved(rounds("a", 300), rounds("b", 400)))
    second = on_day(1, "y", interleaved(rounds("c", 500), rounds("d", 600)))
    given = answer(Dataset([first, second]))
    assert given.headline == "The typical first token runs from 300 ms for a (x) to 600 ms for d (y)."
    assert given.doubts == ("they were measured in separate runs",)


def test_outside_names_cannot_steer_a_terminal():
    assert "\x1b" not in answer_of(rounds("a\x1b[31m\nb", 300)).text


def test_bars_share_a_scale_and_a_stall_does_not_flatten_them():
    stalled = [*rounds("c", 400, n=20), *rounds("c", 90_000, n=10, first=21)]
    bars = Report.of(Dataset([in_memory(interleaved(rounds("a", 200), rounds("b", 800), stalled))])).picture
    assert isinstance(bars, Bars)
    _, a, c, b = ("".join(text for text, _ in line) for line in bar_cells.draw(bars, width=140, height=4))
    assert b.count(bar_cells.SOLID) == pytest.approx(4 * a.count(bar_cells.SOLID), abs=4)
    assert bar_cells.BEYOND in c and bar_cells.BEYOND not in b


def test_a_report_opens_with_the_answer_then_its_chart_findings_table_and_what_was_run(cli):
    save("race.parquet", runs.race()[0].records)
    out = cli("report", "race.parquet").out
    marks = ["✓ Choose swift", "Wait for the first token", "albatross is slow to start", "verdict", "90 requests,"]
    places = [out.index(mark) for mark in marks]
    assert places[0] == 0 and places == sorted(places)
    assert "swift is quickest" not in out and "Against the budget" not in out


def test_so_does_the_summary_after_a_run_but_with_no_chart(cli):
    first, *rest = cli(f"a={QUICK}", "-n", 2).out.splitlines()
    assert "a typically takes" in first and first.endswith("(simulated data).")
    assert bar_cells.SOLID not in "".join(rest)


def test_a_budget_always_names_its_figure():
    assert show_budget(Budget("800ms", "ttft", 800 * MS)) == "first token p95 ≤ 800 ms"
    assert show_budget(Budget("voice", "first_answer", 800 * MS)) == "voice: answer p95 ≤ 800 ms"
    assert show_budget(Budget("whole", "total", SECOND)) == "whole: total time p95 ≤ 1 s"


@pytest.mark.parametrize(
    ("metric", "title"),
    [("ttft", "p95"), ("first_answer", "answer p95"), ("first_sentence", "sentence p95"), ("total", "total p50")],
)
def test_the_bold_column_is_the_budgets_figure(metric, title):
    data = Dataset(runs.race(), budget=Budget("mine", metric, SECOND))
    assert [column.title for column in overview.columns(data) if column.role == "lead"] == ["target", title]


def test_compare_says_first_that_only_the_system_prompt_differs(cli):
    for name, system in (("short", "Be brief."), ("long", "Be thorough. " * 40)):
        cli(f"a={QUICK}", "-n", 2, "--system", system, "-o", f"{name}.parquet")
    first_line = cli("compare", "short.parquet", "long.parquet").out.splitlines()[0]
    assert "The runs sent different requests: the system prompt changed (9 characters → 5" in first_line


def test_what_was_changed_leads_a_comparisons_findings():
    before = Dataset([in_memory(rounds("a", 300), max_tokens=100)])
    after = Dataset([in_memory(rounds("a", 600), max_tokens=200)])
    comparison = compare(before, after)
    assert comparison.findings[0].kind == "settings"
    assert answer_of_comparison(before, after, comparison).detail == "The runs differ in max_tokens: 100 → 200."


def test_compare_matches_the_cases_of_one_target_a_side_under_other_labels():
    before, after = (Dataset(runs.lengths([target])) for target in (("old", 50), ("new", 200)))
    comparison = compare(before, after)
    assert [one.kind for one in comparison.judged] == ["slower"] * 4
    assert not [one for one in comparison.findings if one.kind == "unmatched"]


def test_the_size_of_a_change_is_that_of_the_medians_beside_it():
    """The slow half has grown far more than the middle."""
    before = [record(ms, round=number) for number, ms in enumerate([60, 70, 74, 76, 80] * 20, 1)]
    after = [record(ms, round=number) for number, ms in enumerate([120, 130, 134, 300, 400] * 20, 1)]
    (slower, *_) = compare(Dataset([in_memory(before)]), Dataset([in_memory(after)])).judged
    assert slower.text == "a: first token is 81% slower." and "74 ms to 134 ms" in slower.evidence


@pytest.mark.parametrize("kind", ["quickest", "cache"])
def test_so_is_a_lead_or_a_saving(kind):
    slow_fields, quick_fields = ({"target": "b"}, {}) if kind == "quickest" else ({}, {"cache": "prefix"})
    quick = [record(ms, round=number, **quick_fields) for number, ms in enumerate([60, 70, 74, 76, 80] * 20, 1)]
    slow = [record(ms, round=number, **slow_fields) for number, ms in enumerate([120, 130, 134, 300, 400] * 20, 1)]
    (finding,) = [one for one in findings(Dataset([in_memory(interleaved(quick, slow))])) if one.kind == kind]
    assert durations_in(finding.text) == [60 * MS] and durations_in(finding.evidence)[:2] == [74 * MS, 134 * MS]


@pytest.mark.parametrize("prefills_ms", [(None, 1300), (1200, 1400), (100, 900)])
def test_the_parts_of_two_requests_add_up(prefills_ms):
    records = [
        record(ms, round=number, connect_ns=2 * MS, server_prefill_ns=prefill_ms and prefill_ms * MS)
        for number, ms, prefill_ms in zip((1, 2), (256, 1400), prefills_ms, strict=True)
    ]
    (finding,) = [one for one in findings(Dataset([in_memory(records)])) if one.kind == "breakdown"]
    whole, *parts = durations_in(finding.text)
    assert sum(parts) == whole


def test_a_p95_just_inside_the_limit_that_likely_fails_says_why():
    waits = [1000, 1100, 1200, 1300, 1400, 1500, 1970, 2010]
    records = [record(ms, round=number) for number, ms in enumerate(waits, 1)]
    report = Report.of(Dataset([in_memory(records, budget=Budget("support", "ttft", 2 * SECOND))]))
    assert report.answer.detail == "It likely misses the 2 s budget in 1 of 8 requests, where 1 in 20 is allowed."
    assert [column.cells for column in report.sides[0].columns if column.title == "p95"] == [["1.996 s"]]


@pytest.mark.parametrize("ms", [300, 3000])
def test_one_request_earns_no_verdict_and_fails_no_check(ms):
    data = Dataset([in_memory([record(ms)])])
    assert data.groups[0].verdict is None
    assert [outcome.passed for outcome in checks.budget(data)] == [True]


def test_twelve_labels_are_in_natural_order_and_the_answer_is_by_model():
    report = Report.of(Dataset(runs.labels()))
    assert list(dict.fromkeys(group.target for group in report.data.groups)) == [f"turn{n}" for n in range(1, 13)]
    assert report.data.groups[0].name == "turn1 (albatross)"
    assert [bar.label for bar in report.picture.rows] == ["swift", "heron", "albatross"]


def test_so_are_twelve_labels_of_prompts():
    series = [
        rounds(name, 200 + growth * turn, n=20, first=20 * turn, prompt_label=f"turn{turn}")
        for turn in range(1, 13)
        for name, growth in (("heron", 100), ("swift", 20), ("albatross", 1500))
    ]
    report = Report.of(Dataset([in_memory(interleaved(*series))]))
    assert [group.key["prompt_label"] for group in report.data.groups[:12]] == [f"turn{n}" for n in range(1, 13)]
    assert report.answer.headline.startswith("swift likely keeps the budget of 1 s to the first token in all 12 cases")
    assert [bar.label for bar in report.picture.rows] == ["swift", "heron", "albatross"]


def test_so_are_twelve_recordings_or_tags():
    parts = [on_day(0, f"turn{n}", rounds("a", 300, n=2), tags={"at": f"t{n}"}) for n in sorted(range(1, 13), key=str)]
    assert [group.key["recording"] for group in Dataset(parts).groups] == [f"turn{n}" for n in range(1, 13)]
    assert [group.key["tag_at"] for group in Dataset(parts, by=["at"]).groups] == [f"t{n}" for n in range(1, 13)]


def test_an_order_that_the_user_chose_is_kept():
    assert as_meant(["turn10", "turn2", "turn1"]) == ["turn10", "turn2", "turn1"]
