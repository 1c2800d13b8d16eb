"""What a pane says beneath its text: where a held run would send, or what went wrong."""

from collections.abc import Callable

from ttft_tui.core.fitting import divide_up
from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line
from ttft_tui.core.units import SECOND
from ttft_tui.figures.words import show_unusable
from ttft_tui.planning.plan_words import place_of
from ttft_tui.ui.widgets.scene import Scene

# A text, and the role of its colour.
Sentence = tuple[str, str]


def notice(scene: Scene, key_for: Callable[[str], str]) -> list[Sentence]:
    lane = scene.lane
    if scene.held:
        return _before_the_start(scene, key_for)
    rest_ns = lane.rest_left(scene.now_ns)
    shown_record = lane.shown.record if lane.shown else None
    record = lane.last if lane.stopped or rest_ns else shown_record
    if record is None:
        return []

    sentences = []
    if rest_ns:
        sentences.append((f"Resting for {divide_up(rest_ns, SECOND)} s more.", "warn"))
    if problem := _problem(record):
        sentences.append(problem)
    if lane.stopped:
        retry = f" Press {key_for('again')} to retry." if scene.live else ""
        sentences.append((f"Stopped.{retry}", "muted"))
    return sentences


def _before_the_start(scene: Scene, key_for: Callable[[str], str]) -> list[Sentence]:
    target = scene.lane.target
    where = f"to {one_line(place_of(target))}\nkey {one_line(target.key_origin)}"
    keys = f"Press {key_for('pause')} to start, or {key_for('settings')} to change anything."
    return [(where, "text"), (", ".join(scene.plan), "muted"), (keys, "accent")]


def _problem(record: Record) -> Sentence | None:
    if record.error:
        return one_line(record.error), "bad"
    if record.unusable and record.conversation is None:  # a conversation says so beside the step
        return show_unusable(record.unusable), "bad"
    if "capped" in record.flags and record.first_answer_ns is None:
        return "The cap ran out while thinking. Raise --max-tokens.", "warn"
    if "buffered" in record.flags or "not_streamed" in record.flags:
        return "All at once: this reply did not stream.", "warn"
    return None
