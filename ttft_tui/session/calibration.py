"""Finds how much filler makes so many tokens, by probing each server off the record."""

import tempfile
from collections.abc import Callable
from http import HTTPStatus

from msgspec.structs import replace

from ttft_tui.core import events, limits
from ttft_tui.core.errors import TtftError
from ttft_tui.core.plan import Ask, Case, Plan, Prompt
from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND
from ttft_tui.planning.filler import Filler
from ttft_tui.planning.lengths import LETTERS, Layout, probes_by_length
from ttft_tui.planning.setup import Setup
from ttft_tui.session.engine_process import Engine

# The first guesses, until a server's counts say better.
FILLER_CHARS_PER_TOKEN = 4.6
SYSTEM_CHARS_PER_TOKEN = 4
TOKENS_BESIDE_FILLER = 26  # the marker, the question and a usual chat template

FEWEST_CHARS = 2
# This leaves room for characters of more than one byte.
MOST_CHARS = limits.PROMPT_BYTES // 2
# Two counts that are closer than this give no useful ratio.
FEWEST_TOKENS_APART = 15
# The share of a length by which a prompt may miss it.
CLOSE_ENOUGH = 0.005
# Once a count of TRUSTED_TOKENS has given the ratio, a count under this share of the length means a cut prompt.
CUT_BELOW_SHARE = 0.9
TRUSTED_TOKENS = 300
# Only the count of input tokens is wanted, and some providers refuse a lower cap.
PROBE_MAX_TOKENS = 16
# A probe that fails is sent again, unless its server asks for a longer rest than this.
TRIES = 3
LONGEST_REST_NS = 30 * SECOND
CHECK_STOPPED_EVERY_S = 0.1


def _reported_tokens(record: Record | None) -> int | None:
    if record is None or "estimated_tokens" in record.flags:
        return None
    return record.input_tokens


def _failed(record: Record) -> bool:
    """A reply that the cap left empty serves as well as any, if it has the count."""
    return record.status != "ok" and not _reported_tokens(record)


def _asks_for_long_rest(record: Record) -> bool:
    return record.rest_ns is not None and record.rest_ns > LONGEST_REST_NS


def _is_worth_retrying(record: Record | None) -> bool:
    """There is no record if the target was resting while the others were asked."""
    if record is None:
        return True
    return _failed(record) and record.status != "timeout" and not _asks_for_long_rest(record)


class Gauge:
    """What one server's counts say about characters per token.

    It is `silent` if the server answered with no count. It has a `failure` if a probe could not be got through.
    """

    def __init__(self, filler: Filler, layout: Layout) -> None:
        self.silent = False
        self.failure: Record | None = None
        self._filler = filler
        self._layout = layout
        self._tokens_by_chars: dict[int, int] = {}

    @property
    def has_counts(self) -> bool:
        return bool(self._tokens_by_chars)

    def prompt(self, chars: int) -> Prompt:
        chars = max(FEWEST_CHARS, min(chars, MOST_CHARS))
        return self._layout.prompt(self._filler.text(chars).rstrip())

    def guess(self, length: int) -> int:
        """The characters for this many tokens, going on from the nearest count seen."""
        chars, tokens = self._nearest(length)
        return max(FEWEST_CHARS, round(chars + (length - tokens) * self._chars_per_token()))

    def settled(self, length: int) -> bool:
        """Whether another probe would tell nothing new."""
        already_tried = self.guess(length) in self._tokens_by_chars
        gives_nothing = self.silent or self.failure is not None
        return gives_nothing or already_tried or self._close_enough(length) is not None

    def best(self, length: int) -> int:
        chars = self._close_enough(length)
        return self.guess(length) if chars is None else chars

    def note(self, chars: int, length: int, record: Record | None) -> bool:
        """False if the count is of no use: there was none, or the server cut the prompt to its window."""
        if record and _failed(record):
            self.failure = record
            return False
        tokens = _reported_tokens(record)
        self.silent = not tokens and not self.has_counts
        if not tokens:
            return False
        knows_ratio = any(seen >= TRUSTED_TOKENS for seen in self._tokens_by_chars.values())
        is_longest_yet = chars > max(self._tokens_by_chars, default=0)
        if knows_ratio and is_longest_yet and tokens < CUT_BELOW_SHARE * length:
            return False
        self._tokens_by_chars[chars] = tokens
        return True

    def _nearest(self, length: int) -> tuple[int, int]:
        """The characters and tokens of the probe that came nearest, or else those of the shortest prompt."""
        seen = self._tokens_by_chars
        if not seen:
            system_tokens = len(self._layout.system or "") // SYSTEM_CHARS_PER_TOKEN
            return FEWEST_CHARS, TOKENS_BESIDE_FILLER + system_tokens
        nearest = min(seen, key=lambda chars: abs(seen[chars] - length))
        return nearest, seen[nearest]

    def _chars_per_token(self) -> float:
        """Over the widest span seen."""
        seen = self._tokens_by_chars
        if not seen:
            return FILLER_CHARS_PER_TOKEN
        shortest = min(seen)
        longest = max(seen)
        tokens_apart = seen[longest] - seen[shortest]
        if tokens_apart < FEWEST_TOKENS_APART:
            return FILLER_CHARS_PER_TOKEN
        return (longest - shortest) / tokens_apart

    def _close_enough(self, length: int) -> int | None:
        """The characters of the first probe that was, if any was."""
        for chars, tokens in self._tokens_by_chars.items():
            if abs(tokens - length) <= CLOSE_ENOUGH * length:
                return chars
        return None


class _Prober:
    """Sends rounds of probes through an engine, and waits for each."""

    def __init__(self, engine: Engine, stopped: Callable[[], bool]) -> None:
        self._engine = engine
        self._stopped = stopped
        self._rounds = 0

    def ask(self, prompts: dict[str, Prompt]) -> dict[str, Record]:
        """Both are by target. Each record is that of the last try."""
        records: dict[str, Record] = {}
        for _ in range(TRIES):
            records |= self._ask_once(prompts)
            prompts = {label: prompt for label, prompt in prompts.items() if _is_worth_retrying(records.get(label))}
            if not prompts:
                break
        return records

    def _ask_once(self, prompts: dict[str, Prompt]) -> dict[str, Record]:
        by_target = {label: [prompt] for label, prompt in prompts.items()}
        case = Case(prompts=[], by_target=by_target, marker_letters=LETTERS)
        self._engine.send(Ask(case, labels=list(prompts)))
        self._rounds += 1
        records = {}
        while not self._stopped() and not self._engine.gone:
            for event in self._engine.take(wait_s=CHECK_STOPPED_EVERY_S):
                if isinstance(event, events.Ended):
                    records[event.target] = event.record
                elif isinstance(event, events.Progress) and event.idle and event.rounds == self._rounds:
                    return records
        raise TtftError("Calibration was cut short. Run again, or name a --tokenizer.")


def _probing_plan(setup: Setup, gauges: dict[str, Gauge], max_tokens: int, journal: str) -> Plan:
    """It has no stages, so the engine sends only what it is asked to. When to give up is decided here."""
    plan = setup.plan()
    settings = replace(setup.settings, max_tokens=max_tokens, pause_ns=0)
    return replace(
        plan,
        info=replace(plan.info, settings=settings),
        endpoints=[endpoint for endpoint in setup.endpoints if endpoint.target.label in gauges],
        stages=[],
        policy=replace(plan.policy, gives_up_on_targets=False),
        journal=journal,
        interactive=True,
    )


def _close_in(prober: _Prober, gauges: dict[str, Gauge], length: int, most_probes: int) -> None:
    """Probes each target until it is settled, or gives a count that is of no use."""
    labels = list(gauges)
    for _ in range(most_probes):
        guesses = {label: gauges[label].guess(length) for label in labels if not gauges[label].settled(length)}
        if not guesses:
            return
        records = prober.ask({label: gauges[label].prompt(chars) for label, chars in guesses.items()})
        labels = []
        for label, chars in guesses.items():
            useful = gauges[label].note(chars, length, records.get(label))
            if useful:
                labels.append(label)


def _probe(setup: Setup, gauges: dict[str, Gauge], max_tokens: int, stopped: Callable[[], bool]) -> None:
    engine = Engine(setup.secrets)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            engine.send(_probing_plan(setup, gauges, max_tokens, journal=f"{folder}/probes"))
            prober = _Prober(engine, stopped)
            for length, most_probes in probes_by_length(setup.settings.lengths).items():
                _close_in(prober, gauges, length, most_probes)
        finally:
            engine.close()


def _may_need_more_room(gauge: Gauge) -> bool:
    """A model that thinks may refuse so low a cap, or spend it and give no count."""
    if gauge.failure is None or gauge.has_counts:
        return False
    return gauge.failure.http_status in (HTTPStatus.OK, HTTPStatus.BAD_REQUEST)


def calibrate(setup: Setup, gauges: dict[str, Gauge], stopped: Callable[[], bool]) -> None:
    own_cap = setup.settings.max_tokens
    _probe(setup, gauges, PROBE_MAX_TOKENS, stopped)
    cramped = {label: gauge for label, gauge in gauges.items() if _may_need_more_room(gauge)}
    if cramped and own_cap > PROBE_MAX_TOKENS:
        for gauge in cramped.values():
            gauge.failure = None
        _probe(setup, cramped, own_cap, stopped)
