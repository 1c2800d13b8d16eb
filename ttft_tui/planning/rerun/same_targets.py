"""Which of a recording's targets may be called again unasked. Its addresses and key names are only ever compared."""

import shlex

from msgspec.structs import replace

from ttft_tui.config import addresses, grammar
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.core import limits
from ttft_tui.core.choices import LEVELS
from ttft_tui.core.errors import UsageError
from ttft_tui.core.record import Target
from ttft_tui.planning.setup import resolve
from ttft_tui.recording.store import Stored
from ttft_tui.wire.protocols import PROTOCOLS, base_of


def _candidates(target: Target, config: Config) -> list[TargetEntry]:
    """The user's own entries for that model, and then the provider's."""
    found = [entry for entry in config.targets.values() if entry.model == target.model]
    if target.provider in config.providers:
        found.append(TargetEntry(model=target.model, provider=target.provider))
    if target.reasoning_asked in LEVELS:
        found = [replace(entry, reasoning=target.reasoning_asked) for entry in found]
    return found


def _is_the_same(entry: TargetEntry, recorded: Target, config: Config, tapped: bool) -> bool:
    """A tap knows nothing of a target but where its calls went."""
    try:
        ours = resolve(recorded.label, entry, config, warmup=None, strict=False, priced=False).target
        if tapped:
            return addresses.same_origin(ours.url, recorded.url)
    except (UsageError, ValueError):
        return False
    at_one_place = ours.url == recorded.url or (ours.started_by_us and recorded.started_by_us)
    is_asked_alike = all(getattr(ours, name) == getattr(recorded, name) for name in ("key_env", "headers", "body"))
    return at_one_place and is_asked_alike


def _to_type(target: Target) -> str:
    """As a bare protocol at a URL, which is sent no key unless the user names one."""
    protocol = target.protocol if target.protocol in PROTOCOLS else "chat"
    base = base_of(protocol, target.url)
    return shlex.quote(f"{protocol}:{target.model}@{base}")


def same_targets(part: Stored, recorded: list[Target], config: Config, notices: list[str]) -> dict[str, TargetEntry]:
    entries: dict[str, TargetEntry] = {}
    others = []
    for target in recorded[: limits.TARGETS]:
        candidates = _candidates(target, config)
        same = [entry for entry in candidates if _is_the_same(entry, target, config, part.info.settings.tapped)]
        if same:
            entries[grammar.unique(target.label, entries)] = same[0]
        else:
            others.append(target)
    if not others:
        return entries

    labels = ", ".join(target.label for target in others)
    words = " ".join(map(_to_type, others))
    cause = f"{labels} would need an address, a key's name or fields from the recording, which is not trusted."
    mend = f"If this is right, type it, with any --key-env or --body: ttft-tui rerun {shlex.quote(part.name)} {words}"
    if not entries:
        raise UsageError(f"{cause} {mend}")
    notices.append(f"Left out: {cause} {mend}")
    return entries
