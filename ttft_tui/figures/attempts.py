"""A request as far as it has got, and the turn that it is a step of. Panes draw these."""

from dataclasses import dataclass, field
from functools import cached_property

from ttft_tui.core import events
from ttft_tui.core.allotment import TYPED
from ttft_tui.core.budget import Metric
from ttft_tui.core.record import Chunk, Record
from ttft_tui.figures import metrics, speech
from ttft_tui.figures.catalog import WAITS
from ttft_tui.figures.chunks import relabel, starts_answer
from ttft_tui.figures.speech import Listener, Utterance
from ttft_tui.figures.turns import is_over_with, whole_turn


@dataclass
class Attempt:
    began: events.Began
    start_ns: int
    chunks: list[Chunk] = field(default_factory=list)
    first_answer_ns: int | None = None
    relabelled: bool = False
    record: Record | None = None
    _listener: Listener = field(default_factory=Listener, compare=False)

    @property
    def first_token_ns(self) -> int | None:
        if self.record:
            return self.record.first_token_ns
        return self.chunks[0].at_ns if self.chunks else None

    @property
    def sentences(self) -> list[speech.Ready]:
        """Those that are whole so far. They are sought only when asked for, as most views have no use for them."""
        return self._listener.catch_up(self.chunks, self.record)

    def elapsed(self, now_ns: int) -> int:
        return self.record.end_ns if self.record else max(0, now_ns - self.start_ns)

    def reached(self, metric: Metric) -> int | None:
        """When the request got to the moment that the metric times, if it has.

        The first token, answer and sentence are known as they stream, and other waits once the request has ended.
        """
        if metric == "ttft":
            return self.first_token_ns
        if metric == "first_answer":
            return self.first_answer_ns
        if self.record:
            wait_ns: int | None = WAITS[metric].counted(self.record)
            return wait_ns
        if metric == "first_sentence" and self.sentences:
            return self.sentences[0].at_ns
        return None

    def follow(self, event: events.OfRequest) -> None:
        if isinstance(event, events.Streamed):
            self.chunks.append(event.chunk)
            if self.first_answer_ns is None and starts_answer(event.chunk):
                self.first_answer_ns = event.chunk.at_ns
        elif isinstance(event, events.Sent):
            self.start_ns = event.at_ns
        elif isinstance(event, events.Relabelled):
            self.chunks = relabel(self.chunks)
            self.first_answer_ns = None
            self.relabelled = True
            self._listener = Listener()
        elif isinstance(event, events.Ended):
            self.record = event.record
            _, self.first_answer_ns, _ = metrics.phases(event.record)


@dataclass
class ShownTurn:
    """Its clock starts with its first step, and runs on through the tools. A single prompt is a turn of one step."""

    steps: list[Attempt]

    @property
    def latest(self) -> Attempt:
        return self.steps[-1]

    @property
    def conversation(self) -> int | None:
        return self.steps[0].began.conversation

    @property
    def number(self) -> int | None:
        return self.steps[0].began.turn

    @property
    def round(self) -> int:
        return self.steps[0].began.round

    @property
    def prompt(self) -> str | None:
        return self.steps[0].began.prompt

    @property
    def is_typed(self) -> bool:
        case = self.steps[0].began.case
        return case is not None and case.prompt_label == TYPED

    @property
    def warmup(self) -> bool:
        return self.steps[0].began.warmup

    @property
    def record(self) -> Record | None:
        """The whole turn, once it is over."""
        last = self.latest.record
        return self._whole if last and is_over_with(last) else None

    @cached_property
    def _whole(self) -> Record:
        return whole_turn([step.record for step in self.steps if step.record])

    @property
    def awaits_tools(self) -> bool:
        return self.latest.record is not None and self.record is None

    @property
    def unusable(self) -> bool:
        return any(step.record and step.record.unusable for step in self.steps)

    def offset_ns(self, step: Attempt) -> int:
        return step.start_ns - self.steps[0].start_ns

    def elapsed(self, now_ns: int) -> int:
        return self.record.end_ns if self.record else max(0, now_ns - self.steps[0].start_ns)

    def reached(self, metric: Metric) -> int | None:
        steps = self.steps
        if WAITS[metric].only_if_ok:  # it describes the end
            steps = steps[-1:] if self.record else []
        for step in steps:
            wait_ns = step.reached(metric)
            if wait_ns is not None:
                return self.offset_ns(step) + wait_ns
        return None

    @property
    def utterances(self) -> list[Utterance]:
        ready = [
            sentence._replace(at_ns=self.offset_ns(step) + sentence.at_ns)
            for step in self.steps
            for sentence in step.sentences
        ]
        return speech.spoken(ready)
