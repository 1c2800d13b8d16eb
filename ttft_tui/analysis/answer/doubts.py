"""What an answer must say of its own data, whatever it is about."""

from ttft_tui.analysis.answer.statement import MOST_NAMED, Doubt
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import listing
from ttft_tui.figures.shortfalls import Kind

# In the order that they are said. The finding on the shortfall has the counts.
CLAUSES: dict[Kind, str] = {
    "cut_short": "the run was cut short",
    "stopped": "{who} stopped after failing",
    "skipped": "{who} skipped requests",
    "unreached": "{who} never reached some turns",
    "load": "the load was not held",
    "beyond_us": "this machine could not keep up",
    "our_fault": "some requests failed on our side",
    "under_way": "the run is not over",
}


def _of_shortfalls(data: Dataset) -> list[Doubt]:
    befallen: dict[Kind, dict[str, None]] = {}
    for group in data.measured_groups:
        for shortfall in group.shortfalls:
            befallen.setdefault(shortfall.kind, {})[group.target] = None
    doubts = []
    for kind, clause in CLAUSES.items():
        if kind in befallen:
            who = listing(list(befallen[kind]), MOST_NAMED)
            doubts.append(Doubt(clause.format(who=who), weakens=kind != "under_way"))
    return doubts


def doubts_of(data: Dataset) -> list[Doubt]:
    doubts = _of_shortfalls(data)
    if any(part.partly_read for part in data.parts):
        doubts.append(Doubt("part of the recording could not be read"))
    if data.simulated:
        clause = data.simulated_note if data.partly_simulated else "simulated data"
        doubts.append(Doubt(clause, weakens=False))
    return doubts
