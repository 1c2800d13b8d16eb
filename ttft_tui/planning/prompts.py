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
OVERRULED_FIELDS = ("model", "max_tokens", "max_completion_tokens", "n")
# So do these. Every request streams, so leaving them out needs no notice.
STREAMING_FIELDS = ("stream", "stream_options")
LABEL_FIELDS = ("prompt_label", "label")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv")


def system_text(option: str | None) -> str | None:
    if not option:
        return option
    if option.startswith("@"):
        return disk.read_text(typed_path(option.removeprefix("@")), limits.PROMPT_BYTES).strip()
    return well_formed(option)


def simple(text: str, system: str | None) -> Prompt:
    return _with_system([{"role": "user", "content": text}], {}, system)


def _with_system(messages: list[Json], fields: Json, system: str | None) -> Prompt:
    if system and messages[0].get("role") not in SYSTEM_ROLES:
        messages = [{"role": "system", "content": system}, *messages]
    return Prompt(messages, fields)


def check_size(prompt: Prompt, where: str, tokens: int | None = None) -> Prompt:
    text = whole_text(prompt)
    # Characters are counted first, so that a huge text is never encoded.
    if len(text) > limits.PROMPT_BYTES or len(text.encode()) > limits.PROMPT_BYTES:
        raise UsageError(f"{where}: the prompt is over the limit of 16 MiB. Shorten it.")
    if (tokens or estimate_tokens(text)) > limits.PROMPT_TOKENS:
        raise UsageError(f"{where}: the prompt is over the limit of 2 million tokens. Shorten it.")
    return prompt


def _is_json(path: Path, text: str) -> bool:
    suffix = path.suffix.lower()
    return suffix in JSON_SUFFIXES or (suffix != ".txt" and rows.looks_like_json(text))


def _json_rows(path: Path, text: str) -> Iterator[rows.Row]:
    for line, row in rows.json_rows(text, path):
        request = jsontext.as_object(row.get("body")) or row  # a batch file has each request under "body"
        request = jsontext.map_text(request, well_formed)
        yield line, {rows.normal(name): value for name, value in request.items()}


def _text_rows(path: Path, text: str) -> Iterator[rows.Row]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        return rows.csv_rows(text, path, ("prompt",))
    lines = enumerate(io.StringIO(text, newline="\n"), 1)
    return ((number, {"prompt": line.strip()}) for number, line in lines if line.strip())


def _take_label(row: Json, spellings: rows.Spellings) -> str | None:
    """Removes every label from the row, and returns the first that is filled in."""
    labels = [row.pop(name, None) for name in LABEL_FIELDS]
    for label in labels:
        if label not in (None, ""):
            return spellings.of(str(label))
    return None


def _unsent_fields(row: Json, is_json: bool) -> set[str]:
    if "messages" in row:
        return {name for name in row if name in OVERRULED_FIELDS}
    if is_json:
        return set(row) - {"prompt", "system"}
    return set()  # nobody expects a table's other columns to be sent


def _from_messages(row: Json, where: str, system: str | None) -> Prompt:
    messages = row["messages"]
    is_filled_list = isinstance(messages, list) and len(messages) > 0
    if not is_filled_list or not all("role" in jsontext.as_object(message) for message in messages):
        raise UsageError(f"{where}: 'messages' must be a list of objects, each with a role and content.")
    left_out = ("messages", *OVERRULED_FIELDS, *STREAMING_FIELDS)
    fields = {name: value for name, value in row.items() if name not in left_out}
    return _with_system(messages, fields, system)


def _from_row(row: Json, where: str, system: str | None) -> Prompt:
    if "messages" in row:
        return _from_messages(row, where, system)
    if "prompt" not in row:
        raise UsageError(f"{where}: there is no 'prompt' or 'messages'. {suggest('prompt', row, 'It has')}")
    text = row["prompt"]
    if not isinstance(text, str) or not text.strip():
        raise UsageError(f"{where}: the prompt is empty or is not text. Fill it in, or delete the row.")
    return simple(text, jsontext.as_text(row.get("system")) or system)


def read_file(path: Path, system: str | None, notices: list[str]) -> Labelled:
    text = disk.read_text(path)
    is_json = _is_json(path, text)
    table = _json_rows(path, text) if is_json else _text_rows(path, text)
    found: Labelled = {}
    unsent: set[str] = set()
    spellings = rows.Spellings()
    for line, row in table:
        where = f"{path}, line {line}"
        label = _take_label(row, spellings)
        prompt = check_size(_from_row(row, where, system), where)
        found.setdefault(label, []).append(prompt)
        unsent |= _unsent_fields(row, is_json)
    if not found:
        raise UsageError(f"{path} holds no prompts. Write one on each line.")
    if unsent:
        notices.append(f"{path}: these fields are not sent: {', '.join(sorted(unsent))}.")
    return found


def _names_a_file(text: str) -> bool:
    return os.path.isfile(typed_path(text))  # noqa: PTH113 - it raises for no text, however long


def _file_name_notice(flag: str, text: str, mend: str) -> str:
    return f"{flag} sends the words '{text}'. To send what that file holds, write {mend}."


def _built_in(system: str | None, seed: int) -> list[Prompt]:
    questions = random.Random(seed).sample(list(QUESTIONS), len(QUESTIONS))
    return [check_size(simple(f"{question} {BRIEFLY}", system), "--system") for question in questions]


def gather(options: Options, system: str | None, seed: int, notices: list[str]) -> Labelled:
    found = read_file(typed_path(options.prompts), system, notices) if options.prompts else {}
    if options.system and _names_a_file(options.system):
        notices.append(_file_name_notice("--system", options.system, mend=f"--system @{options.system}"))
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
