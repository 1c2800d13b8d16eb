"""How large each request of a conversation will be, as its history grows."""

from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.core.conversation import Conversation, Message
from ttft_tui.core.plan import Prompt
from ttft_tui.wire.messages import estimated_tokens, fresh_marker, marked

# What a reply is taken to hold where the file has none: a few paragraphs.
USUAL_REPLY_TOKENS = 300


class Size(NamedTuple):
    """One request's input, if replies are as long as the file's. If all run to the cap, it has `extra_tokens` more."""

    tokens: int
    extra_tokens: int


def _tokens(messages: list[Message]) -> int:
    return estimated_tokens(Prompt(messages))


def _opening_tokens(conversation: Conversation) -> int:
    opening = conversation.opening or [{"role": "user", "content": ""}]
    return estimated_tokens(marked(Prompt(opening, conversation.fields), "bust", fresh_marker()))


def sizes(conversation: Conversation, is_live: bool, cap: int | None) -> Iterator[Size]:
    """With the steps that the file has."""
    tokens = _opening_tokens(conversation)
    extra_tokens = 0
    for index, turn in enumerate(conversation.turns):
        tokens += _tokens(turn.asked)
        for number in range(conversation.recorded_requests(index)):
            yield Size(tokens, extra_tokens)
            reply_tokens = USUAL_REPLY_TOKENS
            if number < len(turn.steps):
                step = turn.steps[number]
                reply_tokens = _tokens([step.reply])
                tokens += _tokens([result.message for result in step.results])
            if is_live and cap is not None:
                reply_tokens = min(reply_tokens, cap)
                extra_tokens += cap - reply_tokens
            tokens += reply_tokens
