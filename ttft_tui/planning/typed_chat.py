"""The user's side of a chat in the app. Each target's replies stay in the engine."""

from typing import NamedTuple

from ttft_tui.core.allotment import TYPED
from ttft_tui.core.choices import Cache
from ttft_tui.core.conversation import Conversation, Turn
from ttft_tui.core.plan import Case
from ttft_tui.planning import prompts


class TypedChat(NamedTuple):
    system: str | None
    typed: tuple[str, ...] = ()

    def with_turn(self, text: str) -> "TypedChat":
        typed = (*self.typed, text)
        prompts.check_size(prompts.simple("\n".join(typed), self.system), "This chat")
        return self._replace(typed=typed)

    def case(self, cache: Cache) -> Case:
        turns = [Turn(asked=[{"role": "user", "content": text}]) for text in self.typed]
        opening = [{"role": "system", "content": self.system}] if self.system else []
        return Case(conversations=[Conversation(turns=turns, opening=opening)], prompt_label=TYPED, cache=cache)
