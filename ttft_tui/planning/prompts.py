"""The prompts of a run: built in, typed, or read from a file."""

import os
import random
from collections.abc import Sequence
from pathlib import Path

import msgspec

from ttft_tui.core import limits
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import disk, rows
from ttft_tui.core.files.disk import typed_path
from ttft_tui.core.option_kinds import listed
from ttft_tui.core.options import Options
from ttft_tui.core.plan import Prompt
from ttft_tui.core.text import well_formed
from ttft_tui.planning import items
from ttft_tui.planning.prompt_file import PromptMaker
from ttft_tui.sim.questions import BRIEFLY, QUESTIONS
from ttft_tui.wire.messages import SYSTEM_ROLES, attachments, estimated_tokens, whole_text

Labelled = dict[str | None, list[Prompt]]


def system_text(option: str | None) -> str | None:
    if not option:
        return option
    if option.startswith("@"):
        return disk.read_text(typed_path(option.removeprefix("@")), limits.PROMPT_BYTES).strip()
    return well_formed(option)


def simple(text: str, system: str | None) -> Prompt:
    return _with_system(Prompt([{"role": "user", "content": text}]), system)


def _with_system(prompt: Prompt, system: str | None) -> Prompt:
    if not system or prompt.messages[0].get("role") in SYSTEM_ROLES:
        return prompt
    return msgspec.structs.replace(prompt, messages=[{"role": "system", "content": system}, *prompt.messages])


def check_size(prompt: Prompt, where: str, tokens: int | None = None) -> Prompt:
    text = whole_text(prompt)
    # Characters are counted first, so that a huge text is never encoded.
    if len(text) > limits.PROMPT_BYTES or len(text.encode()) > limits.PROMPT_BYTES:
        raise UsageError(f"{where}: the prompt is over the limit of 16 MiB. Shorten it.")
    attached = attachments(prompt)
    if attached and len(text.encode()) + len(msgspec.json.encode(attached)) > limits.PROMPT_BYTES:
        raise UsageError(f"{where}: with its images and files, the prompt is over the limit of 16 MiB. Shrink them.")
    if (tokens or estimated_tokens(prompt)) > limits.PROMPT_TOKENS:
        raise UsageError(f"{where}: the prompt is over the limit of 2 million tokens. Shorten it.")
    return prompt


def read_file(path: Path, system: str | None, notices: list[str], columns: Sequence[str] = ()) -> Labelled:
    """`columns` are the values of --column."""
    found: Labelled = {}
    maker = PromptMaker(path)
    spellings = rows.Spellings()
    for item in items.read(path, items.Columns.parse(columns), notices):
        if prompt := maker.prompt_of(item):
            whole = _with_system(prompt, system)
            label = spellings.of(item.label) if item.label else None
            found.setdefault(label, []).append(check_size(whole, str(item.place)))
    if not found:
        raise maker.nothing_found()
    notices.extend(maker.notices())
    return found


def _names_a_file(text: str) -> bool:
    return os.path.isfile(typed_path(text))  # noqa: PTH113 - it raises for no text, however long


def _file_name_notice(flag: str, text: str, mend: str) -> str:
    return f"{flag} sends the words '{text}'. To send what that file holds, write {mend}."


def system_notices(options: Options) -> list[str]:
    if options.system and _names_a_file(options.system):
        return [_file_name_notice("--system", options.system, mend=f"--system @{options.system}")]
    return []


def _built_in(system: str | None, seed: int) -> list[Prompt]:
    questions = random.Random(seed).sample(list(QUESTIONS), len(QUESTIONS))
    return [check_size(simple(f"{question} {BRIEFLY}", system), "--system") for question in questions]


def gather(options: Options, system: str | None, seed: int, notices: list[str]) -> Labelled:
    found: Labelled = {}
    if options.prompts:
        found = read_file(typed_path(options.prompts), system, notices, listed(options.column))
    for text in listed(options.prompt):
        if not text.strip():
            raise UsageError("-p is empty. Give it the text of a prompt.")
        if _names_a_file(text):
            notices.append(_file_name_notice("-p", text, mend=f"--prompts {text}"))
        prompt = check_size(simple(well_formed(text), system), "-p")
        found.setdefault(None, []).append(prompt)
    if not found:
        found[None] = _built_in(system, seed)
    return found
