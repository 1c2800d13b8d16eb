"""The one rule for whether requests may carry a sure verdict, with its reasons in words.

They may if the run was completed, its load was held, and no request failed through a fault of ours.
`figures/ledger.py` gathers the facts that are judged here.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ttft_tui.core.record import Level, Record
from ttft_tui.core.units import MS, SECOND, plural, show_duration
from ttft_tui.figures import metrics, stats
from ttft_tui.figures.tally import Tally

Verdict = stats.Verdict | Literal["inconclusive"]
Kind = Literal["under_way", "stopped", "cut_short", "skipped", "unreached", "load", "our_fault", "beyond_us"]

# How a run stands, besides the endings that a recording stores.
RUNNING = "running"
CRASHED = "crashed"
FINISHED = "finished"
ENDINGS = {
    "interrupted": "the run was interrupted",
    "max_cost": "the run reached its cost cap",
    "failed": "the run broke down",
    "worker_lost": "a worker was lost",
    CRASHED: "the run crashed",
}

# One request says nothing of how often a budget is kept.
FEWEST_FOR_A_VERDICT = 2
# A start this far behind its time is more than the jitter of a busy machine.
LATE_NS = 50 * MS
# A rate was not held if more than this share of its arrivals were late, or any was held up for long.
MOST_LATE = 0.05
HELD_UP_NS = SECOND
# Streams were not held if they spent more than this share of their time held up.
MOST_IDLE = 0.2
# A watch has no end to fall short of, and over weeks it loses the odd probe. It may lose this share of them.
MOST_PROBES_LOST = 0.01
# A conversation that fails loses its later turns, which are the slowest. A run may lose this share of its turns.
MOST_TURNS_LOST = 0.01


class Shortfall(NamedTuple):
    """`reason` is a clause about one target, which it calls "it". `advice` names flags."""

    kind: Kind
    reason: str
    advice: str = ""


@dataclass
class Sending:
    """What became of a target's requests. `planned` is 0 where there was no plan.

    `ours` failed through our fault. Of those, the `capped` ran into our output cap, and the rest into this machine.
    In conversations these count turns, and the `unreached` were to follow one that failed.
    """

    planned: int = 0
    sent: int = 0
    cancelled: int = 0
    ours: int = 0
    capped: int = 0
    stopped: bool = False
    rest_ns: int = 0
    unreached: int = 0
    in_turns: bool = False

    @property
    def unsent(self) -> int:
        return max(0, self.planned - self.sent - self.unreached)

    @property
    def unit(self) -> str:
        return "turn" if self.in_turns else "request"

    def include(self, other: "Sending") -> None:
        """A case that got more than was planned does not make up for one that got less."""
        self.planned += max(other.planned, other.sent)
        self.sent += other.sent
        self.cancelled += other.cancelled
        self.ours += other.ours
        self.capped += other.capped
        self.stopped = self.stopped or other.stopped
        self.rest_ns += other.rest_ns
        self.unreached += other.unreached
        self.in_turns = self.in_turns or other.in_turns


@dataclass
class Setbacks:
    """What a target has met in any case, which may be why requests of another were never sent."""

    stopped: bool = False
    rested: bool = False
    timed_out: bool = False


@dataclass
class Load:
    """One level of load on a target: either `arrivals` at a rate, or else so many `streams` at once."""

    streams: int | None
    most_open: int = 0
    busy_ns: int = 0
    idle_ns: int = 0
    arrivals: int = 0
    late: int = 0
    latest_ns: int = 0


def verdict(tally: Tally, shortfalls: list[Shortfall]) -> Verdict | None:
    """What may be said of these requests. The tally's own verdict is only what they show by themselves.

    A sure fail stands: its misses are the target's own, and came under no more load than was asked for.
    That is not so where this client was itself overloaded.
    """
    _, judged = tally.score
    seen = tally.verdict if judged >= FEWEST_FOR_A_VERDICT else None
    fail_stands = seen == "fail" and all(shortfall.kind != "beyond_us" for shortfall in shortfalls)
    if not shortfalls or fail_stands or tally.budget.limit_ns is None:
        return seen
    if is_only_under_way(shortfalls):
        return "likely_pass" if seen == "pass" else seen
    return "inconclusive"


def is_only_under_way(shortfalls: list[Shortfall]) -> bool:
    """Whether nothing is wrong but that the run has yet to end."""
    return {shortfall.kind for shortfall in shortfalls} == {"under_way"}


def befell_all_alike(shortfalls: list[Shortfall]) -> bool:
    """Whether the rounds that were run are still a fair race, as when the whole run ended early."""
    return all(shortfall.kind in ("under_way", "cut_short") for shortfall in shortfalls)


def show(shortfalls: list[Shortfall]) -> str:
    return "; ".join(shortfall.reason for shortfall in shortfalls)


def _were(count: int) -> str:
    return "was" if count == 1 else "were"


def _planned(sending: Sending) -> str:
    return plural(sending.planned, f"planned {sending.unit}")


def _what_is_missing(sending: Sending) -> str:
    clauses = []
    if sending.unsent:
        of_all = f"{sending.unsent:,} of {_planned(sending)}"
        clauses.append(f"{of_all} {_were(sending.unsent)} never sent")
    if sending.cancelled:
        clauses.append(f"{plural(sending.cancelled, 'open ' + sending.unit)} {_were(sending.cancelled)} cancelled")
    return " and ".join(clauses)


def of_completion(sending: Sending, setbacks: Setbacks, ending: str, in_rounds: bool) -> Shortfall | None:
    """Was every planned request sent and seen to its end, by a target that was still going?"""
    missing = _what_is_missing(sending) if sending.planned else ""
    if not missing:
        return Shortfall("stopped", "it stopped after failing") if sending.stopped else None
    if setbacks.stopped:
        return Shortfall("stopped", f"it stopped after failing, so {missing}")
    ended = f"{sending.sent - sending.cancelled:,} of {_planned(sending)}"
    if ending == RUNNING:
        return Shortfall("under_way", f"the run is not over, with {ended} done")
    if ending == CRASHED:  # requests that were open left no record, so more may have been sent
        return Shortfall("cut_short", f"{ENDINGS[CRASHED]}, with {ended} done")
    if ending != FINISHED:
        return Shortfall("cut_short", f"{ENDINGS.get(ending, 'the run ended early')}, so {missing}")
    if not sending.unsent or not (setbacks.rested or setbacks.timed_out):
        return Shortfall("cut_short", f"it left the run early, so {missing}")
    why = "while resting" if setbacks.rested else "while its requests timed out"
    if in_rounds:
        return Shortfall("skipped", f"it skipped {plural(sending.unsent, 'round')} {why}, so {missing}")
    return Shortfall("skipped", f"it was left behind {why}, so {missing}")


def of_conversations(sending: Sending) -> Shortfall | None:
    if sending.unreached <= MOST_TURNS_LOST * sending.planned:
        return None
    lost = f"{sending.unreached:,} of {_planned(sending)} {_were(sending.unreached)} never reached"
    return Shortfall("unreached", f"{lost}, as a failure ends its conversation")


def of_our_faults(sending: Sending) -> Shortfall | None:
    if not sending.ours:
        return None
    of_all = f"of {plural(sending.sent, sending.unit)}"
    clauses = []
    if on_this_machine := sending.ours - sending.capped:
        clauses.append(f"{on_this_machine:,} {of_all} failed through a fault of this machine, not of the target")
    if sending.capped:
        clauses.append(f"{sending.capped:,} {of_all} used up the output cap on unseen thinking")
    return Shortfall("our_fault", "; ".join(clauses), "Raise --max-tokens." if sending.capped else "")


def of_abandoned(tally: Tally, records: list[Record]) -> Shortfall | None:
    """A request that was cancelled before its first token is left out. Would those that were late turn the verdict?"""
    limit_ns = tally.budget.limit_ns
    if limit_ns is None:
        return None
    abandoned = [record for record in records if record.status == "cancelled" and record.first_token_ns is None]
    late = sum(record.end_ns > limit_ns and not metrics.is_run_up(record) for record in abandoned)
    met, judged = tally.score
    if stats.verdict(met, judged + late) == stats.verdict(met, judged):
        return None
    return Shortfall("cut_short", f"{plural(late, 'request')} {_were(late)} cancelled after waiting past the budget")


def of_level(level: Level | None, ending: str) -> Shortfall | None:
    """Was a level of a search held, and seen to its end?"""
    if level is not None:
        return Shortfall("beyond_us" if level.beyond_us else "load", level.shortfall) if level.shortfall else None
    if ending == RUNNING:
        return Shortfall("under_way", "this level is still being measured")
    return Shortfall("cut_short", f"{ENDINGS.get(ending, 'the search ended')} before this level had its verdict")


def of_probes(sending: Sending, every_ns: int) -> list[Shortfall]:
    """Did a watch see nearly all the probes that were due?"""
    skipped = sending.rest_ns // every_ns
    if skipped + sending.ours <= MOST_PROBES_LOST * (sending.sent + skipped):
        return []
    found = []
    if skipped:
        found.append(Shortfall("skipped", f"it skipped probes during rests of {show_duration(sending.rest_ns)} in all"))
    if faults := of_our_faults(sending):
        found.append(faults)
    return found


def of_load(load: Load, all_sent: bool) -> Shortfall | None:
    """Did the target get the load that was asked for?"""
    if load.arrivals:
        return _of_arrivals(load)
    if load.streams is None or load.streams == 1:
        return None
    asked = f"the load of {load.streams:,} streams was not held"
    if load.idle_ns > MOST_IDLE * (load.busy_ns + load.idle_ns):
        share = load.idle_ns / (load.busy_ns + load.idle_ns)
        return Shortfall("load", f"{asked}, as they spent {share:.0%} of their time resting or waiting to connect")
    if all_sent and 0 < load.most_open < load.streams:
        return Shortfall("load", f"{asked}, as at most {load.most_open:,} {_were(load.most_open)} open", "Raise -n.")
    return None


def _of_arrivals(load: Load) -> Shortfall | None:
    if load.late <= MOST_LATE * load.arrivals and load.latest_ns <= HELD_UP_NS:
        return None
    late = f"{load.late:,} of {plural(load.arrivals, 'request')} left late, by up to {show_duration(load.latest_ns)}"
    return Shortfall("load", f"the load was not held, as {late}")
