"""A prompt as the blocks that a recording stores: its settings, its tools and each message, as JSON."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from ttft_tui.core.jsontext import Json, as_objects, as_text
from ttft_tui.core.plan import Case, Prompt, Resent
from ttft_tui.core.record import Block
from ttft_tui.core.secrets import scrub
from ttft_tui.wire.messages import OWN, SYSTEM_ROLES, text_of, whole_text

SETTINGS = "settings"
TOOLS = "tools"
SYSTEM = "system"
MESSAGE_KINDS = ("user", "assistant", "tool")
DIGEST_BYTES = 8


class Written(NamedTuple):
    """A block with its JSON. That is None in a recording that keeps no text."""

    block: Block
    text: str | None

    @property
    def is_message(self) -> bool:
        return self.block.kind not in (SETTINGS, TOOLS, SYSTEM)

    @property
    def words(self) -> str:
        """What a model reads of it."""
        if self.text is None:
            return ""
        if self.block.kind in (SETTINGS, TOOLS):
            return self.text
        return whole_text(Prompt(as_objects([msgspec.json.decode(self.text)])))


def _kind_of(message: Json) -> str:
    role = as_text(message.get("role"))
    if role in SYSTEM_ROLES:
        return SYSTEM
    return role if role in MESSAGE_KINDS else "user"


def _written(kind: str, value: Any, secrets: list[str], chars: int | None = None) -> Written:
    """`chars` is how much of it a model reads, if that is not all of its JSON."""
    text = scrub(msgspec.json.encode(value).decode(), secrets)
    digest = hashlib.blake2b(text.encode(), digest_size=DIGEST_BYTES).hexdigest()
    if chars is None:
        chars = len(text)
    return Written(Block(number=0, kind=kind, digest=digest, chars=chars), text)


def _blocks(prompt: Prompt, secrets: list[str]) -> Iterator[Written]:
    fields = dict(prompt.fields)
    tools = fields.pop("tools", None)
    settings = msgspec.structs.replace(prompt, messages=[], fields=fields)
    if settings != Prompt([]):
        yield _written(SETTINGS, settings, secrets, chars=0)
    if tools:
        yield _written(TOOLS, tools, secrets)
    for message in prompt.messages:
        # A signature is of no use to another run, and the rest of a model's own form only repeats the message.
        plain = {key: value for key, value in message.items() if key != OWN}
        yield _written(_kind_of(message), plain, secrets, chars=len(text_of(message)))


def blocks_of(prompt: Prompt, secrets: list[str]) -> list[Written]:
    """In the order that a model reads them. They have no numbers until a journal gives them theirs."""
    return list(_blocks(prompt, secrets))


def prompt_of(blocks: Iterable[tuple[str, str]]) -> Prompt:
    """From the kind and the JSON of each. Raises msgspec.DecodeError."""
    prompt = Prompt([])
    tools: Json = {}
    messages = []
    for kind, text in blocks:
        if kind == SETTINGS:
            prompt = msgspec.json.decode(text, type=Prompt)
        elif kind == TOOLS:
            tools = {"tools": msgspec.json.decode(text)}
        else:
            messages.append(msgspec.json.decode(text, type=Json))
    return msgspec.structs.replace(prompt, messages=messages, fields=prompt.fields | tools)


def settings_in(text: str) -> str:
    """A block of settings, as a line to show."""
    prompt = prompt_of([(SETTINGS, text)])
    values: Json = {"cap": prompt.cap} if prompt.cap else {}
    values |= prompt.fields
    for native in prompt.native.values():
        values |= native
    return ", ".join(f"{name} {msgspec.json.encode(value).decode()}" for name, value in values.items())


def resent_prompt(case: Case, resent: Resent) -> Prompt:
    return prompt_of(case.blocks[number] for number in in_ranges(resent.blocks))


def recorded_prompts(case: Case, n: int) -> Iterator[Prompt]:
    """Of the first n that were recorded, each conversation's last request, and one for each other set of settings."""
    of_settings = {number for number, (kind, _) in case.blocks.items() if kind in (SETTINGS, TOOLS)}
    seen = set()
    for recorded in case.recorded[:n]:
        steps = [step for turn in recorded.turns for step in turn]
        for step in steps:
            settings = tuple(number for number in in_ranges(step.blocks) if number in of_settings)
            if step is steps[-1] or settings not in seen:
                seen.add(settings)
                yield resent_prompt(case, step)


def first_prompt(case: Case, label: str, pick: int) -> Prompt:
    """The prompt that a pick chooses for this target. Of a conversation, its first request."""
    if case.recorded:
        return resent_prompt(case, case.recorded_at(pick).turns[0][0])
    if case.conversations:
        conversation = case.conversation(pick)
        return Prompt([*conversation.opening, *conversation.turns[0].asked], conversation.fields, in_conversation=True)
    prompts = case.by_target.get(label, case.prompts)
    return prompts[pick % len(prompts)]


def as_ranges(numbers: Iterable[int]) -> str:
    """As in "1-4,9". A history's blocks were numbered as they came, so a long one takes few ranges."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and number == runs[-1][1] + 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def in_ranges(ranges: str) -> Iterator[int]:
    """Raises ValueError."""
    for run in filter(None, ranges.split(",")):
        first, _, last = run.partition("-")
        yield from range(int(first), int(last or first) + 1)
