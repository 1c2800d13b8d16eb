"""The summary in words and short figures, as the terminal, Markdown and HTML all show it."""

from typing import Literal, NamedTuple

from ttft_tui.analysis import request_facts, tables
from ttft_tui.analysis.dataset import Dataset, moment, show_case
from ttft_tui.analysis.group import Group
from ttft_tui.core.budget import Metric
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_cost, show_duration
from ttft_tui.figures.catalog import LATER_FIGURES, WAITS
from ttft_tui.figures.stats import Figure
from ttft_tui.figures.words import BRIEF, VERDICTS, show_budget, show_per_s, show_span

NOTHING = "–"
NAMES_IN_TITLE = 3

# What a column is to the reader, which decides how it is styled.
Role = Literal["plain", "lead", "aside", "failures", "verdict"]


class Column(NamedTuple):
    """Where room is short, the columns with the highest `rank` go first. Those of rank 0 stay."""

    title: str
    cells: list[str]
    rank: int = 0
    numeric: bool = True
    role: Role = "plain"


def show(figure: Figure) -> str:
    return show_duration(figure.value, figure.at_least)


def _target(group: Group, partly_simulated: bool) -> str:
    name = one_line(group.target)
    if partly_simulated and "simulated" in group.flags:
        return f"{name} (simulated)"
    return name


def _case(group: Group, varying: list[str]) -> str:
    are_users = any(piece.part.info.settings.has_pauses for piece in group.pieces)
    if are_users and varying == ["concurrency"] and group.key["concurrency"]:
        return plural(group.key["concurrency"], "user")
    return one_line(show_case(group.key, varying)) or NOTHING


def _count(count: int | None) -> str:
    return f"{count:,}" if count else NOTHING


def _interval(group: Group, metric: Metric) -> str:
    low, high = group.tally.interval(metric, 0.95)
    if low.value is None:
        return NOTHING
    if high.value is None:
        return f"from {show_duration(low.value)}"
    return f"{show_duration(low.value)} to {show(high)}"


def _pace(group: Group) -> str:
    rate = tables.tokens_per_s(group)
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


def _wait_columns(groups: list[Group], budgeted: set[Metric]) -> list[Column]:
    """The waits that a budget times are kept longest where room is short."""
    rows = [tables.figures(group) for group in groups]

    def timed(title: str, metric: Metric, statistic: str, rank: int, role: Role = "plain") -> Column:
        name = tables.summary_column(WAITS[metric], statistic)
        return Column(title, [show(row[name]) for row in rows], rank, role=role)

    def interval(metric: Metric) -> Column:
        return Column("p95 interval", [_interval(group, metric) for group in groups], rank=6, role="aside")

    only_answer_budgeted = budgeted == {"first_answer"}
    only_later_budgeted = budgeted <= {figure.name for figure in LATER_FIGURES}
    answer_comes_later = any(row["first_answer_p50_ms"] != row["ttft_p50_ms"] for row in rows)

    found = [
        timed("first token p50", "ttft", "p50", rank=0),
        timed("p90", "ttft", "p90", rank=8),
        timed("p95", "ttft", "p95", rank=3)
        if only_later_budgeted
        else timed("p95", "ttft", "p95", rank=0, role="lead"),
    ]
    if not (only_answer_budgeted or only_later_budgeted):
        found.append(interval("ttft"))
    found.append(timed("p99", "ttft", "p99", rank=9))
    found.append(timed("max", "ttft", "max", rank=7))
    if answer_comes_later or "first_answer" in budgeted:
        found.append(timed("answer p50", "first_answer", "p50", rank=10))
        found.append(timed("answer p95", "first_answer", "p95", rank=0 if "first_answer" in budgeted else 2))
    if only_answer_budgeted:
        found.append(interval("first_answer"))
    for figure in LATER_FIGURES:
        if figure.name in budgeted:
            found.append(timed(f"{BRIEF[figure.name]} p50", figure.name, "p50", rank=2))
            found.append(timed(f"{BRIEF[figure.name]} p95", figure.name, "p95", rank=0, role="lead"))
            if only_later_budgeted:
                found.append(interval(figure.name))
    found.append(timed("total p50", "total", "p50", rank=1 if "total" in budgeted else 5))
    return found


def _flow_columns(groups: list[Group]) -> list[Column]:
    """Under load, and for batch work, what all the streams get done together matters as much as any wait."""
    if not any(group.is_under_load or group.budget.limit_ns is None for group in groups):
        return []

    def column(title: str, name: str, rank: int) -> Column:
        values = [getattr(group.flow, name) for group in groups]
        return Column(title, [NOTHING if value is None else show_per_s(value) for value in values], rank)

    return [
        column("all tok/s", "output_tokens_per_s", rank=1),
        column("done /s", "requests_per_s", rank=3),
        column("good /s", "goodput_per_s", rank=2),
    ]


def columns(data: Dataset) -> list[Column]:
    """Columns with nothing to say are left out."""
    groups = data.groups
    partly_simulated = data.partly_simulated
    budgeted = {group.budget.metric for group in groups}
    found = [
        Column("target", [_target(group, partly_simulated) for group in groups], numeric=False, role="lead"),
        Column("case", [_case(group, data.varying) for group in groups], numeric=False),
        Column("turns" if data.has_conversations else "n", [f"{len(group.tally):,}" for group in groups]),
        Column("failed", [_count(group.tally.failed) for group in groups], role="failures"),
        Column("unusable", [_count(group.tally.unusable) for group in groups], role="failures"),
        Column("unreached", [_count(group.unreached) for group in groups], rank=2, role="failures"),
        *_wait_columns(groups, budgeted),
        Column("tok/s", [_pace(group) for group in groups], rank=3),
        *_flow_columns(groups),
        Column("cost", [show_cost(group.cost_usd) for group in groups], rank=1 if "total" in budgeted else 4),
        Column("in budget", [_score(group) for group in groups], rank=1),
        Column("verdict", [_verdict(group) for group in groups], numeric=False, role="verdict"),
        Column("flags", [_flags(group) for group in groups], rank=11, numeric=False, role="aside"),
    ]
    return [column for column in found if any(cell != NOTHING for cell in column.cells)]


def title(data: Dataset) -> str:
    text = one_line(" + ".join(data.names[:NAMES_IN_TITLE]))
    if len(data.names) > NAMES_IN_TITLE:
        text += " …"
    return text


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
    budgets = dict.fromkeys(show_budget(group.budget, long=True) for group in data.groups)
    sentences.append(f"Budget {'; '.join(budgets)}.")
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
