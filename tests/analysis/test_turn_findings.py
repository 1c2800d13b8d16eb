"""What is planted in a simulated model is found, and nothing is found that was not planted."""

import re
from functools import partial

import polars as pl
import pytest

from benchmarks import conversations
from tests.engine.virtual_models import converse
from tests.helpers import in_memory
from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.analysis.findings.growth import growth_of
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import MS, SECOND
from ttft_tui.output.charts import charts

PLAIN = "ttft=300ms,p90=400ms,tps=1000"
OF_CONVERSATIONS = {
    "growth",
    "breaks_at_turn",
    "history_missed",
    "history_cached",
    "tool_step",
    "unusable",
}
SPEECH = Budget("speech", "first_sentence", SECOND)
CHAT = Budget("chat", "ttft", SECOND)


def dataset(models, budget=CHAT, by=(), n=5, **options):
    records = converse(models, n=n, **options)
    return Dataset([in_memory(records, budget=budget, history="live", n=n)], by=by)


def told(data):
    return {finding.kind: finding for finding in findings(data)}


def first_ms(text):
    number, unit = re.search(r"([\d.]+) (ms|s)\b", text).groups()
    return float(number) * (1000 if unit == "s" else 1)


@pytest.mark.parametrize("names", [("coding",), ("support", "voice", "coding")])
def test_a_prefill_slope_is_recovered(names):
    data = dataset({"a": f"{PLAIN},prefill=400ms"}, names=names)
    per_token = growth_of(data.groups[0]).per_token
    assert per_token.low < 400 * MS / 1000 < per_token.high
    _, of_the_slope = told(data)["growth"].evidence.split("Every 1,000 prompt tokens add")
    assert first_ms(of_the_slope) == pytest.approx(400, rel=0.15)


def test_the_turn_at_which_the_budget_breaks():
    data = dataset({"a": "ttft=300ms,p90=310ms,tps=1000,prefill=220ms"}, names=["coding"])
    waits = tables.turns(data).group_by("turn").agg(pl.col("ttft_ms").median()).sort("turn")
    first_late = next(turn for turn, wait_ms in waits.iter_rows() if wait_ms > 1000)
    assert 3 < first_late < 11
    assert told(data)["breaks_at_turn"].text == f"a breaks the budget from about turn {first_late}."
    roomy = dataset({"a": "ttft=300ms,tps=1000,prefill=220ms"}, Budget("x", "ttft", 5 * SECOND), names=["coding"])
    assert "growth" in told(roomy) and "breaks_at_turn" not in told(roomy)


def test_a_cache_is_seen_and_so_is_what_its_absence_costs():
    found = told(dataset({"a": f"{PLAIN},prefill=400ms,cache=100%", "b": f"{PLAIN},prefill=400ms"}, names=["coding"]))
    assert found["history_cached"].text == "The history was cached for a."
    missed = found["history_missed"]
    lost_tokens = float(re.search(r"about ([\d,]+) tokens", missed.evidence)[1].replace(",", ""))
    assert missed.text.startswith("b read its history afresh")
    assert first_ms(missed.text) == pytest.approx(0.4 * lost_tokens, rel=0.15)
    assert found["growth"].text.startswith("b slows")


def test_a_tools_delay_is_recovered():
    data = dataset({"a": "ttft=200ms,tps=10000"})
    turns = tables.turns(data).filter(conversation=1)
    assert turns["between_ms"].to_list() == [0, 300, 0, 0, 450, 350, 0, 650, 0, 0, 200, 0]
    assert turns["steps"].to_list() == [1, 2, 1, 1, 2, 2, 1, 3, 1, 1, 2, 1]
    finding = told(data)["tool_step"]
    assert (first_ms(finding.text), first_ms(finding.evidence)) == (pytest.approx(527, abs=3), 325)


@pytest.mark.parametrize("seed", range(10))
def test_each_is_silent_without_its_cause(seed):
    found = told(dataset({"a": "ttft=300ms,p90=600ms,tps=1000"}, names=["support"], turns=4 + seed % 3, seed=seed))
    assert OF_CONVERSATIONS.isdisjoint(found)


@pytest.mark.parametrize(
    ("models", "starts", "holds"),
    [
        (
            {"a": PLAIN, "b": "ttft=600ms,p90=700ms,tps=1000"},
            "Choose a: it is quickest by first sentence",
            "ahead of b.",
        ),
        ({"a": PLAIN, "b": PLAIN, "c": "ttft=700ms,tps=1000"}, "It is too close to call between", "by first sentence."),
        ({"a": "ttft=50ms,tps=1000,fumble=50%", "b": PLAIN}, "Choose b, as a (", "turns unusable) is ruled out."),
        ({"a": f"{PLAIN},fumble=60%", "b": f"{PLAIN},fumble=60%"}, "None can be chosen", "are ruled out."),
        ({"a": "ttft=2s,tps=1000", "b": "ttft=3s,tps=1000"}, "Choose a", "though it misses the budget."),
    ],
)
def test_a_race_ends_in_one_sentence(models, starts, holds):
    [choice] = [
        one for one in findings(dataset(models, SPEECH)) if one.kind in ("choice", "no_choice", "tie", "quickest")
    ]
    assert choice.text.startswith(starts) and choice.text.endswith(holds), choice


def test_by_turn_has_a_row_for_each_and_the_findings_still_see_whole_conversations():
    data = dataset({"a": f"{PLAIN},prefill=400ms", "b": PLAIN}, by=["turn"], names=["coding"])
    summary = tables.summary(data).filter(target="a")
    assert (summary["turn"].to_list(), set(summary["n"])) == (list(range(1, 13)), {5})
    assert {"growth", "choice"} <= set(told(data))
    chart = charts(data)[0]
    assert (chart.title, [point.x for point in chart.series["a"]]) == (
        "Typical first token against turn",
        [*range(1, 13)],
    )


def test_claims_hold_when_a_conversations_turns_are_alike():
    alike = conversations.Talks(count=20, shared=0.7)
    assert conversations.share(conversations.p95_is_covered, alike, trials=100) >= 0.92
    assert conversations.share(partial(conversations.is_sure, verdict="fail"), alike, trials=100) <= 0.05
    for wrong in (conversations.one_is_chosen, conversations.growth_is_found):
        assert conversations.share(wrong, conversations.Talks(count=5, shared=0.7), trials=100) <= 0.05


def test_under_load_a_wait_is_not_put_down_to_the_history():
    records = converse({"a": f"{PLAIN},prefill=400ms"}, n=5, names=["coding"])
    for record in records:
        record.concurrency = 12
    found = told(Dataset([in_memory(records, budget=CHAT, history="live", n=5)]))
    assert "cost about" not in found["history_missed"].text
    assert "queue" in found["growth"].evidence and "prompt tokens" not in found["growth"].evidence


def test_a_choice_owns_up_to_a_worse_tail_and_to_tools_never_called():
    records = converse({"a": "ttft=100ms,tps=10000", "b": "ttft=200ms,tps=10000"}, n=20)
    of_a = [record for record in records if record.target == "a"]
    for record in of_a:
        record.chunks = [chunk for chunk in record.chunks if chunk.kind != "tool"]
    for record in [record for record in of_a if record.step == 1][::20]:
        record.first_token_ns = 2 * SECOND
    choice = told(Dataset([in_memory(records, budget=CHAT, history="live", n=20)]))["choice"]
    assert choice.text.startswith("Choose a") and choice.tone == "warn"
    assert "though only b surely kept the budget and it never called a tool, as b did in 100 turns" in choice.text
