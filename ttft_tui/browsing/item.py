"""A line of the library."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ttft_tui.browsing.gist import Depth, Gist, Named
from ttft_tui.core.text import one_line
from ttft_tui.core.units import is_dated
from ttft_tui.figures.shortfalls import FINISHED
from ttft_tui.figures.words import show_time
from ttft_tui.recording.placing import DATED


@dataclass(frozen=True, eq=False)
class Item:
    """A recording, with a gist for each of its `files` once they are read. Only a folder has several.

    One that cannot be opened has a `problem`, and hides no other.
    """

    name: str
    path: Path
    shipped: bool
    files: tuple[Path, ...]
    modified_at: int
    gists: tuple[Gist, ...] = ()
    problem: str | None = None

    @cached_property
    def depth(self) -> Depth:
        """With a problem, there is no more to read."""
        if self.problem:
            return Depth.MEASURED
        return min((gist.depth for gist in self.gists), default=Depth.UNREAD)

    @property
    def title(self) -> str:
        """For a heading. A default name is too long for one, and its time tells it from the others."""
        has_default_name = DATED.match(self.name) and is_dated(self.started_at)
        return f"the run of {show_time(self.started_at, '%b %d %H:%M')}" if has_default_name else self.name

    @property
    def kind(self) -> str:
        return self.gists[-1].kind if self.gists else ""

    @property
    def started_at(self) -> int:
        """Until it is read, the file's own time stands in."""
        if self.problem:
            return 0
        return self.gists[0].started_at if self.gists else self.modified_at

    @property
    def last_at(self) -> int:
        return max((gist.last_at for gist in self.gists), default=self.started_at)

    @cached_property
    def named(self) -> list[Named]:
        return list(dict.fromkeys(target for gist in self.gists for target in gist.targets))

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(target.label for target in self.named))

    @property
    def requests(self) -> int | None:
        is_known = self.depth >= Depth.COUNTED and not self.problem
        return sum(gist.requests for gist in self.gists) if is_known else None

    @property
    def simulated(self) -> bool:
        return any(gist.simulated for gist in self.gists)

    @property
    def live(self) -> bool:
        """Whether it is still being written."""
        return any(gist.live for gist in self.gists)

    @cached_property
    def notes(self) -> list[str]:
        """They are only for showing."""
        return ["simulated", *self.other_notes] if self.simulated else list(self.other_notes)

    @cached_property
    def other_notes(self) -> list[str]:
        if not self.gists:
            return []
        latest = self.gists[-1]
        notes = []
        if self.shipped:
            notes.append("sample")
        if any(gist.partly_read for gist in self.gists):
            notes.append("partly read")
        if self.live:
            notes.append("recording")
        elif latest.ended is None:
            notes.append("recovered")
        elif latest.ended != FINISHED:
            notes.append(latest.ended.replace("_", " "))
        return notes + [f"{name}={value}" for name, value in latest.tags.items()]

    @cached_property
    def searched_text(self) -> str:
        """All that a search looks in."""
        words = [self.name, self.kind, *self.notes]
        for target in self.named:
            words += [target.label, f"{target.provider}:{target.model}"]
        if is_dated(self.started_at):
            words.append(show_time(self.started_at))
        return one_line(" ".join(words)).casefold()
