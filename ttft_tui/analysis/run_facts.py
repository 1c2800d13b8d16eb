"""How two runs differ in what was run: their settings, machines, tags and targets."""

from typing import Any

from msgspec import structs

from ttft_tui.core.options import Settings
from ttft_tui.core.record import RunInfo, Target
from ttft_tui.core.units import show_round_duration

TARGET_SETTINGS = ("model", "protocol", "body", "headers", "proxy", "tokenizer", "warmup")


def _of_settings(settings: Settings) -> dict[str, Any]:
    values = structs.asdict(settings)
    values["budget"] = settings.budget.name
    del values["seed"]  # every run has its own
    facts = {}
    for name, value in values.items():
        if name.endswith("_ns") and value:
            value = show_round_duration(value)
        facts[name.removesuffix("_ns")] = value
    return facts


def _of_target(target: Target) -> dict[str, Any]:
    facts = {name: getattr(target, name) for name in TARGET_SETTINGS}
    if not target.started_by_us:  # a server of ours gets a new port each time
        facts["url"] = target.url
    return facts


def _in_words(facts: dict[str, Any]) -> dict[str, str]:
    return {name: "none" if value in (None, [], {}, "") else str(value) for name, value in facts.items()}


def _tags(info: RunInfo) -> dict[str, str]:
    return {f"tag {name}": value for name, value in info.tags.items()}


def _facts(info: RunInfo) -> dict[str, str]:
    facts = _of_settings(info.settings) | info.environment | _tags(info)
    for target in info.targets:
        owner = f"{target.label} " if len(info.targets) > 1 else ""
        for name, value in _of_target(target).items():
            facts[owner + name] = value
    return _in_words(facts)


def differences(before: RunInfo, after: RunInfo) -> list[str]:
    """Each as `name: old → new`. A tag counts even if only one run has it, and any other fact only if both do."""
    old = _facts(before)
    new = _facts(after)
    tags = _tags(before) | _tags(after)
    changes = []
    for name in old | new:
        in_both = name in old and name in new
        if (in_both or name in tags) and old.get(name) != new.get(name):
            changes.append(f"{name}: {old.get(name, 'none')} → {new.get(name, 'none')}")
    return changes
