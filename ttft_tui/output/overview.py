"""The summary in words and short figures, as the terminal, Markdown and HTML all show it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ttft_tui.analysis import request_facts, tables
from ttft_tui.analysis.dataset import Dataset, moment, show_case
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median_of
from ttft_tui.core.budget import Metric
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_cost, show_duration
from ttft_tui.figures.catalog import LATER_FIGURES, WAITS
from ttft_tui.figures.ordering import natural_key
from ttft_tui.figures.stats import Figure
from ttft_tui.figures.words import (
    BRIEF,
    METRICS,
    VERDICTS,
    explain_budget,
    show_beside_limit,
    show_per_s,
    show_span,
)

NOTHING = "–"
NAMES_IN_TITLE = 3
# The waits that a plain table has besides the budget's, each with its rank.
OTHER_WAITS = {"ttft": 4, "first_answer": 5, "first_sentence": 8, "total": 5}

# What a column is to the reader, which decides how it is styled.
Role = Literal["plain", "lead", "aside", "failures", "verdict"]


class Column(NamedTuple):
    """Where room is short, the columns with the highest `rank` go first. Those of rank 0 stay.

    `values` are what its rows are sorted by. `plain_title` is for a reader who is new to the field, where it differs.
    """

    title: str
    cells: list[str]
    rank: int = 0
    numeric: bool = True
    role: Role = "plain"
    values: Sequence[Any] = ()
    plain_title: str = ""


def show(figure: Figure) -> str:
    return show_duration(figure.value, figure.at_least)


def _target(group: Group, partly_simulated: bool) -> str:
    name = one_line(group.target)
    if partly_simulated and "simulated" in group.flags:
        return f"{name} (simulated)"
    return name


def _case(group: Group, varying: list[str]) -> str:
    return one_line(show_case(group.key, varying, group.has_users)) or NOTHING


def row_name(group: Group, varying: list[str]) -> str:
    """Its target and case, as the table has them."""
    case = _case(group, varying)
    return one_line(group.target) if case == NOTHING else f"{one_line(group.target)} ({case})"


def _count(count: int | None) -> str:
    return f"{count:,}" if count else NOTHING


def _interval(group: Group, metric: Metric) -> str:
    low, high = group.tally.interval(metric, 0.95)
    if low.value is None:
        return NOTHING
    if high.value is None:
        if low.value < median_of(group.tally.sample(metric)):  # true, but it would read as a mistake
            return NOTHING
        return f"at least {show_duration(low.value)}"
    return f"{show_duration(low.value)} to {show(high)}"


def _pace(rate: float | None) -> str:
    return NOTHING if rate is None else f"{rate:,.0f}"


def _score(group: Group) -> str:
    met, judged = group.tally.score
    return f"{met}/{judged}" if judged else NOTHING


def _verdict(group: Group) -> str:
    verdict = group.verdict
    if verdict is None:
        return NOTHING
    wording = VERDICTS[verdict]
    return f"{wording.mark} {wording.word}"


def _flags(group: Group) -> str:
    return " ".join(flag for flag in group.flags if flag not in ("simulated", "original")) or NOTHING


def _waits(groups: list[Group], metric: Metric, figures: list[Figure]) -> list[str]:
    limits = [group.budget.limit_ns if group.budget.metric == metric else None for group in groups]
    return [show_beside_limit(figure, limit_ns) for figure, limit_ns in zip(figures, limits, strict=True)]


def _wait_columns(groups: list[Group], budgeted: set[Metric]) -> list[Column]:
    """The waits that a budget times are kept longest where room is short."""
    rows = [tables.figures(group) for group in groups]

    def timed(title: str, metric: Metric, statistic: str, rank: int, role: Role = "plain") -> Column:
        name = tables.summary_column(WAITS[metric], statistic)
        return Column(title, _waits(groups, metric, [row[name] for row in rows]), rank, role=role)

    def slow(title: str, metric: Metric, rank: int) -> Column:
        """The budget's own figure is bold, and always stays."""
        if metric in budgeted:
            return timed(title, metric, "p95", rank=0, role="lead")
        return timed(title, metric, "p95", rank)

    def interval(metric: Metric) -> Column:
        return Column("p95 interval", [_interval(group, metric) for group in groups], rank=6, role="aside")

    only_answer_budgeted = budgeted == {"first_answer"}
    only_later_budgeted = budgeted <= {figure.name for figure in LATER_FIGURES}
    answer_comes_later = any(row["first_answer_p50_ms"] != row["ttft_p50_ms"] for row in rows)

    found = [
        timed("first token p50", "ttft", "p50", rank=0),
        timed("p90", "ttft", "p90", rank=8),
        slow("p95", "ttft", rank=3 if only_later_budgeted else 0),
    ]
    if not (only_answer_budgeted or only_later_budgeted):
        found.append(interval("ttft"))
    found.append(timed("p99", "ttft", "p99", rank=9))
    found.append(timed("max", "ttft", "max", rank=7))
    if answer_comes_later or "first_answer" in budgeted:
        found.append(timed("answer p50", "first_answer", "p50", rank=10))
        found.append(slow("answer p95", "first_answer", rank=2))
    if only_answer_budgeted:
        found.append(interval("first_answer"))
    for figure in LATER_FIGURES:
        if figure.name in budgeted:
            found.append(timed(f"{BRIEF[figure.name]} p50", figure.name, "p50", rank=2))
            found.append(slow(f"{BRIEF[figure.name]} p95", figure.name, rank=0))
            if only_later_budgeted:
                found.append(interval(figure.name))
    if "total" in budgeted:
        found.append(timed("total p50", "total", "p50", rank=1, role="lead"))
    else:
        found.append(timed("total p50", "total", "p50", rank=5))
    return found


def _plain_wait_columns(groups: list[Group], metric: Metric) -> list[Column]:
    """The budget's figure in three statistics, and then each of the other waits as it typically is."""

    def timed(title: str, wait: Metric, share: float, rank: int, role: Role = "plain") -> Column:
        figures = [group.tally.sample(wait).percentile(share) for group in groups]
        return Column(title, _waits(groups, wait, figures), rank, role=role, values=[one.value for one in figures])

    found = [
        timed("typical", metric, 0.5, rank=0),
        timed("slow", metric, 0.95, rank=0, role="lead"),
        timed("slowest", metric, 1, rank=6),
    ]
    for wait, rank in OTHER_WAITS.items():
        column = timed(METRICS[wait], wait, 0.5, rank)
        says_nothing_new = any(column.values == other.values for other in found)
        if wait != metric and not says_nothing_new:
            found.append(column)
    return found


def _flow_columns(groups: list[Group]) -> list[Column]:
    """Under load, and for batch work, what all the streams get done together matters as much as any wait."""
    if not any(group.is_under_load or group.budget.limit_ns is None for group in groups):
        return []

    def column(title: str, plain_title: str, name: str, rank: int) -> Column:
        values = [getattr(group.flow, name) for group in groups]
        cells = [NOTHING if value is None else show_per_s(value) for value in values]
        return Column(title, cells, rank, values=values, plain_title=plain_title)

    return [
        column("all tok/s", "all tokens/s", "output_tokens_per_s", rank=1),
        column("done /s", "done/s", "requests_per_s", rank=3),
        column("good /s", "in time/s", "goodput_per_s", rank=2),
    ]


def _name_columns(data: Dataset) -> list[Column]:
    """Cases are sorted as the dataset has them, which is by their values."""
    partly_simulated = data.partly_simulated
    targets = [_target(group, partly_simulated) for group in data.groups]
    cases = [_case(group, data.varying) for group in data.groups]
    places = {case: place for place, case in enumerate(dict.fromkeys(cases))}
    return [
        Column("target", targets, numeric=False, role="lead", values=[natural_key(name) for name in targets]),
        Column("case", cases, numeric=False, values=[places[case] for case in cases]),
    ]


def _count_columns(data: Dataset) -> list[Column]:
    def failures(title: str, counts: list[int | None], rank: int = 0) -> Column:
        return Column(title, [_count(count) for count in counts], rank, role="failures", values=counts)

    groups = data.groups
    sizes = [len(group.tally) for group in groups]
    title, plain_title = ("turns", "turns") if data.has_conversations else ("n", "requests")
    return [
        Column(title, [f"{size:,}" for size in sizes], values=sizes, plain_title=plain_title),
        failures("failed", [group.tally.failed for group in groups]),
        failures("unusable", [group.tally.unusable for group in groups]),
        failures("unreached", [group.unreached for group in groups], rank=2),
    ]


def _share_in_budget(group: Group) -> float | None:
    met, judged = group.tally.score
    return met / judged if judged else None


def _last_columns(groups: list[Group]) -> list[Column]:
    is_batch = any(group.budget.metric == "total" for group in groups)
    rates = [tables.tokens_per_s(group) for group in groups]
    costs = [group.cost_usd for group in groups]
    shares = [_share_in_budget(group) for group in groups]
    standings = [list(VERDICTS).index(group.verdict) if group.verdict else None for group in groups]
    return [
        Column("tok/s", [_pace(rate) for rate in rates], rank=3, values=rates, plain_title="tokens/s"),
        *_flow_columns(groups),
        Column("cost", [show_cost(cost) for cost in costs], rank=1 if is_batch else 4, values=costs),
        Column("in budget", [_score(group) for group in groups], rank=1, values=shares),
        Column("verdict", [_verdict(group) for group in groups], numeric=False, role="verdict", values=standings),
        Column("flags", [_flags(group) for group in groups], rank=11, numeric=False, role="aside"),
    ]


def _around(data: Dataset, waits: list[Column]) -> list[Column]:
    """Columns with nothing to say are left out."""
    found = [*_name_columns(data), *_count_columns(data), *waits, *_last_columns(data.groups)]
    return [column for column in found if any(cell != NOTHING for cell in column.cells)]


def columns(data: Dataset) -> list[Column]:
    budgeted = {group.budget.metric for group in data.groups}
    return _around(data, _wait_columns(data.groups, budgeted))


def plain_columns(data: Dataset) -> list[Column]:
    """The same table with no percentile named, and with values to sort by."""
    found = _around(data, _plain_wait_columns(data.groups, data.budget.metric))
    return [column._replace(title=column.plain_title or column.title) for column in found]


def title(data: Dataset) -> str:
    text = one_line(" + ".join(data.names[:NAMES_IN_TITLE]))
    if len(data.names) > NAMES_IN_TITLE:
        text += " …"
    return text


def simulated_label(data: Dataset) -> str:
    if data.partly_simulated:
        return "partly simulated"
    return "simulated" if data.simulated else ""


def provenance(data: Dataset) -> str:
    """When, from where and against what budget. Simulated data says so first."""
    sentences = _what_was_measured(data) if data.records else ["No requests."]
    if any(part.partly_read for part in data.parts):
        sentences.append("Some of what was recorded could not be read; a newer ttft-tui may read it all.")
    return one_line(" ".join(sentences))


def _what_was_measured(data: Dataset) -> list[str]:
    sentences = []
    if data.partly_simulated:
        sentences.append(f"{data.simulated_note}.")
    elif data.simulated:
        sentences.append("Simulated data.")
    sentences.append(f"{_how_many(data)}{_when(data)}{_from_where(data)}.")
    if untimed := sum(part.info.untimed for part in data.parts):
        sentences.append(f"{plural(untimed, 'other request')} passed untimed.")
    if size := request_facts.system_size(data.parts):
        sentences.append(size)
    budgets = dict.fromkeys(explain_budget(group.budget) for group in data.groups)
    sentences.append(f"Budget: {'; '.join(budgets)}.")
    return sentences


def _how_many(data: Dataset) -> str:
    warmups = sum("warmup" in record.flags for record in data.records)
    text = plural(len(data.measured_records) - warmups, "tapped call" if data.taps else "request")
    if data.taps:
        conversations = {(part.path, one.conversation) for part in data.parts for one in data.records_of(part)}
        text += f" in {plural(len(conversations), 'conversation')}"
    elif data.has_conversations:
        turns = [turn for part in data.parts for turn in data.turns_of(part) if turn.conversation is not None]
        measured = [turn for turn in turns if "original" not in turn.flags]
        text = f"{plural(len(measured), 'turn')} in {text}"
    if warmups:
        text += f" after {plural(warmups, 'warm-up')}"
    if in_ramps := sum("ramp" in record.flags for record in data.records):
        text += f" ({in_ramps:,} in ramps, and left out)"
    return text


def _when(data: Dataset) -> str:
    times = [record.started_at for record in data.measured_records]
    if data.span_ns is None:
        return ""
    first = moment(min(times))
    last = moment(max(times))
    span = f"{first:%Y-%m-%d %H:%M}"
    if last.date() != first.date():
        span += f" to {last:%Y-%m-%d %H:%M}"
        return f", measured {span} UTC"
    return f", measured over {show_span(data.span_ns)} on {span} UTC"


def _from_where(data: Dataset) -> str:
    text = ""
    if hosts := _in_environments(data, "host"):
        text += f" from {hosts}"
    if workers := max(len(part.info.workers) for part in data.parts):
        text += f" with {plural(workers, 'worker')}"
    if sources := _in_environments(data, "imported_from"):
        text += f", imported from {sources}"
    return text


def _in_environments(data: Dataset, key: str) -> str:
    values = [part.info.environment[key] for part in data.parts if key in part.info.environment]
    return ", ".join(dict.fromkeys(values))
