"""What a rerun sends, and the original replies that play beside it."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ttft_tui.config import grammar
from ttft_tui.core.allotment import TYPED
from ttft_tui.core.errors import FileError, UsageError
from ttft_tui.core.jsontext import Json
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Case, Original, Recorded, Resent
from ttft_tui.core.record import Record, Target
from ttft_tui.core.units import plural
from ttft_tui.planning.rerun.items import THE_APPLICATION, Item, Turns, delay_ns, items_of
from ttft_tui.recording.store import Stored
from ttft_tui.wire.blocks import SETTINGS, SYSTEM, as_ranges, prompt_of
from ttft_tui.wire.caps import CAP_FIELDS

# The user chose the model, and we need a stream. Our cap and its cost must hold too.
NOT_THE_FILES_TO_SET = ("model", "models", "stream", *CAP_FIELDS)
# No recorded block has this number.
NEW_SYSTEM = 0


class _Key(NamedTuple):
    """A recorded case, at every level of load."""

    length: int | None
    label: str | None
    cache: str | None


def _allowed(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if name not in NOT_THE_FILES_TO_SET}


def _key_of(record: Record) -> _Key:
    """What was typed then is planned now, and stays apart from what is typed now."""
    label = None if record.prompt_label == TYPED else record.prompt_label
    return _Key(record.length, label, record.cache)


class Work:
    """`size` is how many prompts or conversations the largest case has."""

    def __init__(self, part: Stored, targets: list[Target], most_turns: int | None, notices: list[str]) -> None:
        self._part = part
        self._targets = {target.label: target for target in targets}
        self._most_turns = most_turns
        self._places = {record.request: place for place, record in enumerate(part.records)}
        to_send = self._to_send(notices)
        # A chat is a conversation too, though its run was planned as a race.
        self.has_conversations = any(record.conversation is not None for record in to_send)
        if most_turns and not self.has_conversations:
            raise UsageError(f"{part.name} has no conversations. Leave out --turns.")
        by_case: dict[_Key, list[Record]] = {}
        for record in to_send:
            by_case.setdefault(_key_of(record), []).append(record)
        self._items = {key: list(self._across_levels(items_of(part, records))) for key, records in by_case.items()}
        self.size = max(map(len, self._items.values()))

    def _to_send(self, notices: list[str]) -> list[Record]:
        part = self._part
        own = [record for record in part.records if record.target in self._targets]
        records = [record for record in own if record.round and part.requests.ranges.get(record.request)]
        if not records:
            raise UsageError(f"{part.name} has only warm-ups. Choose another recording.")
        if retries := sum("retry" in record.flags for record in records):
            notices.append(f"Left out: {plural(retries, 'call')} that failed, and that the application sent again.")
        planned = [record for record in records if record.prompt_label != TYPED]
        some_were_typed = len(planned) < len(records)
        if planned and some_were_typed:
            notices.append("Left out: the prompts that were typed during the run.")
        return planned or records

    def _across_levels(self, items: list[Item]) -> Iterator[list[Item]]:
        """Each item of the first level of load, with the same one at every other level."""

        def first_request(item: Item) -> str:
            return self._part.requests.ranges[item.longest[0][0].request]

        first_level = items[0].concurrency
        later: dict[int | None, dict[str, deque[Item]]] = {}
        for item in items:
            if item.concurrency != first_level:
                by_request = later.setdefault(item.concurrency, {})
                by_request.setdefault(first_request(item), deque()).append(item)
        for item in items:
            if item.concurrency == first_level:
                same = [item]
                for by_request in later.values():
                    if waiting := by_request.get(first_request(item)):
                        same.append(waiting.popleft())
                yield same

    def originals(self, taken: list[str]) -> dict[str, Target]:
        """The target that stands for each of the recording's, by its label there."""
        recorded = self._targets
        if self._part.info.settings.tapped:
            models = " + ".join(dict.fromkeys(target.model for target in recorded.values()))
            label = models if len(recorded) == 1 else "your app"
            recorded = {THE_APPLICATION: Target(label=label, model=models)}
        originals: dict[str, Target] = {}
        for key, target in recorded.items():
            in_use = [*taken, *(one.label for one in originals.values())]
            label = grammar.unique(f"{target.label} (original)", in_use)
            originals[key] = Target(
                label=label, model=target.model, price=target.price, simulated=target.simulated, original=True
            )
        return originals

    def cases(
        self, settings: Settings, originals: dict[str, Target], system: str | None, keeps_caps: bool
    ) -> list[Case]:
        """An original plays in a cache mode that it was not recorded in only if it was recorded in just one."""
        cases = []
        for length, label in dict.fromkeys((key.length, key.label) for key in self._items):
            own = {key.cache: items for key, items in self._items.items() if (key.length, key.label) == (length, label)}
            for cache in settings.cache:
                items = own.get(cache) or next(iter(own.values()))
                playing = originals if cache in own or len(own) == 1 else {}
                numbers: set[int] = set()
                recorded = [self._recorded(same, settings, playing, system, numbers) for same in items[: settings.n]]
                blocks = {number: self._block(number, system, keeps_caps) for number in numbers}
                cases.append(Case(recorded=recorded, blocks=blocks, prompt_label=label, length=length, cache=cache))
        return cases

    def _recorded(
        self, same: list[Item], settings: Settings, playing: dict[str, Target], system: str | None, numbers: set[int]
    ) -> Recorded:
        """Adds the blocks that it needs to `numbers`."""
        turns = []
        for steps in same[0].longest[: self._most_turns]:
            resent = []
            for place, step in enumerate(steps):
                own = self._numbers_of(step, has_new_system=system is not None)
                numbers.update(own)
                waits_ns = delay_ns(steps[place - 1], step) if place else 0
                resent.append(Resent(blocks=as_ranges(own), news=self._whole(step).prompt or "", delay_ns=waits_ns))
            turns.append(resent)

        levels: Sequence[int | None] = settings.concurrency or [None]
        has_the_same_rate = not settings.rates and settings.rate == self._part.info.settings.rate
        originals = [
            Original(label=playing[label].label, concurrency=item.concurrency, turns=self._replies(own, playing[label]))
            for item in same
            for label, own in item.by_target.items()
            if label in playing and item.concurrency in levels and has_the_same_rate
        ]
        return Recorded(turns=turns, originals=originals)

    def _whole(self, step: Record) -> Record:
        stored = self._part.whole(self._places[step.request])
        return replace(step, prompt=stored.prompt, chunks=stored.chunks)

    def _replies(self, turns: Turns, target: Target) -> Turns:
        return [
            [replace(self._whole(step), model=target.model) for step in steps] for steps in turns[: self._most_turns]
        ]

    def _numbers_of(self, step: Record, has_new_system: bool) -> list[int]:
        blocks = self._part.requests.blocks_of(step.request)
        if not has_new_system:
            return [block.number for block in blocks]
        return [NEW_SYSTEM, *(block.number for block in blocks if block.kind != SYSTEM)]

    def _block(self, number: int, system: str | None, keeps_caps: bool) -> tuple[str, str]:
        """Its kind and its JSON."""
        if number == NEW_SYSTEM:
            return SYSTEM, msgspec.json.encode({"role": "system", "content": system}).decode()
        requests = self._part.requests
        block, text = requests.written(requests.blocks[number])
        if text is None:
            raise FileError(f"{self._part.path} is damaged: a request has no text. Restore it from a copy.")
        if block.kind != SETTINGS:
            return block.kind, text
        prompt = prompt_of([(SETTINGS, text)])
        checked = replace(
            prompt,
            messages=[],
            fields=_allowed(prompt.fields),
            native={protocol: _allowed(fields) for protocol, fields in prompt.native.items()},
            cap=prompt.cap if keeps_caps else None,
        )
        return SETTINGS, msgspec.json.encode(checked).decode()
