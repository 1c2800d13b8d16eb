"""A draft's models: from a set-up's entries back to what a user would type, and on to their labels."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ttft_tui.config import grammar
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.core.secrets import public_url

UNSET_LEVEL = "default"


class Model(NamedTuple):
    """`target` is as on a command line, without a label. A copy shares its original's `name`."""

    name: str
    target: str
    reasoning: str = ""

    @property
    def public_target(self) -> str:
        before, url = grammar.split_url(self.target)
        return f"{before}@{public_url(url)}" if url else before


def _as_label(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip("-") or "model"


def labelled(models: Sequence[Model], config: Config) -> dict[str, Model]:
    """Copies of one model are named after their reasoning, where that tells them apart."""
    uses = Counter(model.name for model in models)
    found: dict[str, Model] = {}
    for model in models:
        label = model.name
        copies_differ = any(other.name == model.name and other.reasoning != model.reasoning for other in models)
        if copies_differ:
            label = f"{label}-{model.reasoning or UNSET_LEVEL}"
        can_go_unsaid = label == _own_label(model, config) and uses[model.name] == 1
        if not can_go_unsaid:
            label = _as_label(label)
        found[grammar.unique(label, found)] = model
    return found


def _own_label(model: Model, config: Config) -> str:
    label, _ = grammar.parse(model.target, config)
    return label


def written(label: str, model: Model, config: Config) -> str:
    """A target that starts with `NAME=`, as a simulator's settings do, needs a label before it."""
    return model.target if label == _own_label(model, config) else f"{label}={model.target}"


def _unshaped(entry: TargetEntry) -> TargetEntry:
    return replace(entry, reasoning=None, body={}, headers={}, key_env=None, tokenizer=None)


def _source(label: str, entry: TargetEntry, config: Config) -> tuple[str, TargetEntry]:
    """What to type for it, and the entry that this gives before any flag shapes it."""
    known = config.targets
    alike = [name for name in known if _unshaped(known[name]) == _unshaped(entry)]
    named = [name for name in alike if label.startswith(name) or known[name] == entry]
    if named:
        name = max(named, key=len)
        return name, known[name]
    needs_a_config = entry.ca_file or entry.price or entry.key_command
    if alike and needs_a_config:
        return alike[0], known[alike[0]]
    needs_provider = entry.provider != "chat" or not entry.url or re.search(r"[:=]", entry.model)
    text = f"{entry.provider}:{entry.model}" if needs_provider else entry.model
    if entry.url:
        text += f"@{entry.url}"
    return text, _unshaped(entry)


def _shaping(entry: TargetEntry, plain: TargetEntry) -> dict[str, list[str]]:
    """The values of the flags that turn the plain entry into this one."""
    body = {key: value for key, value in entry.body.items() if key not in plain.body or plain.body[key] != value}
    headers = {key: value for key, value in entry.headers.items() if plain.headers.get(key) != value}
    return {
        "body": [json.dumps(body, ensure_ascii=False)] if body else [],
        "header": [f"{key}: {value.strip()}" for key, value in headers.items()],
        "key_env": [entry.key_env] if entry.key_env and entry.key_env != plain.key_env else [],
        "tokenizer": [entry.tokenizer] if entry.tokenizer and entry.tokenizer != plain.tokenizer else [],
    }


def _name(label: str, entries: Mapping[str, TargetEntry]) -> str:
    """Without the level that `labelled` gave a copy, which would go stale if the level were changed."""
    entry = entries[label]
    stem = label.removesuffix(f"-{entry.reasoning or UNSET_LEVEL}")
    others = [other for name, other in entries.items() if name != label and name.startswith(f"{stem}-")]
    is_a_copy = any(replace(other, reasoning=entry.reasoning) == entry for other in others)
    return stem if is_a_copy else label


def read_back(entries: Mapping[str, TargetEntry], config: Config) -> tuple[list[Model], dict[str, list[str]]]:
    """The models, and the `NAME=` values of the flags that shape them."""
    models = []
    values: dict[str, list[str]] = {}
    for label, entry in entries.items():
        target, plain = _source(label, entry, config)
        name = _name(label, entries)
        models.append(Model(name, target, entry.reasoning or ""))
        for option, own in _shaping(entry, plain).items():
            lines = values.setdefault(option, [])
            named = [f"{name}={value}" for value in own]
            lines += [line for line in named if line not in lines]
    return models, values
