"""Some recordings, narrowed by time and split into the groups that a summary has rows for."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter
from typing import Any

from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import FileError, choose
from ttft_tui.core.record import FLAGS, Record, Target
from ttft_tui.core.units import SECOND
from ttft_tui.drift import memory
from ttft_tui.drift.detector import Episode
from ttft_tui.figures.metrics import counts
from ttft_tui.figures.tally import Tally
from ttft_tui.recording.store import Stored

CASE = ("length", "prompt_label", "concurrency", "cache")
IDENTITY = ("recording", "target", "model", *CASE)
PERIODS = {"hour": "%Y-%m-%dT%H:00Z", "day": "%Y-%m-%d"}
OTHER_KEYS = ("request", "round", "started_at", "response_id")


def moment(unix_ns: int) -> datetime:
    return datetime.fromtimestamp(unix_ns / SECOND, UTC)


def show_case(key: dict[str, Any], names: Sequence[str]) -> str:
    """The values of these columns, in words."""
    words = {"length": "{:,} tokens", "concurrency": "{} at once", "cache": "cache {}"}
    shown = [
        (f"{name[4:]}={{}}" if name.startswith("tag_") else words.get(name, "{}")).format(key[name])
        for name in names
        if key.get(name) is not None
    ]
    return ", ".join(shown).replace("1 at once", "1 at a time") if "1 at once" in shown else ", ".join(shown)


@dataclass(eq=False)
class Group:
    """`key` has each identity column's value, or None where the group's requests differ in it."""

    key: dict[str, Any]
    budget: Budget
    records: list[Record]
    name: str = ""

    @property
    def target(self) -> str:
        return str(self.key["target"] or self.key["model"])

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.budget, self.records)

    @cached_property
    def counted(self) -> list[Record]:
        return [record for record in self.records if counts(record)]

    @property
    def flags(self) -> list[str]:
        found = {flag for record in self.counted or self.records for flag in record.flags}
        return [flag for flag in FLAGS if flag in found and flag != "warmup"]

    @property
    def cost_usd(self) -> float | None:
        """Warm-ups are in it: they are paid for too."""
        costs = [record.cost_usd for record in self.records if record.cost_usd is not None]
        return sum(costs) if costs else None


class Dataset:
    def __init__(
        self,
        parts: list[Stored],
        since_ns: int | None = None,
        by: Sequence[str] = (),
        budget: Budget | None = None,
        fallback: tuple[str | None, int] | None = None,
    ) -> None:
        """`fallback` is a what-if to try: whom to ask, if not the best, and after how long."""
        self.parts, self.fallback = parts, fallback
        if fallback and fallback[0]:
            choose("--fallback target", fallback[0], self.targets)
        self.cutoff_ns = None if since_ns is None else time.time_ns() - since_ns
        self._budget = budget
        self.tags = list(dict.fromkeys(f"tag_{name}" for part in parts for name in part.info.tags))
        valid = [*IDENTITY, *PERIODS, *self.tags, *OTHER_KEYS]
        named = [f"tag_{name}" if f"tag_{name}" in self.tags and name not in valid else name for name in by]
        self.by = list(dict.fromkeys(choose("--by column", name, valid) for name in named))
        self.columns = [*IDENTITY, *self.tags, *(name for name in self.by if name in (*PERIODS, *OTHER_KEYS))]

    @property
    def budget(self) -> Budget:
        return self._budget or self.parts[-1].info.settings.budget

    @property
    def targets(self) -> dict[str, Target]:
        return {target.label: target for part in self.parts for target in part.info.targets}

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(part.name for part in self.parts))

    def records_of(self, part: Stored) -> list[Record]:
        cutoff = self.cutoff_ns
        return part.records if cutoff is None else [r for r in part.records if r.started_at >= cutoff]

    @cached_property
    def records(self) -> list[Record]:
        return [record for part in self.parts for record in self.records_of(part)]

    @cached_property
    def simulated(self) -> bool:
        return any("simulated" in record.flags for record in self.records)

    @property
    def simulated_note(self) -> str:
        """What is simulated, as a clause: all the data, some targets by name, or nothing."""
        some = list(dict.fromkeys(group.target for group in self.groups if "simulated" in group.flags))
        if self.partly_simulated:
            return f"{', '.join(some)} {'is' if len(some) == 1 else 'are'} simulated"
        return "the data is simulated" * self.simulated

    @property
    def partly_simulated(self) -> bool:
        return len({"simulated" in group.flags for group in self.groups}) == 2

    @cached_property
    def episodes(self) -> list[tuple[str, str, Episode]]:
        """Those of any watch here that overlap these requests, each with its recording and target, in order."""
        found = []
        watches = {(part.path.parent, part.name) for part in self.parts if part.info.settings.is_watch}
        for folder, name in sorted(watches):
            times = [r.started_at for part in self.parts if part.name == name for r in self.records_of(part)]
            if not times:
                continue
            first, last = min(times), max(times)
            with contextlib.suppress(FileError):  # the requests are whole without it
                for label, watched in memory.read(folder / memory.FILE).targets.items():
                    found += [
                        (name, label, episode)
                        for episode in watched.all_episodes
                        if episode.since <= last and (episode.until or last) >= first
                    ]
        return sorted(found, key=lambda item: item[2].since)

    def _getter(self, name: str, part: Stored) -> Callable[[Record], Any]:
        if name in PERIODS:
            return lambda record: moment(record.started_at).strftime(PERIODS[name])
        if name == "started_at":
            return lambda record: moment(record.started_at).isoformat()
        if name == "recording" or name in self.tags:
            value = part.name if name == "recording" else part.info.tags.get(name[4:])
            return lambda _: value
        return attrgetter(name)

    @cached_property
    def groups(self) -> list[Group]:
        """By recording, target and case; or by target and the columns of `by`, pooling the rest."""
        split = self.columns if not self.by else self.by if "model" in self.by else ["target", *self.by]
        found: dict[tuple[Any, ...], Group] = {}
        for part in self.parts:
            getters = [self._getter(name, part) for name in self.columns]
            cells: dict[tuple[Any, ...], list[Record]] = {}
            for record in self.records_of(part):
                cells.setdefault(tuple([get(record) for get in getters]), []).append(record)
            for values, records in cells.items():
                key = dict(zip(self.columns, values, strict=True))
                budget = self._budget or part.info.settings.budget
                group = found.setdefault(tuple(key[name] for name in split), Group(key, budget, []))
                group.key = {name: value if group.key[name] == value else None for name, value in key.items()}
                group.budget = budget
                group.records += records
        groups = sorted(found.values(), key=self._order(split))
        varying = _varying(groups, self.columns)
        for group in groups:
            group.name = _name(group, varying)
        return groups

    def _order(self, split: list[str]) -> Callable[[Group], list[Any]]:
        """Recordings and targets as the user gave them; everything else by value."""
        places = {
            "recording": {name: place for place, name in enumerate(self.names)},
            "target": {name: place for place, name in enumerate(self.targets)},
        }

        def key(group: Group) -> list[Any]:
            values = [places.get(name, {}).get(group.key[name], group.key[name]) for name in split]
            return [(value is not None, isinstance(value, str), 0 if value is None else value) for value in values]

        return key

    @cached_property
    def varying(self) -> list[str]:
        """The columns, besides target and model, that tell this dataset's groups apart."""
        return _varying(self.groups, self.columns)

    def across(self, *columns: str) -> list[list[Group]]:
        """The sets of groups that differ only in these columns."""
        sets: dict[tuple[Any, ...], list[Group]] = {}
        for group in self.groups:
            sets.setdefault(tuple(value for name, value in group.key.items() if name not in columns), []).append(group)
        return [groups for groups in sets.values() if len(groups) > 1]

    @property
    def rivals(self) -> list[list[Group]]:
        """The sets of groups that raced each other. Rounds pair up only inside one recording."""
        return [groups for groups in self.across("target", "model") if groups[0].key["recording"] is not None]

    def name_without(self, group: Group, column: str) -> str:
        return _name(group, [name for name in self.varying if name != column])

    def baseline_of(self, groups: list[Group]) -> Group | None:
        labels = {part.info.settings.baseline for part in self.parts if part.name == groups[0].key["recording"]}
        return next((group for group in groups if group.target in labels), None)


def _name(group: Group, columns: list[str]) -> str:
    return f"{group.target} ({case})" if (case := show_case(group.key, columns)) else group.target


def _varying(groups: list[Group], columns: list[str]) -> list[str]:
    names = [name for name in columns if name not in ("target", "model")]
    return [name for name in names if len({group.key[name] for group in groups}) > 1]
