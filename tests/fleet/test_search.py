"""The search for capacity, on a virtual clock."""

import asyncio
import heapq
import math
import random

import pytest
from msgspec.structs import replace

from benchmarks.planted import PLANTS, THINKING, found_in
from tests.endpoint import delta
from tests.fleet.virtual_search import Sweep, search
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.analysis.tables import summary
from ttft_tui.core.plan import Case
from ttft_tui.core.units import SECOND
from ttft_tui.fleet.bisection import Bisection
from ttft_tui.sim.conversations import built_in

QUEUE = "ttft=200ms,p90=300ms,tps=100,slots=8"


def share_in_time(users, slots=8, requests=30_000):
    """The same server as QUEUE, written anew as a queue of finishing times."""
    chance = random.Random(0)
    asking, free, met = [user / users for user in range(users)], [0.0] * slots, 0
    for _ in range(requests):
        asked = heapq.heappop(asking)
        first_token = max(asked, heapq.heappop(free)) + 0.2 * chance.lognormvariate(0, math.log(1.5) / 1.2816)
        heapq.heappush(free, first_token + 0.4)
        heapq.heappush(asking, first_token + 0.4)
        met += first_token - asked <= 1
    return met / requests


def test_over_20_seeds_it_lands_within_a_tenth_and_names_the_slots():
    truth = max(users for users in range(8, 24) if share_in_time(users) >= 0.95)
    answers = [found_in(search(QUEUE, seed)) for seed in range(20)]
    assert sum(abs(users - truth) <= 0.1 * truth for users, _ in answers) >= 18
    assert all(text.endswith("requests queue for its 8 slots.") for _, text in answers)


@pytest.mark.parametrize("name", list(PLANTS)[1:])
def test_each_planted_cause_is_named(name):
    plant = PLANTS[name]
    users, text = found_in(search(plant.spec, **plant.settings))
    assert users > 8 and text.endswith(f"{plant.clause}.")


def test_it_sends_under_half_of_what_a_sweep_does():
    plant = PLANTS["Cache memory"]
    assert len(search(plant.spec).records) < len(search(plant.spec, chooser=Sweep()).records) / 2


def test_without_metrics_it_does_not_guess_between_a_queue_and_prefill():
    _, text = found_in(search(QUEUE, with_metrics=False))
    assert text.endswith("first tokens come too late.")


def test_a_level_gives_its_own_throughput_and_leaves_its_ramp_out():
    part = search("ttft=200ms,tps=100", up_to=16)
    rows = summary(Dataset([part]))
    assert rows["concurrency"].to_list() == [1, 2, 4, 8, 16]
    assert rows["requests_per_s"].to_list() == pytest.approx([users / 0.6 for users in (1, 2, 4, 8, 16)], rel=0.03)
    assert rows["output_tokens_per_s"][-1] == pytest.approx(1600, rel=0.03)
    assert rows["n"].sum() == sum("ramp" not in record.flags for record in part.records) < len(part.records)
    assert found_in(part)[1].startswith("m serves at least 16 requests at once with the first token within 1 s, at 1,")


def test_with_conversations_the_answer_is_in_users_spread_over_their_turns():
    cases = [Case(conversations=[built_in("support", 4)])]
    part = search(QUEUE, cases=cases, history="recorded", up_to=32, **THINKING)
    [answer, *_] = findings(Dataset([part]))
    assert "serves at least 32 users" in answer.text and "users who pause for 2 s to 6 s" in answer.evidence
    turns = [record.turn for record in part.records if record.concurrency == 32 and "ramp" not in record.flags]
    assert all(turns.count(turn) > len(turns) / 8 for turn in (1, 2, 3, 4))


def test_a_server_that_is_too_slow_for_one_has_no_capacity():
    assert found_in(search("ttft=2s"))[1] == "m misses the budget even with one request at a time."


def test_a_server_cannot_pass_by_leaving_requests_hanging():
    served = set()

    async def script(call):
        if len(served) < 10:
            served.add(call.channel)
        await call.say(0.2 if call.channel in served else 200)

    assert found_in(search(QUEUE, script=script, with_metrics=False))[0] == 10


def test_an_engine_that_cannot_hold_the_load_offers_no_capacity():
    """The server is always in time, and this client gets through 50 replies a second."""
    parsing = asyncio.Lock()

    async def script(call):
        call.head()
        await asyncio.sleep(0.3)
        async with parsing:
            await asyncio.sleep(0.02)
        age_s = (call.channel.clock.now_ns() - call.listener.start_ns) / SECOND - 0.3
        call.events(delta("stop", content="Hi"), "[DONE]", age_s=age_s)
        call.end()

    part = search(QUEUE, script=script, with_metrics=False)
    [answer, *others] = findings(Dataset([part]))
    assert answer.text.startswith("No capacity can be given for m") and "this client fell behind" in answer.text
    assert "--workers" in answer.advice and not any("serves" in finding.text for finding in others)


def test_a_level_that_was_spoiled_gives_way_to_its_neighbour():
    bisection = Bisection(up_to=100)
    bisection.note(16, passed=True, measured=True)
    bisection.spoil(32)
    assert bisection.next_level() == 31


@pytest.mark.parametrize("dies_after", [12, 21, 30, 45])
def test_a_server_that_dies_ends_the_search_with_no_capacity(dies_after):
    async def script(call):
        await (call.say(0.1) if call.number < dies_after else call.refuse(404))

    assert "is not known: it stopped answering" in found_in(search(QUEUE, script=script, with_metrics=False))[1]


def test_errors_that_come_at_any_load_do_not_make_it_crawl_down():
    chance = random.Random(2)

    async def script(call):
        await (call.refuse(500) if call.number > 70 and chance.random() < 0.12 else call.say(0.1))

    part = search(QUEUE, script=script, with_metrics=False)
    assert found_in(part)[1].startswith("m misses the budget even with one") and len(part.info.levels) <= 12


def test_a_search_that_was_interrupted_gives_no_capacity():
    part = search(QUEUE)
    part.info = replace(part.info, ended="interrupted")
    assert "is not known" in found_in(part)[1]


def test_misses_on_a_busy_machine_are_doubted():
    part = search(QUEUE)
    for record in part.records:
        record.flags.append("client_lag")
    assert found_in(part)[1].endswith("search again on a quieter one.")
