"""A simulated model's reply as tokens, each with its time."""

import itertools
import random
import re
from typing import NamedTuple

from ttft_tui.core.record import Kind
from ttft_tui.core.units import SECOND
from ttft_tui.sim.answers import Answer
from ttft_tui.sim.profile import Profile
from ttft_tui.sim.questions import QUESTIONS

THOUGHTS = (
    "The question is short, so the reply should be too.",
    "Start with the cause, then say what follows from it.",
    "There is a common mix-up here that I should steer clear of.",
    "One concrete detail would help it stick.",
    "No jargon; an everyday word will do.",
    "Let me check that the order of the steps is right.",
    "I could add a caveat, but it would bury the point.",
    "Three sentences at most, with the main idea first.",
)
# A token comes early or late by up to this share of the pace. Under a half keeps them in order.
JITTER = 0.3
# A reply with a set total needs a first token and a last.
FEWEST_ANSWER_TOKENS = 2
ARGUMENT_PIECE = re.compile(r".{1,4}")


class Token(NamedTuple):
    """`after_ns` counts from the first token. A call's first token is the tool's name."""

    after_ns: float
    kind: Kind
    text: str


def _words(text: str) -> list[str]:
    """Each word or mark, with the space before it."""
    return re.findall(r"\s*(?:\w+|[^\w\s])", text)


def _thinking(count: int, chance: random.Random) -> list[str]:
    shuffled = chance.sample(THOUGHTS, len(THOUGHTS))
    endless = itertools.cycle(_words(" " + " ".join(shuffled)))
    return list(itertools.islice(endless, count))


def _stretched(words: list[str], count: int) -> list[str]:
    """Cut to so many words, or carried on with the other answers."""
    more = itertools.cycle(_words("\n\n" + "\n\n".join(QUESTIONS.values())))
    return list(itertools.islice(itertools.chain(words, more), count))


def tokens(profile: Profile, said: Answer, chance: random.Random) -> list[Token]:
    pace_ns = SECOND / profile.tps
    thinking = _thinking(round(profile.think / pace_ns), chance)
    answer = _words(said.text)
    call = [said.tool, *ARGUMENT_PIECE.findall(said.arguments)] if said.tool else []
    if profile.total and not call:
        streaming_ns = profile.total - profile.ttft
        count = round(streaming_ns / pace_ns) + 1
        answer = _stretched(answer, max(FEWEST_ANSWER_TOKENS, count - len(thinking)))
        gaps = len(thinking) + len(answer) - 1
        pace_ns = streaming_ns / gaps
    by_kind: dict[Kind, list[str]] = {"reasoning": thinking, "answer": answer, "tool": call}
    words = [(kind, word) for kind, own in by_kind.items() for word in own]

    timed = []
    for index, (kind, word) in enumerate(words):
        # The first and the last are on time, so that `ttft` and `total` hold.
        on_time = index in (0, len(words) - 1)
        jitter = 0 if on_time else chance.uniform(-JITTER, JITTER)
        text = word.lstrip() if index == 0 else word
        timed.append(Token(after_ns=(index + jitter) * pace_ns, kind=kind, text=text))
    return timed
