"""What a run sent, and how two runs differ in it. Digests are enough, so it works without text too."""

from ttft_tui.analysis.changes import tool_names
from ttft_tui.analysis.findings.finding import listing
from ttft_tui.core.record import Block
from ttft_tui.core.units import plural
from ttft_tui.recording.store import Stored
from ttft_tui.wire.blocks import SYSTEM, TOOLS

MOST_NAMED = 3


def _blocks(part: Stored, kind: str) -> list[Block]:
    return [block for block in part.requests.blocks.values() if block.kind == kind]


def _digests(blocks: list[Block]) -> set[str]:
    return {block.digest for block in blocks}


def _show_sizes(blocks: list[Block]) -> str:
    if not blocks:
        return "none"
    shortest = min(block.chars for block in blocks)
    longest = plural(max(block.chars for block in blocks), "character")
    return longest if all(block.chars == shortest for block in blocks) else f"{shortest:,} to {longest}"


def system_size(parts: list[Stored]) -> str | None:
    """A sentence for a report, which never has the text."""
    blocks = [block for part in parts for block in _blocks(part, SYSTEM)]
    versions = len(_digests(blocks))
    if not versions:
        return None
    which = "System prompt" if versions == 1 else f"{versions:,} system prompts"
    return f"{which} of {_show_sizes(blocks)}."


def _of_system(before: Stored, after: Stored) -> str | None:
    old, new = _blocks(before, SYSTEM), _blocks(after, SYSTEM)
    if _digests(old) == _digests(new):
        return None
    return f"the system prompt changed ({_show_sizes(old)} → {_show_sizes(new)})"


def _tools_in(part: Stored) -> set[str]:
    written = [part.requests.written(block) for block in _blocks(part, TOOLS)]
    return {name for tools in written for name in tool_names(tools)}


def _of_tools(before: Stored, after: Stored) -> str | None:
    if _digests(_blocks(before, TOOLS)) == _digests(_blocks(after, TOOLS)):
        return None
    details = []
    if before.info.settings.keep_text and after.info.settings.keep_text:
        old, new = _tools_in(before), _tools_in(after)
        for verb, names in {"added": new - old, "removed": old - new}.items():
            if names:
                details.append(f"{verb} {listing(sorted(names), MOST_NAMED)}")
    return f"the tool list changed ({', '.join(details)})" if details else "the tool list changed"


def _prompts_in(part: Stored) -> set[str]:
    """The digests of what users said. A warm-up's is left out, as it is in no figure."""
    sent = [record.request for record in part.records if "warmup" not in record.flags]
    distinct = {part.requests.ranges.get(number): number for number in sent}
    blocks = (block for number in distinct.values() for block in part.requests.blocks_of(number))
    return {block.digest for block in blocks if block.kind == "user"}


def _of_prompts(before: Stored, after: Stored) -> str | None:
    old, new = _prompts_in(before), _prompts_in(after)
    if old == new:
        return None
    return f"the prompt set changed ({len(old):,} → {plural(len(new), 'prompt')}, {len(old & new):,} in both)"


def differences(before: Stored, after: Stored) -> list[str]:
    """None are known for a recording that does not hold its requests."""
    if not (before.requests.blocks and after.requests.blocks):
        return []
    found = [_of_system(before, after), _of_tools(before, after), _of_prompts(before, after)]
    return [text for text in found if text]
