"""Finds how much filler makes so many tokens, by probing each server off the record."""

import tempfile
from collections.abc import Callable

from msgspec.structs import replace

from ttft_tui.core import events, limits
from ttft_tui.core.errors import TtftError
from ttft_tui.core.plan import Ask, Case, Prompt
from ttft_tui.core.record import Record
from ttft_tui.planning import lengths
from ttft_tui.planning.filler import Filler
from ttft_tui.planning.lengths import Layout
from ttft_tui.planning.setup import PROBES, Setup
from ttft_tui.session.engine_process import Engine

CHARS_PER_TOKEN = 4.6
CLOSE_ENOUGH = 0.005
PROBE_MAX_TOKENS = 16


class Gauge:
    """What one server's counts say about characters per token."""

    def __init__(self, filler: Filler, layout: Layout) -> None:
        self._filler, self._layout = filler, layout
        self.seen: dict[int, int] = {}  # tokens by characters of filler
        self.silent = False

    def prompt(self, chars: int) -> Prompt:
        return self._layout.prompt(self._filler.text(max(2, min(chars, limits.PROMPT_BYTES // 2))).rstrip())

    def _ratio(self) -> float:
        if len(self.seen) > 1 and (more := self.seen[high := max(self.seen)] - self.seen[low := min(self.seen)]) >= 15:
            return (high - low) / more
        return CHARS_PER_TOKEN

    def guess(self, length: int) -> int:
        """From the nearest count seen, at the ratio seen over the widest span."""
        base = 2, 14 + len(self._layout.system or "") // 4 + 12
        chars, tokens = min(self.seen.items(), key=lambda pair: abs(pair[1] - length), default=base)
        return max(2, round(chars + (length - tokens) * self._ratio()))

    def settled(self, length: int) -> bool:
        return (
            self.silent
            or self.guess(length) in self.seen
            or any(abs(t - length) <= CLOSE_ENOUGH * length for t in self.seen.values())
        )

    def best(self, length: int) -> int:
        near = [chars for chars, tokens in self.seen.items() if abs(tokens - length) <= CLOSE_ENOUGH * length]
        return near[0] if near else self.guess(length)

    def note(self, chars: int, length: int, record: Record | None) -> bool:
        """False if the count is of no use: there was none, or the server cut the prompt to its window."""
        tokens = record.input_tokens if record and "estimated_tokens" not in record.flags else None
        self.silent = not tokens and not self.seen
        if not tokens or (tokens < 0.9 * length and max(self.seen.values(), default=0) >= 300):
            return False
        self.seen[chars] = tokens
        return True


def calibrate(setup: Setup, gauges: dict[str, Gauge], stopped: Callable[[], bool]) -> None:
    endpoints = [endpoint for endpoint in setup.endpoints if endpoint.target.label in gauges]
    plan = setup.plan()
    info = replace(plan.info, settings=replace(setup.settings, max_tokens=PROBE_MAX_TOKENS, pause_ns=0))
    engine = Engine(setup.secrets)
    # A middling length first gives the ratio cheaply, and shows up a server that cuts long prompts.
    wanted = sorted({*setup.settings.lengths, *[100, 500] * (max(setup.settings.lengths) > 500)})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            engine.send(
                replace(plan, info=info, endpoints=endpoints, stages=[], journal=f"{folder}/probes", interactive=True)
            )
            asked = 0
            for length in wanted:
                open_ = dict(gauges)
                for _ in range(PROBES if length in setup.settings.lengths else 1):
                    sizes = {label: gauge.guess(length) for label, gauge in open_.items() if not gauge.settled(length)}
                    if not sizes:
                        break
                    by_target = {label: [gauges[label].prompt(chars)] for label, chars in sizes.items()}
                    engine.send(Ask(Case(prompts=[], by_target=by_target, marker_letters=lengths.LETTERS), list(sizes)))
                    asked += 1
                    records = _await_round(engine, asked, stopped)
                    open_ = {
                        n: gauges[n] for n, chars in sizes.items() if gauges[n].note(chars, length, records.get(n))
                    }
        finally:
            engine.close()


def _await_round(engine: Engine, number: int, stopped: Callable[[], bool]) -> dict[str, Record]:
    records = {}
    while not (stopped() or engine.gone):
        for event in engine.take(wait_s=0.1):
            if isinstance(event, events.Ended):
                records[event.target] = event.record
            elif isinstance(event, events.Progress) and event.idle and event.rounds == number:
                return records
    raise TtftError("Calibration was cut short. Run again, or name a --tokenizer.")
