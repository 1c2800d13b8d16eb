"""What a watch keeps over restarts, in state.json beside its recording. Its size is bounded."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ttft_tui.core.errors import file_error
from ttft_tui.core.files import disk, versioned
from ttft_tui.drift.alert import Alert
from ttft_tui.drift.detector import Detector, Episode, appended

FILE = "state.json"
FORMAT = 1
# How much is kept for each target: a day of probes at one a minute, and the latest episodes.
HISTORY = 1440
EPISODES = 50

Mark = Literal["", "stall", "failed"]


class Point(Struct, array_like=True, frozen=True, gc=False):
    """A probe, as the chart shows it."""

    at: int
    wait_ns: int | None
    mark: Mark = ""


class Watched(Struct):
    """`fingerprint` stands for what is being probed. If that changes, the old normal says nothing."""

    fingerprint: str
    detector: Detector = msgspec.field(default_factory=Detector)
    history: list[Point] = []
    episodes: list[Episode] = []
    last_error: str | None = None

    @property
    def open(self) -> Episode | None:
        return self.detector.episode or self.detector.chronic

    @property
    def all_episodes(self) -> list[Episode]:
        """Those that ended, and then those still open."""
        still_open = [episode for episode in (self.detector.episode, self.detector.chronic) if episode]
        return self.episodes + still_open

    @property
    def state(self) -> str:
        if self.open:
            return self.open.kind
        return "normal" if self.detector.ready else "learning"

    def add_point(self, point: Point) -> None:
        self.history = appended(self.history, point, keep=HISTORY)

    def add_ended(self, episode: Episode) -> None:
        self.episodes = appended(self.episodes, episode, keep=EPISODES)


class Memory(Struct):
    """`unsent` holds each alert from the moment that it is decided until its webhook is done with."""

    format: int
    targets: dict[str, Watched] = {}
    requests: int = 0
    rounds: int = 0
    running: bool = False
    day: str = ""
    spent_usd: float = 0
    capped: bool = False
    unsent: list[Alert] = []


def read(path: Path) -> Memory:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return Memory(FORMAT)
    except OSError as error:
        raise file_error("read", path, error) from None
    return versioned.decode(data, Memory, FORMAT, path, "Delete it, and the watch learns its normals again.")


def write(path: Path, memory: Memory) -> None:
    disk.save(path, [msgspec.json.encode(memory)])
