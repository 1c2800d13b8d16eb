"""Some recordings, narrowed by time and split into the groups that a summary has rows for."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from ttft_tui.analysis import standing
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.standing import Piece
from ttft_tui.core.allotment import CaseKey
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import FileError, choose
from ttft_tui.core.periods import ALWAYS, Period
from ttft_tui.core.record import Record, Target
from ttft_tui.core.units import SECOND, is_dated, plural
from ttft_tui.drift import memory
from ttft_tui.drift.detector import Episode
from ttft_tui.figures.calls import Call, CallLog
from ttft_tui.figures.ledger import Ledger
from ttft_tui.figures.ordering import as_meant, natural_key
from ttft_tui.figures.words import CACHE_WORDS
from ttft_tui.recording.store import Stored

CASE = CaseKey._fields
IDENTITY = ("recording", "target", "model", *CASE)
PERIODS = {"hour": "%Y-%m-%dT%H:00Z", "day": "%Y-%m-%d"}
IN_CONVERSATION = ("conversation", "turn")
OTHER_KEYS = ("request", "round", "started_at", "response_id", "worker", *IN_CONVERSATION)
# A tag's column is its name after this.
TAG_PREFIX = "tag_"


def moment(unix_ns: int) -> datetime:
    return datetime.fromtimestamp(unix_ns / SECOND, UTC)


def show_case(key: dict[str, Any], names: Sequence[str], has_users: bool = False) -> str:
    """The values of these columns, in words."""
    return ", ".join(_show_value(name, key[name], has_users) for name in names if key.get(name) is not None)


def _show_value(column: str, value: Any, has_users: bool) -> str:
    if column.startswith(TAG_PREFIX):
        return f"{column.removeprefix(TAG_PREFIX)}={value}"
    if column == "length":
        return f"{value:,} tokens"
    if column == "concurrency" and has_users:
        return plural(value, "user")
    if column == "concurrency":
        return "1 at a time" if value == 1 else f"{value} at once"
    if column == "rate":
        return f"{value:g} a second"
    if column == "cache" and value in CACHE_WORDS:
        return CACHE_WORDS[value]
    if column in ("cache", "worker", *IN_CONVERSATION):
        return f"{column} {value}"
    return str(value)


class WatchEpisode(NamedTuple):
    recording: str
    target: str
    episode: Episode


class Dataset:
    def __init__(
        self,
        parts: list[Stored],
        period: Period = ALWAYS,
        by: Sequence[str] = (),
        budget: Budget | None = None,
        fallback: tuple[str | None, int] | None = None,
    ) -> None:
        """`fallback` is a what-if to try: whom to ask, if not the best, and after how long."""
        self.parts = parts
        self.fallback = fallback
        if fallback:
            fallback_target, _ = fallback
            if fallback_target:
                choose("--fallback target", fallback_target, self.targets)
        self.period = period
        self._budget = budget
        self.tags = list(dict.fromkeys(TAG_PREFIX + name for part in parts for name in part.info.tags))
        self.by = list(dict.fromkeys(self._column_named(name) for name in by))
        always = [*IDENTITY, *self.tags]
        self.columns = always + [name for name in self.by if name not in always]

    def _column_named(self, name: str) -> str:
        """A tag may be named without its prefix, unless another column has that name."""
        valid = [*IDENTITY, *PERIODS, *self.tags, *OTHER_KEYS]
        if name not in valid and TAG_PREFIX + name in self.tags:
            return TAG_PREFIX + name
        return choose("--by column", name, valid)

    @property
    def budget(self) -> Budget:
        return self._budget or self.parts[-1].info.settings.budget

    @property
    def targets(self) -> dict[str, Target]:
        return {target.label: target for part in self.parts for target in part.info.targets}

    @cached_property
    def recordings_with(self) -> dict[str, set[str]]:
        """For each target, the names of those that have it."""
        found: dict[str, set[str]] = {}
        for part in self.parts:
            for target in part.info.targets:
                found.setdefault(target.label, set()).add(part.name)
        return found

    @property
    def has_conversations(self) -> bool:
        return any(part.info.settings.has_conversations for part in self.parts)

    @property
    def has_users(self) -> bool:
        return all(part.info.settings.has_pauses for part in self.parts)

    @property
    def is_search(self) -> bool:
        return all(part.info.settings.is_search for part in self.parts)

    @property
    def is_watch(self) -> bool:
        return all(part.info.settings.is_watch for part in self.parts)

    @property
    def taps(self) -> list[Stored]:
        return [part for part in self.parts if part.info.settings.tapped]

    @cached_property
    def calls(self) -> list[Call]:
        """The timeline, if this is one tap."""
        is_one_tap = len(self.parts) == 1 and bool(self.taps)
        return CallLog.of(self.records).calls if is_one_tap else []

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(part.name for part in self.parts))

    def _in_period(self, records: list[Record]) -> list[Record]:
        if self.period == ALWAYS:
            return records
        return [record for record in records if self.period.holds(record.started_at)]

    def records_of(self, part: Stored) -> list[Record]:
        return self._in_period(part.records)

    def turns_of(self, part: Stored) -> list[Record]:
        return self._in_period(part.turns)

    @cached_property
    def records(self) -> list[Record]:
        return [record for part in self.parts for record in self.records_of(part)]

    @cached_property
    def measured_records(self) -> list[Record]:
        """Without those that a rerun copied from its original."""
        return [record for record in self.records if "original" not in record.flags]

    @property
    def measured_groups(self) -> list[Group]:
        return [group for group in self.groups if not group.is_original]

    @cached_property
    def simulated(self) -> bool:
        return any("simulated" in record.flags for record in self.records)

    @property
    def simulated_note(self) -> str:
        """What is simulated, as a clause: all the data, some targets by name, or nothing."""
        if self.partly_simulated:
            targets = list(dict.fromkeys(group.target for group in self.groups if "simulated" in group.flags))
            verb = "is" if len(targets) == 1 else "are"
            return f"{', '.join(targets)} {verb} simulated"
        return "the data is simulated" if self.simulated else ""

    @cached_property
    def span_ns(self) -> int | None:
        """From the first request's start to the last one's end. None for a log without dates."""
        dated = [record for record in self.measured_records if is_dated(record.started_at)]
        if not dated:
            return None
        return max(record.started_at + record.end_ns for record in dated) - min(record.started_at for record in dated)

    @property
    def partly_simulated(self) -> bool:
        simulated = ["simulated" in group.flags for group in self.groups if group.records]
        return any(simulated) and not all(simulated)

    @cached_property
    def episodes(self) -> list[WatchEpisode]:
        """Those of any watch here that overlap these requests, in order."""
        watches = {(part.path.parent, part.name) for part in self.parts if part.info.settings.is_watch}
        found = []
        for folder, name in sorted(watches):
            found += self._episodes_of(folder, name)
        return sorted(found, key=lambda one: one.episode.since)

    def _episodes_of(self, folder: Path, name: str) -> list[WatchEpisode]:
        parts = [part for part in self.parts if part.name == name]
        times = [record.started_at for part in parts for record in self.records_of(part)]
        if not times:
            return []
        try:
            remembered = memory.read(folder / memory.FILE)
        except FileError:  # the requests are whole without it
            return []
        first = min(times)
        last = max(times)
        found = []
        for label, watched in remembered.targets.items():
            for episode in watched.all_episodes:
                ended_before = episode.until is not None and episode.until < first
                if episode.since <= last and not ended_before:
                    found.append(WatchEpisode(name, label, episode))
        return found

    @cached_property
    def groups(self) -> list[Group]:
        """By recording, target and case; or by target and the columns of `by`, pooling the rest."""
        split = self._split_columns()
        pooled: dict[tuple[Any, ...], Group] = {}
        for part in self.parts:
            for group in self._finest_groups(part):
                values = tuple(group.key[name] for name in split)
                if values in pooled:
                    pooled[values].pool(group)
                else:
                    pooled[values] = group
        groups = sorted(pooled.values(), key=self._order(split))
        varying = _varying(groups, self.columns)
        for group in groups:
            group.name = _name(group, varying)
        return groups

    @cached_property
    def whole(self) -> "Dataset":
        """The same requests, with no conversation split up by `by`."""
        if set(IN_CONVERSATION).isdisjoint(self.by):
            return self
        return self.grouped_by([name for name in self.by if name not in IN_CONVERSATION])

    def grouped_by(self, by: Sequence[str]) -> "Dataset":
        return self._judged_alike(self.parts, by)

    def _judged_alike(self, parts: list[Stored], by: Sequence[str] = ()) -> "Dataset":
        return Dataset(parts, self.period, by, self._budget)

    def of_recording(self, name: str) -> "Dataset":
        """One of the recordings alone, narrowed and judged as it is here."""
        return self._judged_alike([part for part in self.parts if part.name == name])

    def _split_columns(self) -> list[str]:
        if not self.by:
            return self.columns
        if "model" in self.by:
            return self.by
        return ["target", *self.by]

    def _finest_groups(self, part: Stored) -> list[Group]:
        """The part's requests, split by every column."""
        getters = [self._getter(name, part) for name in self.columns]
        alike: dict[tuple[Any, ...], list[Record]] = {}
        for record in self.turns_of(part):
            values = tuple([get(record) for get in getters])
            alike.setdefault(values, []).append(record)
        if not alike:
            return []
        ledgers = standing.ledgers(part)
        keyed = [(dict(zip(self.columns, values, strict=True)), records) for values, records in alike.items()]
        reached = {(key["target"], _case_of(key)) for key, _ in keyed}
        keyed += [(key, []) for key in self._never_reached(part, ledgers, reached)]

        budget = self._budget or part.info.settings.budget
        groups = []
        for key, records in keyed:
            piece = Piece(part, key["target"], _case_of(key), records, ledgers.get(key["target"]))
            groups.append(Group(key, budget, list(records), pieces=[piece]))
        return groups

    def _never_reached(
        self, part: Stored, ledgers: dict[str, Ledger], reached: set[tuple[str, CaseKey]]
    ) -> Iterator[dict[str, Any]]:
        """The keys of the planned cases that got no request."""
        models = {target.label: target.model for target in part.info.targets}
        tags = {TAG_PREFIX + name: value for name, value in part.info.tags.items()}
        for label, ledger in ledgers.items():
            for case in ledger.planned_cases:
                if (label, case) in reached or ledger.sending([case]).sent:
                    continue
                identity = {"recording": part.name, "target": label, "model": models.get(label)}
                yield dict.fromkeys(self.columns) | identity | case._asdict() | tags

    def _getter(self, name: str, part: Stored) -> Callable[[Record], Any]:
        if name in PERIODS:
            return lambda record: moment(record.started_at).strftime(PERIODS[name])
        if name == "started_at":
            return lambda record: moment(record.started_at).isoformat()
        if name == "recording":
            return lambda _: part.name
        if name in self.tags:
            value = part.info.tags.get(name.removeprefix(TAG_PREFIX))
            return lambda _: value
        return attrgetter(name)

    def _order(self, split: list[str]) -> Callable[[Group], list[Any]]:
        """Recordings and targets as the user gave them; everything else by value."""
        places = {
            "recording": {name: place for place, name in enumerate(as_meant(self.names))},
            "target": {name: place for place, name in enumerate(as_meant(self.targets))},
        }

        def place_or_value(column: str, value: Any) -> Any:
            if column in places and value in places[column]:
                return places[column][value]
            return value

        return lambda group: [_sortable(place_or_value(column, group.key[column])) for column in split]

    @cached_property
    def varying(self) -> list[str]:
        """The columns, besides the target, that it takes to tell this dataset's groups apart."""
        return _varying(self.groups, self.columns)

    def across(self, *columns: str) -> list[list[Group]]:
        """The sets of groups that differ only in these columns."""
        sets: dict[tuple[Any, ...], list[Group]] = {}
        for group in self.groups:
            shared = tuple(value for name, value in group.key.items() if name not in columns)
            sets.setdefault(shared, []).append(group)
        return [groups for groups in sets.values() if len(groups) > 1]

    @property
    def rivals(self) -> list[list[Group]]:
        """The sets of groups that raced each other. Rounds pair up only inside one recording."""
        alike = [groups for groups in self.across("target", "model") if groups[0].key["recording"] is not None]
        raced = [[group for group in groups if group.was_raced] for groups in alike]
        return [groups for groups in raced if len(groups) > 1]

    def name_without(self, group: Group, column: str) -> str:
        return _name(group, [name for name in self.varying if name != column])

    def baseline_of(self, groups: list[Group]) -> Group | None:
        labels = {part.info.settings.baseline for part in self.parts if part.name == groups[0].key["recording"]}
        return next((group for group in groups if group.target in labels), None)


def _case_of(key: dict[str, Any]) -> CaseKey:
    return CaseKey(*(key[name] for name in CASE))


def _sortable(value: Any) -> tuple[int, Any]:
    """Missing values come first, then numbers, and then text."""
    if value is None:
        return 0, 0
    if isinstance(value, str):
        return 2, natural_key(value)
    return 1, value


def _name(group: Group, columns: list[str]) -> str:
    case = show_case(group.key, columns, group.has_users)
    return f"{group.target} ({case})" if case else group.target


def _varying(groups: list[Group], columns: list[str]) -> list[str]:
    known = ("target",) if _labels_share_models(groups) else ("target", "model")
    names = [name for name in columns if name not in known]
    return [name for name in names if len({group.key[name] for group in groups}) > 1]


def _labels_share_models(groups: list[Group]) -> bool:
    """Whether one label stands for several models, as it may in an imported log."""
    labelled = {(one.key["recording"], one.key["target"], one.key["model"]) for one in groups if one.key["target"]}
    return len(labelled) > len({(recording, target) for recording, target, _ in labelled})
