"""Libraries with known contents. All of it is simulated."""

import math
import random

from msgspec.structs import replace

from tests.helpers import STARTED, info_for, record
from ttft_tui.config import paths
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import SECOND, UNITS
from ttft_tui.recording import parquet

DAY = UNITS["d"]
SUPPORT = Budget("support", "ttft", 2 * SECOND)


def write(path, records, at, tags=None, **settings):
    info = replace(info_for(records, tags, **{"budget": SUPPORT} | settings), started_at=at)
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write(path, [info, *records])
    return path


def run(name, waits_ms, at=STARTED, n=8, tags=None, fields=None, **settings):
    """`waits_ms` has each target's usual wait, or None if it fails. `fields` go to every record."""
    chance = random.Random(name)
    records = []
    for number in range(1, n + 1):
        for target, usual_ms in waits_ms.items():
            own = {"flags": ["simulated"], "started_at": at + number * 4 * SECOND, "at_ns": number * 4 * SECOND}
            own |= fields or {}
            if usual_ms is None:
                records.append(record(None, target=target, round=number, status="error", error="HTTP 503.", **own))
            else:
                records.append(record(usual_ms * chance.lognormvariate(0, 0.15), target=target, round=number, **own))
    return write(paths.library() / f"{name}.parquet", records, at, tags, n=n, **settings)


def many_runs():
    """Four weeks of a nightly race, in which heron gets slower half way, and a few other runs."""
    chance = random.Random(1)
    for day in range(28):
        usual = {"swift": 420, "heron": 700 if day < 14 else 1150, "wren": 880}
        waits = {name: ms * chance.lognormvariate(0, 0.08) for name, ms in usual.items()}
        if day == 9:
            waits["wren"] = None
        name = f"2026-05-{day + 1:02}-202640-swift-and-2-more-simulated"
        run(name, waits, STARTED + (day - 27) * DAY, n=12, tags={"region": "us" if day % 3 else "eu"})
    voice = Budget("voice", "first_answer", SECOND)
    run("voice-shortlist", {"plover": 610, "kestrel": 1020}, STARTED - 3 * DAY // 2, budget=voice)
    run("gateway-before", {"direct": 300, "gateway": 340}, STARTED - 9 * DAY // 2, tags={"build": "412"})
    run("black-friday", {"heron": 1900}, STARTED - 13 * DAY // 2, n=32, fields={"concurrency": 16}, concurrency=[16])


def past_watch(days=3):
    """A part a day, with no state. On the second day heron is slow for three hours."""
    chance = random.Random(2)
    every_ns = 10 * UNITS["m"]
    folder = paths.library() / "watch-simulated-4a8dfc"
    for day in range(days):
        at = STARTED + (day - 8) * DAY
        records = []
        for probe in range(DAY // every_ns):
            for target, usual_ms in {"swift": 400, "heron": 700}.items():
                slow = target == "heron" and day == 1 and 60 <= probe < 78
                wait_ms = usual_ms * math.exp(chance.gauss(0, 0.15)) * (2.6 if slow else 1)
                fields = {"flags": ["simulated"], "started_at": at + probe * every_ns}
                records.append(record(wait_ms, target=target, round=probe + 1, **fields))
        write(folder / f"part-{day + 1:06}.parquet", records, at, every_ns=every_ns)
    return folder
