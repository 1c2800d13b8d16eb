"""The blind test: rounds with their names hidden, the user's picks, and what those agree with."""

import random
import re
import string
from collections import Counter
from typing import NamedTuple

from ttft_tui.core.budget import Metric
from ttft_tui.core.errors import UsageError
from ttft_tui.core.record import Record, Target
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural
from ttft_tui.figures import metrics
from ttft_tui.figures.words import METRICS
from ttft_tui.recording.store import Stored
from ttft_tui.replay.clip import BLOCK, Passage
from ttft_tui.replay.player import Player
from ttft_tui.replay.timeline import alone, build

MOST_PANES = 9

# Models introduce themselves by these names, which their ids may not hold.
MAKERS = {
    "openai", "chatgpt", "gpt", "anthropic", "claude", "google", "deepmind", "gemini", "gemma", "meta", "llama",
    "mistral", "deepseek", "qwen", "alibaba", "xai", "grok", "moonshot", "kimi", "zhipu", "glm", "smollm", "cohere",
    "microsoft", "phi", "nvidia", "hugging face",
}  # fmt: skip
# Parts of models' names that any reply may hold, and that give nothing away.
COMMON = {"chat", "mini", "small", "medium", "large", "fast", "slow", "quick", "start", "finish", "total", "the"}
SHORTEST_GIVEAWAY = 3
# What may follow a name, such as "-4.5" or "3".
VERSION = r"-?\d[\w.]*\w|-?\d"


class Pick(NamedTuple):
    """`label` is None when the user could not tell."""

    label: str | None
    records: dict[str, Record]


class BlindTest:
    def __init__(self, parts: list[Stored], chance: random.Random | None = None) -> None:
        self._parts = parts
        self._chance = chance or random.Random()
        self._timeline = build(parts, line_up=True)
        targets = [track.target for track in self._timeline.tracks.values()]
        self.labels = list(self._timeline.tracks)
        self.simulated = any(target.simulated for target in targets)
        self.picks: list[Pick] = []
        self._giveaways = giveaways(targets)
        self._order: list[str] = []

        answered = [_answered(one.passages) for one in self._timeline.rounds]
        self._rounds = [passages for passages in answered if len(passages) > 1]
        if not self._rounds:
            raise UsageError("A blind test needs two targets that answered in one round. Add a second recording.")
        if not any(part.info.settings.has_conversations for part in parts):  # turns make sense only in order
            self._chance.shuffle(self._rounds)

    @property
    def rounds(self) -> int:
        return len(self._rounds)

    @property
    def done(self) -> bool:
        return len(self.picks) == self.rounds

    @property
    def _passages(self) -> dict[str, Passage]:
        """Of the round that awaits a pick."""
        return self._rounds[len(self.picks)]

    def _mask(self, text: str) -> str:
        return self._giveaways.sub(lambda found: BLOCK * len(found.group()), text)

    def deal(self) -> Player:
        """The next round, in panes named by letter and in a fresh order."""
        passages = self._passages
        self._order = self._chance.sample(list(passages), min(len(passages), MOST_PANES))
        by_letter = {
            letter: passages[label].masked(self._mask)
            for letter, label in zip(string.ascii_uppercase, self._order, strict=False)
        }
        return Player(alone(by_letter, self._timeline.budget), self._parts, "blind test")

    def pick(self, place: int | None) -> None:
        """`place` counts the panes from 0, and is None when the user cannot tell."""
        records = {label: self._passages[label].record for label in self._order}
        picked = None if place is None else self._order[place]
        self.picks.append(Pick(picked, records))

    @property
    def votes(self) -> list[tuple[str, int]]:
        """Every label with the times that it was picked, most first."""
        counts = Counter(pick.label for pick in self.picks)
        ranked = sorted(self.labels, key=lambda label: counts[label], reverse=True)
        return [(label, counts[label]) for label in ranked]

    @property
    def decided(self) -> int:
        return sum(pick.label is not None for pick in self.picks)

    @property
    def agreement(self) -> list[tuple[str, int]]:
        """How often the pane picked was also the fastest by each measure."""
        return [(words, self._times_fastest(metric)) for metric, words in METRICS.items()]

    def _times_fastest(self, metric: Metric) -> int:
        return sum(pick.label in _fastest(pick.records, metric) for pick in self.picks)

    def reveal(self) -> list[str]:
        title = f"Blind test, {plural(len(self.picks), 'round')}"
        if self.simulated:
            title += " of simulated data"
        votes = ", ".join(f"{one_line(label)} {count}" for label, count in self.votes)
        agreed = ", ".join(f"{words} {count}/{self.decided}" for words, count in self.agreement)
        return [f"{title}. Felt faster: {votes}.", f"Agreed with you: {agreed}."]


def _answered(passages: dict[str, Passage]) -> dict[str, Passage]:
    """A failure would give its model away, and is no wait to judge."""
    return {label: passage for label, passage in passages.items() if passage.record.status == "ok"}


def _fastest(records: dict[str, Record], metric: Metric) -> list[str]:
    """The labels with the shortest known wait. A tie gives several."""
    waits = {}
    for label, record in records.items():
        wait_ns, censored = metrics.wait(record, metric)
        if wait_ns is not None and not censored:
            waits[label] = wait_ns
    shortest_ns = min(waits.values(), default=None)
    return [label for label, wait_ns in waits.items() if wait_ns == shortest_ns]


def giveaways(targets: list[Target]) -> re.Pattern[str]:
    """Matches what a reply could say to name its model."""
    names = {name for target in targets for name in (target.label, target.model)}
    words = {word.lower() for name in names for word in re.findall(r"[A-Za-z]+", name)}
    telling = {text for text in names | (words - COMMON) | MAKERS if len(text) >= SHORTEST_GIVEAWAY}
    longest_first = sorted(telling, key=lambda text: (-len(text), text))
    any_of_them = "|".join(map(re.escape, longest_first))
    return re.compile(rf"(?<![a-z])(?:{any_of_them})(?![a-z])(?:{VERSION})?", re.IGNORECASE)
