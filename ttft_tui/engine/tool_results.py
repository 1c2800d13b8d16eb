"""What a model gets back for a tool call in live history. Nothing is ever run."""

import json
from collections import Counter

from ttft_tui.core.conversation import Conversation, ToolResult, Turn
from ttft_tui.wire.messages import ToolCall

STAND_IN = '{"status": "ok"}'


def _answering(call: ToolCall, content: object, delay_ns: int = 0) -> ToolResult:
    message = {"role": "tool", "tool_call_id": call.id, "content": content}
    return ToolResult(name=call.name, message=message, delay_ns=delay_ns)


def error_result(call: ToolCall, reason: str) -> ToolResult:
    """An application would tell the model what was wrong, and let it try again."""
    return _answering(call, json.dumps({"error": reason}))


def _results_of(turns: list[Turn], name: str) -> list[ToolResult]:
    return [result for turn in turns for step in turn.steps for result in step.results if result.name == name]


class TurnResults:
    """The file's results for one turn. A tool's are handed out in order, and its last is repeated."""

    def __init__(self, conversation: Conversation, turn_index: int) -> None:
        self._turns = conversation.turns
        self._index = turn_index
        self._calls: Counter[str] = Counter()

    def result_for(self, call: ToolCall) -> ToolResult:
        found = self._candidates(call.name)
        if not found:
            return _answering(call, STAND_IN)
        result = found[min(self._calls[call.name], len(found) - 1)]
        self._calls[call.name] += 1
        return _answering(call, result.message.get("content"), result.delay_ns)

    def _candidates(self, name: str) -> list[ToolResult]:
        """A model may call a tool in another turn than the file's did. Then it gets the latest, or else the next."""
        own = _results_of([self._turns[self._index]], name)
        if own:
            return own
        earlier = _results_of(self._turns[: self._index], name)
        if earlier:
            return [earlier[-1]]
        later = _results_of(self._turns[self._index + 1 :], name)
        return later[:1]
