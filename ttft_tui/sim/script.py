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


class Token(NamedTuple):
    """`after_ns` counts from the first token."""

    after_ns: float
    field: str
    text: str


def _words(text: str) -> list[str]:
    return re.findall(r"\s*(?:\w+|[^\w\s])", text)


def tokens(profile: Profile, prompt: str, chance: random.Random) -> list[Token]:
    pace = SECOND / profile.tps
    ending = prompt[-400:]
    answer = next((answer for question, answer in QUESTIONS.items() if question in ending), NO_ANSWER)
    thoughts = itertools.cycle(_words(" " + " ".join(chance.sample(THOUGHTS, len(THOUGHTS)))))
    thinking = list(itertools.islice(thoughts, round(profile.think / pace)))
    words = _words(answer)
    if profile.total:
        more = itertools.cycle(_words("\n\n" + "\n\n".join(QUESTIONS.values())))
        count = max(2, round((profile.total - profile.ttft) / pace) + 1 - len(thinking))
        words = list(itertools.islice(itertools.chain(words, more), count))
    said = [("reasoning_content", word) for word in thinking] + [("content", word) for word in words]
    said[0] = said[0][0], said[0][1].lstrip()
    if profile.total:
        pace = (profile.total - profile.ttft) / (len(said) - 1)
    last = len(said) - 1
    return [
        Token((index + (chance.uniform(-0.3, 0.3) if 0 < index < last else 0)) * pace, field, text)
        for index, (field, text) in enumerate(said)
    ]
