"""Seeded waits with heavy tails, stalls and timeouts, as recordings in memory."""

import math
import random

from tests.helpers import in_memory, record, timed_out
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings

SPREAD = 0.5


def wait(chance, median=600, stalls=0.01):
    value = median * math.exp(chance.gauss(0, SPREAD))
    return value * chance.uniform(20, 400) if chance.random() < stalls else value


def request(ms, **fields):
    return timed_out(60, **fields) if ms > 60_000 else record(ms, **fields)


def series(chance, n, median=600, plus=0, stalls=0.01, **fields):
    return [request(wait(chance, median, stalls) + plus, round=i + 1, **fields) for i in range(n)]


def dataset(records, fallback=None, **settings):
    return Dataset([in_memory(records, **settings)], fallback=fallback)


def found(records, kind, **settings):
    return [finding for finding in findings(dataset(records, **settings)) if finding.kind == kind]


def share(trials, happened):
    return sum(bool(happened(random.Random(seed))) for seed in range(trials)) / trials
