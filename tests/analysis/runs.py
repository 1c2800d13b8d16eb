"""A recording of each kind of run, with known waits, for the tests of answers and of the Stats page."""

import random
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from tests.engine.virtual_models import converse
from tests.fleet.virtual_search import search
from tests.helpers import STARTED, in_memory, record
from tests.tap.made_up import helpdesk
from ttft_tui.config import paths
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import SECOND, UNITS
from ttft_tui.drift import memory
from ttft_tui.drift.detector import Episode
from ttft_tui.sim import profile

SPEECH = Budget("speech", "first_sentence", SECOND)


def rounds(target, ms, n=30, first=1, **fields):
    """Its median is `ms`, near enough, and no wait is over a fifth away from that."""
    chance = random.Random(f"{target} {ms} {fields}")
    waits = [ms * (0.8 + 0.4 * place / (n - 1)) for place in range(n)] if n > 1 else [ms]
    chance.shuffle(waits)
    return [record(wait, target=target, round=number, **fields) for number, wait in enumerate(waits, first)]


def interleaved(*series):
    return sorted((one for records in series for one in records), key=lambda one: one.round)


def _aside(job, *arguments, **options):
    """A virtual clock is a loop of its own, and another may be running here."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(job, *arguments, **options).result()


def race():
    return [in_memory(interleaved(rounds("heron", 600), rounds("swift", 300), rounds("albatross", 1500)))]


def alone():
    return [in_memory(rounds("swift", 300))]


def one_request():
    return [in_memory(rounds("swift", 300, n=1))]


def lengths(per_1000=(("swift", 50), ("heron", 200))):
    sizes = [1000, 2000, 4000, 8000]
    series = [
        rounds(name, 100 + ms * size / 1000, n=10, first=1 + 10 * place, length=size, input_tokens=size)
        for name, ms in per_1000
        for place, size in enumerate(sizes)
    ]
    return [in_memory(interleaved(*series), lengths=sizes)]


def cache():
    series = [rounds("swift", 800, cache="bust"), rounds("swift", 200, first=31, cache="prefix")]
    return [in_memory(interleaved(*series), cache=["bust", "prefix"])]


def gateway(hops=(("gateway", 60),)):
    direct = rounds("direct", 300)
    through = [
        [record(one.first_token_ns / 1e6 + ms, target=name, model="direct", round=one.round) for one in direct]
        for name, ms in hops
    ]
    return [in_memory(interleaved(direct, *through), baseline="direct")]


def conversation(names=tuple(profile.DEMOS["conversation"].models)):
    records = _aside(converse, {name: name for name in names}, n=3, seed=2)
    records.sort(key=lambda one: (one.round, names.index(one.target)))
    return [in_memory(records, budget=SPEECH, history="live", n=3)]


def tap():
    return [helpdesk(paths.library() / "helpdesk.parquet")]


def rerun():
    return [in_memory(interleaved(rounds("old", 700, flags=["original"]), rounds("new", 300), rounds("slow", 1400)))]


def levels(waits=((1, 200), (4, 300), (16, 600), (30, 2500))):
    series = [rounds("swift", ms, first=1 + 30 * place, concurrency=level) for place, (level, ms) in enumerate(waits)]
    for records in series:  # every slot is used, so the load was held
        for place, one in enumerate(records):
            one.slot = place % one.concurrency
    return [in_memory(interleaved(*series), concurrency=[level for level, _ in waits])]


def capacity():
    return [_aside(search, "ttft=200ms,p90=300ms,tps=100,slots=8")]


def watch(until=None):
    """Heron has been slow since its 200th probe."""
    series = [rounds("swift", 300, n=300), rounds("heron", 400, n=200), rounds("heron", 800, n=100, first=201)]
    part = in_memory(interleaved(*series), every_ns=10 * SECOND)
    part.path = paths.data_dir() / "watch" / "part-000001.parquet"
    part.path.parent.mkdir(parents=True, exist_ok=True)
    slow = Episode("slow", since=STARTED + 2000 * SECOND, normal_ns=0.4 * SECOND, now_ns=0.8 * SECOND, until=until)
    memory.write(
        part.path.parent / memory.FILE,
        memory.Memory(memory.FORMAT, targets={"heron": memory.Watched("heron", episodes=[slow])}),
    )
    return [part]


def on_day(day, name, records, **settings):
    for one in records:
        one.started_at += day * UNITS["d"]
    part = in_memory(records, name, **settings)
    part.info = replace(part.info, started_at=STARTED + day * UNITS["d"])
    return part


def compare():
    return [on_day(0, "monday", rounds("swift", 300)), on_day(1, "tuesday", rounds("swift", 600))]


def runs():
    return [
        on_day(day, f"day{day + 1}", interleaved(rounds("swift", 300 + 200 * day), rounds("heron", 500)))
        for day in range(5)
    ]


def labels():
    """Twelve labels on each of three models, sorted as text. Only swift keeps the budget under all of them."""
    series = [
        rounds(f"turn{turn}", 200 + growth * turn, n=20, model=model)
        for turn in sorted(range(1, 13), key=str)
        for model, growth in (("heron", 100), ("swift", 20), ("albatross", 1500))
    ]
    return [in_memory([one for records in series for one in records])]


def failed():
    refused = {"status": "error", "error": "HTTP 401: Incorrect API key.", "end_ns": SECOND}
    return [in_memory([record(None, target="swift", round=number, **refused) for number in (1, 2, 3)])]


KINDS = {
    make.__name__: make
    for make in (race, alone, one_request, lengths, cache, gateway, conversation, tap, rerun, levels, capacity)
} | {make.__name__: make for make in (watch, compare, runs, labels, failed)}
