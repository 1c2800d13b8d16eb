"""What a simulated model says, and when."""

import itertools
import random
import re
from typing import NamedTuple

from ttft_tui.core.units import SECOND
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
NO_ANSWER = (
    "I am a simulated model, so I cannot answer that, but I keep you waiting just as a real one might. "
    "To hear from real models, name them on the command line or add them in the app."
)
# A built-in question is looked for only this near the end, after any history or filler.
QUESTION_WITHIN_CHARS = 400
# A token comes early or late by up to this share of the pace. Under a half keeps them in order.
JITTER = 0.3
# A reply with a set total needs a first token and a last.
FEWEST_ANSWER_TOKENS = 2


class Token(NamedTuple):
    """`after_ns` counts from the first token. `field` is where it goes in a delta."""

    after_ns: float
    field: str
    text: str


def _words(text: str) -> list[str]:
    """Each word or mark, with the space before it."""
    return re.findall(r"\s*(?:\w+|[^\w\s])", text)


def _answer_to(prompt: str) -> str:
    ending = prompt[-QUESTION_WITHIN_CHARS:]
    for question, answer in QUESTIONS.items():
        if question in ending:
            return answer
    return NO_ANSWER


def _thinking(count: int, chance: random.Random) -> list[str]:
    shuffled = chance.sample(THOUGHTS, len(THOUGHTS))
    endless = itertools.cycle(_words(" " + " ".join(shuffled)))
    return list(itertools.islice(endless, count))


def _stretched(words: list[str], count: int) -> list[str]:
    """Cut to so many words, or carried on with the other answers."""
    more = itertools.cycle(_words("\n\n" + "\n\n".join(QUESTIONS.values())))
    return list(itertools.islice(itertools.chain(words, more), count))


def tokens(profile: Profile, prompt: str, chance: random.Random) -> list[Token]:
    pace_ns = SECOND / profile.tps
    thinking = _thinking(round(profile.think / pace_ns), chance)
    answer = _words(_answer_to(prompt))
    if profile.total:
        streaming_ns = profile.total - profile.ttft
        count = round(streaming_ns / pace_ns) + 1
        answer = _stretched(answer, max(FEWEST_ANSWER_TOKENS, count - len(thinking)))
        gaps = len(thinking) + len(answer) - 1
        pace_ns = streaming_ns / gaps
    words = thinking + answer
    words[0] = words[0].lstrip()

    said = []
    for index, word in enumerate(words):
        # The first and the last are on time, so that `ttft` and `total` hold.
        on_time = index in (0, len(words) - 1)
        jitter = 0 if on_time else chance.uniform(-JITTER, JITTER)
        field = "reasoning_content" if index < len(thinking) else "content"
        said.append(Token(after_ns=(index + jitter) * pace_ns, field=field, text=word))
    return said
