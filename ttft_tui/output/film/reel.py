"""The round that a clip shows, and each of its panes at any instant."""

from dataclasses import dataclass
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import without_flags
from ttft_tui.analysis.findings.search_answer import most_kept
from ttft_tui.core.budget import Metric
from ttft_tui.core.errors import UsageError
from ttft_tui.core.fitting import divide_up
from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line
from ttft_tui.core.units import MS, SECOND
from ttft_tui.figures import metrics
from ttft_tui.figures.words import BRIEF, METRICS, STATUSES, show_stopwatch, show_unusable
from ttft_tui.output import excerpts, overview
from ttft_tui.output.drawing.marks import Ink
from ttft_tui.output.excerpts import Arrival
from ttft_tui.replay.timeline import JUMPS, Round, Timeline

HEADINGS: dict[str | None, str] = {None: "A typical round", "p95": "A slow round", "worst": "The slowest round"}
MOST_PANES = 12
# A GIF counts time in hundredths of a second. A long round gets longer frames, and keeps its pace.
TICK_NS = 10 * MS
SHORTEST_FRAME_NS = 50 * MS
MOST_FRAMES = 400
FINAL_REST_NS = 2 * SECOND


class Stopwatch(NamedTuple):
    figure: str
    ink: Ink
    caption: str
    caption_ink: Ink = "muted"


class Stretch(NamedTuple):
    start_ns: int
    end_ns: int
    ink: Ink


@dataclass
class Take:
    """One pane. `reached_ns` is the wait that the budget times, and `usual` says what that typically is."""

    label: str
    series: int
    record: Record
    prompt: str
    arrivals: list[Arrival]
    metric: Metric
    reached_ns: int | None
    usual: str

    def stopwatch(self, at_ns: int) -> Stopwatch:
        record = self.record
        has_ended = at_ns >= record.end_ns
        if self.reached_ns is not None and at_ns >= self.reached_ns:
            shown = Stopwatch(show_stopwatch(self.reached_ns, frozen=True), self.series, METRICS[self.metric])
        else:
            caption = f"no {BRIEF[self.metric]}" if has_ended else "waiting"
            shown = Stopwatch(show_stopwatch(min(at_ns, record.end_ns), frozen=False), "waiting", caption)
        if has_ended and (record.status != "ok" or record.unusable):
            return Stopwatch(shown.figure, "bad", STATUSES.get(record.status, "unusable"), "bad")
        return shown

    def stretches(self, at_ns: int) -> list[Stretch]:
        """Waiting, thinking and answering, as far as they have got."""
        end_ns = min(at_ns, self.record.end_ns)
        first_token_ns, first_answer_ns, _ = metrics.phases(self.record)
        waited_ns = end_ns if first_token_ns is None else min(first_token_ns, end_ns)
        thought_ns = end_ns if first_answer_ns is None else min(first_answer_ns, end_ns)
        return [
            Stretch(0, waited_ns, "lines"),
            Stretch(waited_ns, thought_ns, "reasoning"),
            Stretch(thought_ns, end_ns, self.series),
        ]


@dataclass
class Reel:
    heading: str
    simulated: str
    about: str
    takes: list[Take]

    @property
    def duration_ns(self) -> int:
        return max(1, *(take.record.end_ns for take in self.takes))

    @property
    def prompt(self) -> str:
        """Empty where the panes were asked different things."""
        prompts = {take.prompt for take in self.takes}
        return prompts.pop() if len(prompts) == 1 else ""

    @property
    def instants(self) -> range:
        """Of its frames. The last shows every reply whole."""
        step_ns = max(SHORTEST_FRAME_NS, divide_up(self.duration_ns, MOST_FRAMES * TICK_NS) * TICK_NS)
        return range(0, self.duration_ns + step_ns, step_ns)

    @property
    def columns(self) -> int:
        count = len(self.takes)
        return 2 if count == 4 else min(count, 3)

    @property
    def rows(self) -> int:
        return divide_up(len(self.takes), self.columns)


def _at_capacity(data: Dataset, line: Timeline) -> list[Round]:
    """The rounds of a search in which a target had as many users as its answer names."""
    most_users = most_kept(data)
    rounds = []
    for one in line.rounds:
        users = {label: passage.record.concurrency for label, passage in one.passages.items()}
        if users.items() & most_users.items():
            rounds.append(one)
    return rounds


def _chosen(data: Dataset, line: Timeline, wanted: str | None) -> Round:
    if wanted is None and (at_capacity := line.typical_among(_at_capacity(data, line))):
        return at_capacity
    if wanted in HEADINGS:
        return line.round_at(JUMPS[wanted or "median"]) or line.rounds[0]
    for one in line.rounds:
        if str(one.number) == wanted:
            return one
    raise UsageError(f"There is no round '{wanted}'. Give --round a number up to {len(line.rounds)}, p95 or worst.")


def _trouble(record: Record) -> list[Arrival]:
    if record.error:
        return [Arrival(record.end_ns, "trouble", one_line(without_flags(record.error)))]
    if record.unusable:
        return [Arrival(record.end_ns, "trouble", show_unusable(record.unusable))]
    return []


def _takes(data: Dataset, line: Timeline, chosen: Round) -> list[Take]:
    colors = excerpts.pane_colors(data, line)
    metric = line.budget.metric
    takes = []
    for label, passage in chosen.passages.items():
        record = passage.record
        turn = excerpts.shown_turn(label, passage)
        take = Take(
            label=one_line(label),
            series=colors[label],
            record=record,
            prompt=excerpts.prompt_of(turn),
            arrivals=[*excerpts.arrivals(turn), *_trouble(record)],
            metric=metric,
            reached_ns=turn.reached(metric),
            usual=excerpts.usual_wait(line.tracks[label], record),
        )
        takes.append(take)
    return takes


def reel_of(data: Dataset, wanted: str | None = None, title: str | None = None) -> Reel:
    """`wanted` is a round's number, "p95" or "worst". Without it, the round is the typical one."""
    line = excerpts.lined_up(data)
    chosen = _chosen(data, line, wanted)
    takes = _takes(data, line, chosen)

    which = f"Round {chosen.number:,} of {len(line.rounds):,}"
    if case := excerpts.case_of_round(data, chosen):
        which += f" ({case})"
    heading = f"{HEADINGS.get(wanted, 'One round')}, at its true pace"
    about = f"{which}. {overview.provenance(data)}"
    if len(takes) > MOST_PANES:
        about = f"The first {MOST_PANES} of {len(takes):,} targets. {about}"
    if title:
        about = f"{heading}. {about}"
    return Reel(one_line(title or heading), overview.simulated_label(data), about, takes[:MOST_PANES])
