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
from ttft_tui.replay.clip import Clip
from ttft_tui.replay.player import Player
from ttft_tui.replay.timeline import alone, build

MOST_PANES = 9


class Pick(NamedTuple):
    """`label` is None when the user could not tell."""

    label: str | None
    records: dict[str, Record]


def fastest(records: dict[str, Record], metric: Metric) -> list[str]:
    waits = {label: metrics.wait(record, metric) for label, record in records.items()}
    known = {label: wait for label, (wait, censored) in waits.items() if wait is not None and not censored}
    return [label for label, wait in known.items() if wait == min(known.values())]


class BlindTest:
    def __init__(self, parts: list[Stored], chance: random.Random | None = None) -> None:
        self._parts, self._chance = parts, chance or random.Random()
        self._timeline = build(parts, line_up=True)
        self.labels = list(self._timeline.tracks)
        self.simulated = any(track.target.simulated for track in self._timeline.tracks.values())
        self._rounds = [clips for one in self._timeline.rounds if len(clips := playable_clips(one.clips)) > 1]
        if not self._rounds:
            raise UsageError("A blind test needs two targets that answered in one round. Add a second recording.")
        self._chance.shuffle(self._rounds)
        self._names = giveaways([track.target for track in self._timeline.tracks.values()])
        self._order: list[str] = []
        self.picks: list[Pick] = []

    @property
    def rounds(self) -> int:
        return len(self._rounds)

    @property
    def done(self) -> bool:
        return len(self.picks) == self.rounds

    def _mask(self, text: str) -> str:
        return self._names.sub(lambda found: "▒" * len(found[0]), text)

    def deal(self) -> Player:
        """The next round, in panes named by letter and in a fresh order."""
        clips = self._rounds[len(self.picks)]
        self._order = self._chance.sample(list(clips), min(len(clips), MOST_PANES))
        dealt = [Clip(clips[label].record, clips[label].part, clips[label].index, self._mask) for label in self._order]
        hidden = dict(zip(string.ascii_uppercase, dealt, strict=False))
        return Player(alone(hidden, self._timeline.budget), self._parts, "blind test")

    def pick(self, place: int | None) -> None:
        clips = self._rounds[len(self.picks)]
        records = {label: clips[label].record for label in self._order}
        self.picks.append(Pick(None if place is None else self._order[place], records))

    @property
    def votes(self) -> list[tuple[str, int]]:
        counts = Counter(pick.label for pick in self.picks)
        return sorted(((label, counts[label]) for label in self.labels), key=lambda vote: -vote[1])

    @property
    def decided(self) -> int:
        return sum(pick.label is not None for pick in self.picks)

    @property
    def agreement(self) -> list[tuple[str, int]]:
        """How often the pane picked was also the fastest by each measure."""
        return [
            (words, sum(pick.label in fastest(pick.records, metric) for pick in self.picks))
            for metric, words in METRICS.items()
        ]

    def reveal(self) -> list[str]:
        votes = ", ".join(f"{one_line(label)} {count}" for label, count in self.votes)
        agreed = ", ".join(f"{words} {count}/{self.decided}" for words, count in self.agreement)
        title = f"Blind test, {plural(len(self.picks), 'round')}" + " of simulated data" * self.simulated
        return [f"{title}. Felt faster: {votes}.", f"Agreed with you: {agreed}."]


def playable_clips(clips: dict[str, Clip]) -> dict[str, Clip]:
    """A failure would give its model away, and is no wait to judge."""
    return {label: clip for label, clip in clips.items() if clip.record.status == "ok"}


# Models introduce themselves by these names, which their ids may not hold.
MAKERS = (
    "openai chatgpt gpt anthropic claude google deepmind gemini gemma meta llama mistral deepseek qwen alibaba "
    "xai grok moonshot kimi zhipu glm smollm cohere microsoft phi nvidia"
)
COMMON = {"chat", "mini", "small", "medium", "large", "fast", "slow", "quick", "start", "finish", "total", "the"}


def giveaways(targets: list[Target]) -> re.Pattern[str]:
    """Matches what a reply could say to name its model."""
    names = {name for target in targets for name in (target.label, target.model) if len(name) > 2}
    words = {word.lower() for name in names for word in re.findall(r"[A-Za-z]{3,}", name)}
    found = sorted({*names, *words - COMMON, *MAKERS.split(), "hugging face"}, key=lambda word: (-len(word), word))
    return re.compile(rf"(?<![a-z])(?:{'|'.join(map(re.escape, found))})(?![a-z])(?:-?\d[\w.]*\w|-?\d)?", re.IGNORECASE)
