"""The summary in words and short figures, as the terminal, Markdown and HTML all show it."""

from typing import NamedTuple

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset, Group, moment, show_case
from ttft_tui.core.text import one_line
from ttft_tui.core.units import SECOND, is_dated, plural, show_cost, show_duration
from ttft_tui.figures.stats import Figure
from ttft_tui.figures.words import VERDICTS, show_budget


class Column(NamedTuple):
    """Where room is short, the columns with the highest `rank` go first. Those of rank 0 stay."""

    title: str
    cells: list[str]
    rank: int = 0
    numeric: bool = True


def show(figure: Figure) -> str:
    return show_duration(figure.value, figure.at_least)


def _interval(low: Figure, high: Figure) -> str:
    if low.value is None:
        return "–"
    return f"from {show_duration(low.value)}" if high.value is None else f"{show_duration(low.value)} to {show(high)}"


def _verdict(group: Group) -> str:
    verdict = group.tally.verdict
    return f"{VERDICTS[verdict].mark} {VERDICTS[verdict].word}" if verdict else "–"


def columns(data: Dataset) -> list[Column]:
    """Columns with nothing to say are left out."""
    groups, mixed = data.groups, data.partly_simulated
    figures = [tables.figures(group) for group in groups]

    def timed(title: str, name: str, rank: int) -> Column:
        return Column(title, [show(row[f"{name}_ms"]) for row in figures], rank)

    def interval(metric: str) -> Column:
        return Column("p95 interval", [_interval(*g.tally.sample(metric).interval(0.95)) for g in groups], 6)

    metrics = {group.budget.metric for group in groups}
    thinks = any(row["first_answer_p50_ms"] != row["ttft_p50_ms"] for row in figures) or "first_answer" in metrics
    rates = [tables.tokens_per_s(group) for group in groups]
    found = [
        Column(
            "target",
            [one_line(g.target) + " (simulated)" * (mixed and "simulated" in g.flags) for g in groups],
            numeric=False,
        ),
        Column("case", [one_line(show_case(g.key, data.varying)) or "–" for g in groups], numeric=False),
        Column("n", [f"{len(group.tally):,}" for group in groups]),
        Column("failed", [f"{group.tally.failed:,}" if group.tally.failed else "–" for group in groups]),
        timed("first token p50", "ttft_p50", 0),
        timed("p90", "ttft_p90", 8),
        timed("p95", "ttft_p95", 0),
        *[interval("ttft")] * (metrics != {"first_answer"}),
        timed("p99", "ttft_p99", 9),
        timed("max", "ttft_max", 7),
        *[timed("answer p50", "first_answer_p50", 10)] * thinks,
        *[timed("answer p95", "first_answer_p95", 0 if "first_answer" in metrics else 2)] * thinks,
        *[interval("first_answer")] * (metrics == {"first_answer"}),
        timed("total p50", "total_p50", 1 if "total" in metrics else 5),
        Column("tok/s", ["–" if rate is None else f"{rate:,.0f}" for rate in rates], 3),
        Column("cost", [show_cost(group.cost_usd) for group in groups], 1 if "total" in metrics else 4),
        Column("in budget", ["{}/{}".format(*g.tally.score) if g.tally.score[1] else "–" for g in groups], 1),
        Column("verdict", [_verdict(group) for group in groups], numeric=False),
        Column("flags", [" ".join(f for f in g.flags if f != "simulated") or "–" for g in groups], 11, False),
    ]
    return [column for column in found if any(cell != "–" for cell in column.cells)]


def title(data: Dataset) -> str:
    return one_line(" + ".join(data.names[:3])) + " …" * (len(data.names) > 3)


def provenance(data: Dataset) -> str:
    """When, from where and against what budget. Simulated data says so first."""
    if not data.records:
        return "No requests."
    first, last = (moment(pick(record.started_at for record in data.records)) for pick in (min, max))
    when = f"{first:%Y-%m-%d %H:%M}" + (f" to {last:%Y-%m-%d %H:%M}" if last.date() != first.date() else "")
    environments = [part.info.environment for part in data.parts]
    hosts = ", ".join(dict.fromkeys(found["host"] for found in environments if "host" in found))
    sources = ", ".join(dict.fromkeys(found["imported_from"] for found in environments if "imported_from" in found))
    budgets = "; ".join(dict.fromkeys(show_budget(group.budget, long=True) for group in data.groups))
    dated = f", measured {when} UTC" if is_dated(last.timestamp() * SECOND) else ""
    origin = f" from {hosts}" * bool(hosts) + f", imported from {sources}" * bool(sources)
    warm = sum("warmup" in record.flags for record in data.records)
    count = plural(len(data.records) - warm, "request") + f" after {plural(warm, 'warm-up')}" * bool(warm)
    opening = f"{data.simulated_note}. " if data.partly_simulated else "Simulated data. " * data.simulated
    return one_line(f"{opening}{count}{dated}{origin}. Budget {budgets}.")
