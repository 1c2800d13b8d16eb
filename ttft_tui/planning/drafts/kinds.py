"""The kinds of run that the app can start, and the fields of each."""

from typing import NamedTuple

from ttft_tui.core.option_kinds import Count, Duration, Option, Text
from ttft_tui.core.options import NOT_IN_A_RERUN, NOT_IN_A_SEARCH, OPTIONS, Section
from ttft_tui.planning.capacity import USUAL_UP_TO
from ttft_tui.planning.probes import USUAL_EVERY

# The flags that only one command has.
OWN_FIELDS: dict[str, Option] = {
    "up_to": Count(
        spelling="--up-to",
        title="Most users",
        help="The most users to try. Default {default}.",
        section=Section.HOW,
        low=1,
        high=10**6,
        default=USUAL_UP_TO,
    ),
    "every": Duration(
        spelling="--every",
        title="Probe every",
        also="interval",
        help="The time between probes. Default {default}.",
        section=Section.HOW,
        default=USUAL_EVERY,
    ),
    "only": Text(
        spelling="--only",
        title="Only calls to",
        help="Only the requests that went to this model.",
        section=Section.WHAT,
    ),
}
FIELDS = OPTIONS | OWN_FIELDS

OF_PROMPTS = ("prompt", "prompts")
OF_LENGTHS = ("lengths", "tokenizer", "corpus")
OF_CONVERSATIONS = ("conversations", "turns", "history")
OF_LOAD = ("concurrency", "rate", "server_metrics")


class Kind(NamedTuple):
    """`leads` are the fields that define it, and `preset` gives the first of them a value to start from."""

    command: str
    title: str
    about: str
    fields: tuple[str, ...]
    leads: tuple[str, ...] = ()
    preset: str = ""


def _all_but(*left_out: str) -> tuple[str, ...]:
    return tuple(name for name in OPTIONS if name not in left_out)


KINDS = {
    "race": Kind(
        command="run",
        title="a race",
        about="Every model gets the same prompt at the same moment, round after round.",
        fields=_all_but(*OF_LENGTHS, *OF_CONVERSATIONS, *OF_LOAD),
        leads=("prompt",),
    ),
    "lengths": Kind(
        command="run",
        title="a length study",
        about="Made-up prompts of several sizes show how the wait grows with the prompt.",
        fields=_all_but(*OF_PROMPTS, *OF_CONVERSATIONS, *OF_LOAD, "column"),
        leads=("lengths",),
        preset="100,1k,4k",
    ),
    "conversation": Kind(
        command="run",
        title="a conversation",
        about="Every model goes through the same scripted conversations, tools and all.",
        fields=_all_but(*OF_PROMPTS, *OF_LENGTHS, *OF_LOAD),
        leads=("conversations", "turns"),
        preset="support",
    ),
    "load": Kind(
        command="run",
        title="a load test",
        about="Many requests at once, at levels that you choose.",
        fields=_all_but(),
        leads=("concurrency", "rate"),
        preset="1,4,16",
    ),
    "capacity": Kind(
        command="capacity",
        title="a capacity search",
        about="More and more users, until the budget breaks. It loads the server hard.",
        fields=("up_to", *_all_but(*NOT_IN_A_SEARCH)),
        leads=("up_to", "pause"),
    ),
    "watch": Kind(
        command="watch",
        title="a watch",
        about="A small probe at intervals, for as long as the app is open. It says when a model slows down.",
        fields=("every", *(name for name, option in OPTIONS.items() if option.in_watch != "no")),
        leads=("every",),
    ),
    "rerun": Kind(
        command="rerun",
        title="a rerun",
        about="The recording's requests go to these models, with the original playing beside them.",
        fields=("only", *_all_but(*NOT_IN_A_RERUN)),
    ),
}
