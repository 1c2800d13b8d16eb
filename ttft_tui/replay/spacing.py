"""When each recorded request plays: as it was recorded, or lined up with others in rounds."""

from collections import defaultdict

from msgspec.structs import replace

from ttft_tui.core.options import in_rounds
from ttft_tui.core.periods import Period
from ttft_tui.core.plan import BREATH_NS
from ttft_tui.core.units import MS, SECOND
from ttft_tui.recording.store import Stored
from ttft_tui.replay.clip import Clip, Passage, passages

# Long enough to read as a pause, and short enough not to bore.
LONGEST_IDLE_NS = 1200 * MS
BETWEEN_PARTS_NS = SECOND
WARMUP_ROUND = 0


def on_one_clock(parts: list[Stored], period: Period) -> list[Clip]:
    """One recording's requests in order of time, with rounds numbered on from part to part."""
    clips = []
    offset_ns = 0
    last_round = 0
    for part in parts:
        first_round = min((record.round for record in part.records if record.round != WARMUP_ROUND), default=1)
        round_offset = last_round + 1 - first_round if len(parts) > 1 else 0
        for index, record in sorted(enumerate(part.records), key=lambda pair: pair[1].began_ns):
            number = WARMUP_ROUND if record.round == WARMUP_ROUND else record.round + round_offset
            last_round = max(last_round, number)
            if not period.holds(record.started_at):
                continue
            moved = replace(
                record, began_ns=record.began_ns + offset_ns, start_ns=record.start_ns + offset_ns, round=number
            )
            clips.append(Clip(moved, part, index))
        part_ns = max((record.start_ns + record.end_ns for record in part.records), default=0)
        offset_ns += part_ns + BETWEEN_PARTS_NS
    return clips


def even_out_idle_time(clips: list[Clip], longest_ns: int = LONGEST_IDLE_NS) -> None:
    """Moves the clips in place, so that the first begins at zero. Overlaps and the wait for tools stay as they were."""
    if not clips:
        return
    shift_ns = -clips[0].began_ns
    busy_until_ns = 0
    previous_round = None
    for passage in passages(clips):
        record = passage.clips[0].record
        idle_ns = record.began_ns + shift_ns - busy_until_ns
        if idle_ns > 0:
            starts_a_round = in_rounds(record.concurrency) and record.round != previous_round
            shortest_ns = BREATH_NS if starts_a_round else 0
            wanted_ns = min(max(idle_ns, shortest_ns), longest_ns)
            shift_ns += wanted_ns - idle_ns
        for clip in passage.clips:
            clip.record.began_ns += shift_ns
            clip.record.start_ns += shift_ns
        busy_until_ns = max(busy_until_ns, passage.end_ns)
        previous_round = record.round


def lined_up(recordings: list[list[Clip]]) -> list[list[Clip]]:
    """Each recording's first round together, then each one's second, and so on."""
    rounds_of_each = [_by_round(clips) for clips in recordings]
    moved_of_each: list[list[Clip]] = [[] for _ in recordings]
    at_ns = 0
    for place in range(max(map(len, rounds_of_each), default=0)):
        lengths_ns = []
        for rounds, moved in zip(rounds_of_each, moved_of_each, strict=True):
            if place < len(rounds):
                for passage in rounds[place]:
                    moved += passage.moved(at_ns, number=place + 1)
                    lengths_ns.append(passage.record.end_ns)
        at_ns += max(lengths_ns) + BREATH_NS
    return moved_of_each


def _by_round(clips: list[Clip]) -> list[list[Passage]]:
    """What each round holds, in the order of the rounds' numbers. Warm-ups are left out."""
    rounds = defaultdict(list)
    for passage in passages(clips):
        rounds[passage.clips[0].record.round].append(passage)
    return [rounds[number] for number in sorted(rounds) if number != WARMUP_ROUND]
