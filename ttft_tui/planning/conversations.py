"""The conversations of a run: built in, or read from a file."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ttft_tui.core.conversation import Conversation
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import rows
from ttft_tui.core.files.disk import typed_path
from ttft_tui.core.option_kinds import listed
from ttft_tui.core.options import Options, Settings
from ttft_tui.core.plan import Prompt
from ttft_tui.planning import items
from ttft_tui.planning.conversation_file import ConversationMaker, unanswered_calls
from ttft_tui.planning.prompts import check_size
from ttft_tui.sim.conversations import NAMES, built_in
from ttft_tui.wire.messages import SYSTEM_ROLES

Labelled = dict[str | None, list[Conversation]]

USE_LIVE = "or leave out --history recorded"


def _with_system(conversation: Conversation, system: str) -> Conversation:
    others = [message for message in conversation.opening if message.get("role") not in SYSTEM_ROLES]
    return replace(conversation, opening=[{"role": "system", "content": system}, *others])


def _has_system(conversation: Conversation) -> bool:
    return any(message.get("role") in SYSTEM_ROLES for message in conversation.opening)


def _check_size(conversation: Conversation, where: str) -> Conversation:
    check_size(Prompt(conversation.messages, conversation.fields), where)
    return conversation


def _gap_in_history(conversation: Conversation) -> str | None:
    """What a later request would need, that the file lacks. The very last reply is never sent."""
    turns = conversation.turns
    for number, turn in enumerate(turns, 1):
        is_last = number == len(turns)
        if not turn.steps and not is_last:
            return f"turn {number} has no reply to send back. Add the assistant's replies"
        sent_back = len(turn.steps)
        if is_last:
            requests = conversation.recorded_requests(index=number - 1)
            sent_back = requests - 1
        for step in turn.steps[:sent_back]:
            if calls := unanswered_calls(step):
                return f"in turn {number}, the call to {calls[0].name} has no result. Add it"
    return None


def _check_recorded(path: Path, found: Labelled, gaps: list[str]) -> None:
    everything = [conversation for labelled in found.values() for conversation in labelled]
    if not any(turn.steps for conversation in everything for turn in conversation.turns):
        raise UsageError(f"{path} has no replies to send back. Add the assistant's, {USE_LIVE}.")
    if gaps:
        raise UsageError(f"{gaps[0]}, {USE_LIVE}.")


def read_file(
    path: Path, settings: Settings, system: str | None, notices: list[str], columns: Sequence[str] = ()
) -> Labelled:
    """An item's own system prompt stands, as it does for single prompts."""
    found: Labelled = {}
    gaps = []
    maker = ConversationMaker(path)
    spellings = rows.Spellings()
    for item in items.read(path, items.Columns.parse(columns), notices, as_conversations=True):
        whole = maker.conversation_of(item)
        if whole is None:
            continue
        conversation = replace(whole, turns=whole.turns[: settings.turns])
        if system and _has_system(conversation):
            maker.omissions.keep_own_system()
        elif system:
            conversation = _with_system(conversation, system)
        if gap := _gap_in_history(conversation):
            gaps.append(f"{item.place}: {gap}")
        label = spellings.of(item.label) if item.label else None
        found.setdefault(label, []).append(_check_size(conversation, str(item.place)))
    if not found:
        raise maker.omissions.nothing_found(
            "conversations", mend="Write a user's turn on each line, and a blank line between conversations."
        )
    if settings.history == "recorded":
        _check_recorded(path, found, gaps)
    notices.extend(maker.omissions.notices())
    notices.extend(_about_turns(path, found, settings.turns))
    return found


def _about_turns(path: Path, found: Labelled, wanted: int | None) -> list[str]:
    longest = max(len(conversation.turns) for labelled in found.values() for conversation in labelled)
    if wanted and wanted > longest:
        return [f"{path}: --turns is {wanted:,}, but its longest conversation has only {longest:,}."]
    if longest == 1 and wanted != 1:
        return [f"{path}: each conversation has only one turn."]
    return []


def _built_in(names: Sequence[str], settings: Settings, system: str | None) -> Labelled:
    """A system prompt of the user's own takes the place of theirs."""
    chosen = [built_in(name, settings.turns) for name in names]
    if system:
        chosen = [_check_size(_with_system(conversation, system), "--system") for conversation in chosen]
    return {None: chosen}


def gather(options: Options, settings: Settings, system: str | None, notices: list[str]) -> Labelled:
    if not options.conversations:
        return _built_in(NAMES, settings, system)
    path = typed_path(options.conversations)
    # A config file has put its own folder before the name.
    if path.name in NAMES and not path.is_file():
        return _built_in([path.name], settings, system)
    return read_file(path, settings, system, notices, listed(options.column))
