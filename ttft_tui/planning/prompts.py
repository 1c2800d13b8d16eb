"""The prompts of a run: built in, typed, or read from a file."""

import io
import os
import random
from collections.abc import Iterator
from pathlib import Path

from ttft_tui.core import jsontext, limits
from ttft_tui.core.errors import UsageError, suggest
from ttft_tui.core.files import disk, rows
from ttft_tui.core.files.disk import typed_path
from ttft_tui.core.jsontext import Json
from ttft_tui.core.option_kinds import listed
from ttft_tui.core.options import Options
from ttft_tui.core.plan import Prompt
from ttft_tui.core.text import estimate_tokens, well_formed
from ttft_tui.sim.questions import BRIEFLY, QUESTIONS
from ttft_tui.wire.messages import SYSTEM_ROLES, whole_text

Labelled = dict[str | None, list[Prompt]]
# These decide the measurement, so they come from the run and not from a prompt file.
OURS = ("model", "stream", "stream_options", "max_tokens", "max_completion_tokens", "n")
LABELS = ("prompt_label", "label")


def system_text(option: str | None) -> str | None:
    if option and option.startswith("@"):
        return disk.read_text(typed_path(option[1:]), limits.PROMPT_BYTES).strip()
    return option and well_formed(option)


def simple(text: str, system: str | None) -> Prompt:
    return _with_system([{"role": "user", "content": text}], {}, system)


def _with_system(messages: list[Json], fields: Json, system: str | None) -> Prompt:
    if system and messages[0].get("role") not in SYSTEM_ROLES:
        messages = [{"role": "system", "content": system}, *messages]
    return Prompt(messages, fields)


def check_size(prompt: Prompt, where: str, tokens: int | None = None) -> Prompt:
    text = whole_text(prompt)
    if len(text) > limits.PROMPT_BYTES or len(text.encode()) > limits.PROMPT_BYTES:
        raise UsageError(f"{where}: the prompt is over the limit of 16 MiB. Shorten it.")
    if (tokens or estimate_tokens(text)) > limits.PROMPT_TOKENS:
        raise UsageError(f"{where}: the prompt is over the limit of 2 million tokens. Shorten it.")
    return prompt


def _rows(path: Path) -> tuple[Iterator[rows.Row], bool]:
    """The file's rows, and whether they are JSON, whose other fields belong to the request."""
    text, suffix = disk.read_text(path), path.suffix.lower()
    if suffix in (".jsonl", ".ndjson", ".json") or (suffix != ".txt" and rows.looks_like_json(text)):
        return rows.json_rows(text, path), True
    if suffix in (".csv", ".tsv"):
        return rows.csv_rows(text, path, ("prompt",)), False
    lines = enumerate(io.StringIO(text, newline="\n"), 1)
    return ((number, {"prompt": line.strip()}) for number, line in lines if line.strip()), False


def _from_row(row: Json, where: str, system: str | None, dropped: set[str]) -> Prompt:
    if "messages" in row:
        messages = row.pop("messages")
        if not (isinstance(messages, list) and messages and all("role" in jsontext.as_object(m) for m in messages)):
            raise UsageError(f"{where}: 'messages' must be a list of objects, each with a role and content.")
        dropped.update(name for name in OURS if name in row and not name.startswith("stream"))
        return _with_system(messages, {name: value for name, value in row.items() if name not in OURS}, system)
    text = row.get("prompt")
    if not (isinstance(text, str) and text.strip()):
        if "prompt" in row:
            raise UsageError(f"{where}: the prompt is empty or is not text. Fill it in, or delete the row.")
        near = suggest("prompt", row, "It has")
        raise UsageError(f"{where}: there is no 'prompt' or 'messages'. {near}")
    return simple(text, jsontext.as_text(row.get("system")) or system)


def read_file(path: Path, system: str | None, notices: list[str]) -> Labelled:
    found: Labelled = {}
    dropped: set[str] = set()
    spellings = rows.Spellings()
    table, is_json = _rows(path)
    for line, row in table:
        where = f"{path}, line {line}"
        if is_json:
            row = jsontext.map_text(jsontext.as_object(row.get("body")) or row, well_formed)  # or a batch file's
            row = {rows.normal(name): value for name, value in row.items()}
        labels = [row.pop(name, None) for name in LABELS]
        label = next((spellings.of(str(label)) for label in labels if label not in (None, "")), None)
        if is_json and "messages" not in row:
            dropped.update(set(row) - {"prompt", "system"})
        found.setdefault(label, []).append(check_size(_from_row(row, where, system, dropped), where))
    if not found:
        raise UsageError(f"{path} holds no prompts. Write one on each line.")
    if dropped:
        notices.append(f"{path}: these fields are not sent: {', '.join(sorted(dropped))}.")
    return found


def gather(options: Options, system: str | None, seed: int, notices: list[str]) -> Labelled:
    found = read_file(typed_path(options.prompts), system, notices) if options.prompts else {}
    typed = [
        ("--system", options.system, "--system @"),
        *(("-p", text, "--prompts ") for text in listed(options.prompt)),
    ]
    for flag, text, mend in typed:
        if text and os.path.isfile(typed_path(text)):  # noqa: PTH113 - it raises for no text, however long
            notices.append(f"{flag} sends the words '{text}'. To send what that file holds, write {mend}{text}.")
    for text in listed(options.prompt):
        if not text.strip():
            raise UsageError("-p is empty. Give it the text of a prompt.")
        found.setdefault(None, []).append(check_size(simple(well_formed(text), system), "-p"))
    if not found:
        questions = random.Random(seed).sample(list(QUESTIONS), len(QUESTIONS))
        found[None] = [check_size(simple(f"{question} {BRIEFLY}", system), "--system") for question in questions]
    return found
