"""One turn as lines: the question with its wait, then each step's words, tool calls and results."""

import math
from functools import lru_cache
from itertools import pairwise

from rich.segment import Segment
from rich.style import Style

from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.core.units import MS, plural, show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.attempts import Attempt, ShownTurn
from ttft_tui.figures.chunks import joined, tokens_so_far
from ttft_tui.figures.speech import SHORTEST_SILENCE_NS, Utterance
from ttft_tui.figures.words import show_unusable
from ttft_tui.ui.lines import Line, clip_rows, spread, wrap
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.prose import painted, prose_rows
from ttft_tui.ui.widgets.scene import Scene
from ttft_tui.ui.widgets.transcript import CURSOR, REASONING_MARGIN, placeholder

CALL = "→ "
RESULT = "← "
FAULT = "✗ "
SPEECH = "♪ "
QUESTION_ROWS = 2
CALL_ROWS = 2
THINKING_ROWS = 3
# More than these rows could show, so that a huge text is never wrapped whole.
EXCERPT_CHARS = 600
WAIT_CELLS = 9
NS_PER_DOT = 100 * MS
MOST_DOTS = 30


@lru_cache(maxsize=256)
def _wrapped(text: str, width: int) -> list[str]:
    """Most frames bring nothing new."""
    return [line.rstrip(" ") for line in wrap(printable(text.replace("\r", "")).strip(), width)]


_prose = lru_cache(maxsize=256)(prose_rows)


def excerpt(text: str, width: int, rows: int) -> list[str]:
    lines = _wrapped(one_line(shorten(text, EXCERPT_CHARS)), width)
    return clip_rows(lines, rows, width)


def _marked(mark: str, texts: list[str], style: Style) -> list[Line]:
    """The mark is on the first line, and the others are indented under it."""
    return [[Segment((" " * len(mark) if row else mark) + text, style)] for row, text in enumerate(texts)]


class TurnLines:
    def __init__(self, turn: ShownTurn, scene: Scene, width: int, ink: Palette) -> None:
        self._turn = turn
        self._scene = scene
        self._width = width
        self._ink = ink

    def steps(self) -> list[Line]:
        steps = self._turn.steps
        if self._scene.view == "spoken":
            return self._heard() + [line for step in steps for line in self._faults(step)]
        lines = []
        for step, following in pairwise(steps):
            lines += self._reply(step) + self._faults(step) + self._results(step, following)
        return lines + self._reply(steps[-1]) + self._faults(steps[-1])

    def question(self, rows: int = QUESTION_ROWS) -> list[Line]:
        """A single prompt has none, as it stands above the panes."""
        if self._turn.conversation is None:
            return []
        ink, scene = self._ink, self._scene
        number = f"{self._turn.number} "
        texts = excerpt(self._turn.prompt or "", self._width - len(number) - WAIT_CELLS, rows)
        first, *rest = texts or [""]
        style = ink("muted", italic=True)
        heading = [Segment(number, ink("text" if scene.blind else scene.color, bold=True)), Segment(first, style)]
        indent = " " * len(number)
        return [spread(heading, self._wait(), self._width, ink()), *([Segment(indent + text, style)] for text in rest)]

    def _wait(self) -> Line:
        """By the budget's metric, like the chart below it."""
        turn, budget = self._turn, self._scene.board.budget
        if self._scene.blind:
            return []
        wait_ns = turn.reached(budget.metric)
        if wait_ns is None and turn.record is None:
            return []
        is_late = wait_ns is None or (budget.limit_ns is not None and wait_ns > budget.limit_ns)
        role: str | int = "warn" if is_late else self._scene.color
        if turn.unusable or (turn.record and metrics.failed(turn.record)):
            role = "bad"
        return [Segment(show_duration(wait_ns), self._ink(role, bold=True))]

    def _reply(self, step: Attempt) -> list[Line]:
        ink, view = self._ink, self._scene.view
        is_open = step.record is None
        if view == "buffered" and is_open:
            return []
        if view == "placeholder" and is_open and step.first_answer_ns is None:
            return [placeholder(step.elapsed(self._scene.now_ns), ink)]
        lines = self._thinking(step) if view == "reasoning" else []
        if words := joined(step.chunks, "answer").strip():
            lines += [painted(row, ink) for row in _prose(words, self._width - len(CURSOR))]
        for call in joined(step.chunks, "tool").splitlines():
            lines += _marked(CALL, excerpt(call, self._width - len(CALL + CURSOR), CALL_ROWS), ink("accent"))
        if lines and is_open:
            lines[-1].append(Segment(CURSOR, ink("muted" if self._scene.blind else self._scene.color)))
        return lines

    def _thinking(self, step: Attempt) -> list[Line]:
        """The latest thoughts while it thinks, and then only that it did."""
        thoughts = [chunk for chunk in step.chunks if chunk.kind == "reasoning" and chunk.text]
        if not thoughts:
            return []
        style = self._ink("reasoning", italic=True)
        if step.record is None and step.first_answer_ns is None:
            texts = _wrapped(joined(thoughts), self._width - len(REASONING_MARGIN + CURSOR))[-THINKING_ROWS:]
        elif self._scene.blind:
            texts = ["thought"]
        else:
            texts = [f"thought · ~{plural(tokens_so_far(thoughts), 'token')}"]
        return [[Segment(REASONING_MARGIN + text, style)] for text in texts]

    def _results(self, step: Attempt, following: Attempt) -> list[Line]:
        """A line for what the tools gave back, with the time that they took."""
        muted = self._ink("muted")
        took_ns = following.start_ns - step.start_ns - step.elapsed(self._scene.now_ns)
        took = [] if self._scene.blind else [Segment(f" {show_duration(max(0, took_ns))}", muted)]
        if step.record and step.record.status != "ok":
            text = f"{FAULT}{one_line(step.record.error or step.record.status)} It was sent again after"
            return [spread([Segment(text, self._ink("bad"))], took, self._width, self._ink())]
        text = one_line(shorten(following.began.prompt or "", EXCERPT_CHARS))
        return [spread([Segment(RESULT + text, muted)], took, self._width, self._ink())]

    def _faults(self, step: Attempt) -> list[Line]:
        record = step.record
        if record is None or record.conversation is None or not record.unusable or self._scene.blind:
            return []
        texts = _wrapped(show_unusable(record.unusable), self._width - len(FAULT))
        return _marked(FAULT, texts, self._ink("bad", bold=True))

    def _heard(self) -> list[Line]:
        """Each sentence after the silence before it. Words brighten as the voice gets to them."""
        turn, scene = self._turn, self._scene
        is_past = scene.at_rest or turn is not scene.lane.turn
        at_ns = scene.now_ns - turn.steps[0].start_ns
        utterances = turn.utterances
        lines = []
        for utterance in utterances:
            if utterance.silence_ns:
                lines.append(self._silence(utterance.silence_ns))
            lines += self._sentence(utterance, len(utterance.text) if is_past else utterance.heard_chars(at_ns))
        quiet_for_ns = turn.elapsed(scene.now_ns) - (utterances[-1].end_ns if utterances else 0)
        is_still_quiet = turn.record is None or not utterances
        if is_still_quiet and quiet_for_ns >= SHORTEST_SILENCE_NS:
            lines.append(self._silence(quiet_for_ns))
        return lines

    def _silence(self, silence_ns: int) -> Line:
        """In a blind test it is only felt: dots or a figure would be a stopwatch."""
        if self._scene.blind:
            return [Segment("…", self._ink("waiting"))]
        words = f" {show_duration(silence_ns)} of silence"
        dots = min(math.ceil(silence_ns / NS_PER_DOT), MOST_DOTS, max(1, self._width - len(words)))
        return [Segment("·" * dots + words, self._ink("waiting"))]

    def _sentence(self, utterance: Utterance, heard_chars: int) -> list[Line]:
        ink = self._ink
        lines = []
        for row, text in enumerate(_wrapped(one_line(utterance.text), self._width - len(SPEECH))):
            mark = Segment(" " * len(SPEECH) if row else SPEECH, ink("muted"))
            cut = max(0, heard_chars)
            lines.append([mark, Segment(text[:cut], ink("answer")), Segment(text[cut:], ink("muted"))])
            heard_chars -= len(text)
        return lines
