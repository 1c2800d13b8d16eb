"""What gave way at a level of load that missed the budget, from the requests and the server's own metrics."""

from collections import Counter
from typing import NamedTuple

from ttft_tui.analysis.findings.finding import Figures, commonest_failure, figures
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median
from ttft_tui.core.record import Record, ServerState
from ttft_tui.core.units import plural, show_duration
from ttft_tui.figures import metrics

TOO_MANY_REQUESTS = 429
# A cache this full has no room for another request.
FULL_MEMORY = 0.9
# Something must hold in this share of the server's states to explain a level.
OFTEN = 0.25
# While requests wait, a server with fixed slots is running its full number in nearly every state.
NEARLY_ALWAYS = 0.7
SLOWER_STREAMS = 1.3


class Cause(NamedTuple):
    """`clause` follows words such as "at 52 users,"."""

    name: str
    clause: str
    evidence: str


def _states_during(level: Group) -> list[ServerState]:
    states = []
    for piece in level.pieces:
        counted = [record for record in piece.records if metrics.counts(record)]
        spans = sorted((record.start_ns, record.start_ns + record.end_ns) for record in counted)
        own = [state for state in piece.part.info.server_states if state.target == piece.target]
        states += _within(own, spans)
    return states


def _within(states: list[ServerState], spans: list[tuple[int, int]]) -> list[ServerState]:
    """Both are in order of time. A level may have been held twice, with others between."""
    found = []
    place = 0
    open_until_ns = 0
    for state in states:
        while place < len(spans) and spans[place][0] <= state.at_ns:
            open_until_ns = max(open_until_ns, spans[place][1])
            place += 1
        if state.at_ns <= open_until_ns:
            found.append(state)
    return found


def _of_failures(missed: list[Record]) -> Cause | None:
    failed = [record for record in missed if metrics.failed(record) and record.status != "timeout"]
    if len(failed) <= len(missed) / 2:
        return None
    limited = sum(record.http_status == TOO_MANY_REQUESTS for record in failed)
    if limited > len(failed) / 2:
        return Cause(
            "rate_limit", "it hits a rate limit", f"It turned away {plural(limited, 'request')} with HTTP 429."
        )
    return Cause("failures", "requests fail", commonest_failure(failed))


def _of_memory(states: list[ServerState]) -> Cause | None:
    counts = [state.preemptions for state in states if state.preemptions is not None]
    preempted = round(max(counts) - min(counts)) if counts else 0
    full = [state for state in states if (state.memory_used or 0) >= FULL_MEMORY and state.waiting]
    if preempted:
        return Cause("memory", "its cache memory runs out", f"It had to set aside {plural(preempted, 'request')}.")
    if full and len(full) >= OFTEN * len(states):
        fullest = max(state.memory_used or 0 for state in full)
        return Cause("memory", "its cache memory runs out", f"Requests waited while it was up to {fullest:.0%} full.")
    return None


def _of_queue(states: list[ServerState]) -> Cause | None:
    queued = [state for state in states if state.waiting]
    if not queued or len(queued) < OFTEN * len(states):
        return None
    longest = max(state.waiting or 0 for state in queued)
    evidence = f"Its metrics showed up to {longest:,.0f} waiting"
    running, times = Counter(state.running for state in queued).most_common(1)[0]
    is_at_a_ceiling = times >= NEARLY_ALWAYS * len(queued) and running == max(state.running or 0 for state in states)
    if running and is_at_a_ceiling:
        slots = plural(round(running), "slot")
        return Cause("queue", f"requests queue for its {slots}", f"{evidence}, with {running:,.0f} running.")
    return Cause("queue", "requests queue in the server", f"{evidence}.")


def _median_of(group: Group, field: str) -> float | None:
    return median([getattr(record, field) for record in group.counted])


def _of_streaming(level: Group, missed: list[Record], lightest: Group) -> Cause | None:
    """It is to blame if the streams slowed, and most misses had lost more time after their first token than before."""
    usual_ns = _median_of(lightest, "tpot_ns")
    slowed_ns = _median_of(level, "tpot_ns")
    usual_start_ns = _median_of(lightest, "first_token_ns")
    usual_wait_ns = lightest.tally.sample(level.budget.metric).percentile(0.5).value
    if not (usual_ns and slowed_ns and usual_start_ns and usual_wait_ns) or slowed_ns < SLOWER_STREAMS * usual_ns:
        return None

    def lost_it_streaming(record: Record) -> bool:
        wait_ns, _ = metrics.wait(record, level.budget.metric)
        if wait_ns is None or record.first_token_ns is None or level.budget.limit_ns is None:
            return False
        fell_behind_a_reader = wait_ns <= level.budget.limit_ns
        return fell_behind_a_reader or record.first_token_ns - usual_start_ns < (wait_ns - usual_wait_ns) / 2

    if sum(map(lost_it_streaming, missed)) <= len(missed) / 2:
        return None
    evidence = f"A token took {show_duration(slowed_ns)}, against {show_duration(usual_ns)} under the lightest load."
    return Cause("streaming", "its streams slow down", evidence)


def _of_first_tokens(level: Group, states: list[ServerState]) -> Cause:
    queue_ns = _median_of(level, "server_queue_ns")
    prefill_ns = _median_of(level, "server_prefill_ns")
    if queue_ns and queue_ns > (prefill_ns or 0):
        return Cause("queue", "requests queue in the server", f"By its own word, for {show_duration(queue_ns)} each.")
    if any(state.waiting is not None for state in states):
        evidence = "First tokens came late, though its metrics showed no queue."
        return Cause("prefill", "it falls behind in reading prompts", evidence)
    evidence = (
        "That is a queue or the reading of prompts. The server's own metrics would tell which, but none were read."
    )
    return Cause("unknown", "first tokens come too late", evidence)


def cause_of(level: Group, lightest: Group) -> Cause | None:
    """None where replies were only unusable, which is no matter of load."""
    missed = [record for record in level.counted if metrics.within(record, level.budget) is False]
    missed = [record for record in missed if not record.unusable]
    if not missed:
        return None
    states = _states_during(level)
    found = _of_failures(missed) or _of_streaming(level, missed, lightest) or _of_memory(states) or _of_queue(states)
    return found or _of_first_tokens(level, states)


def limit_figures(target: str, kept: Group | None, missed: Group | None = None, cause: Cause | None = None) -> Figures:
    """Of the highest level that kept the budget, and the one beyond it."""
    return figures(
        target=target,
        kept=kept.key["concurrency"] if kept else None,
        missed=missed.key["concurrency"] if missed else None,
        tokens_per_s=kept.flow.output_tokens_per_s if kept else None,
        cause=cause.name if cause else None,
    )
