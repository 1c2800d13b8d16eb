"""What the engine is told to do: a plan when it starts, and commands while it runs."""

from typing import Any

from msgspec import Struct

from ttft_tui.core.choices import Cache
from ttft_tui.core.conversation import Conversation, Expect
from ttft_tui.core.issued_key import KeySource
from ttft_tui.core.record import RunInfo, Target
from ttft_tui.core.tariff import Tariff
from ttft_tui.core.units import MS

# On screen, the last words of a round stay up this long before the next round wipes them.
BREATH_NS = 800 * MS


class Endpoint(Struct, frozen=True, kw_only=True):
    """A target with its secrets. It crosses a pipe to the engine and is never stored."""

    target: Target
    url: str
    headers: dict[str, str] = {}
    body: dict[str, Any] = {}
    cap_field: str = "max_tokens"
    ask_usage: bool = True
    ca_file: str | None = None
    proxy: str | None = None
    secrets: list[str] = []
    local: bool = False
    tariff: Tariff | None = None
    cache_mark: dict[str, Any] = {}
    markers: list[tuple[str, str]] = []
    key_source: KeySource | None = None
    models_url: str | None = None
    notices: list[str] = []

    def __repr__(self) -> str:
        return f"Endpoint({self.target.label!r})"


class Prompt(Struct, frozen=True):
    """A request in OpenAI's chat shape, which each protocol translates.

    One that is `in_conversation` will be sent again with more after it, so its history is cached and made to fit.
    """

    messages: list[dict[str, Any]]
    fields: dict[str, Any] = {}
    in_conversation: bool = False
    expect: Expect | None = None


class Case(Struct, frozen=True, kw_only=True):
    """Prompts, or else conversations, whose requests are summarised together.

    Prompts of an exact length differ `by_target`, as tokenizers do, and their markers are spelt in
    `marker_letters`, each of which is one token.
    """

    prompts: list[Prompt] = []
    conversations: list[Conversation] = []
    prompt_label: str | None = None
    length: int | None = None
    cache: Cache = "bust"
    by_target: dict[str, list[Prompt]] = {}
    marker_letters: str = ""

    def prompt(self, label: str, pick: int) -> Prompt:
        """Of a conversation, its first request."""
        if conversation := self.conversation(pick):
            return Prompt(
                [*conversation.opening, *conversation.turns[0].asked], conversation.fields, in_conversation=True
            )
        prompts = self.by_target.get(label, self.prompts)
        return prompts[pick % len(prompts)]

    def conversation(self, pick: int) -> Conversation | None:
        return self.conversations[pick % len(self.conversations)] if self.conversations else None

    def rounds_of(self, pick: int) -> int:
        """A prompt takes one round, and a conversation one for each turn."""
        conversation = self.conversation(pick)
        return len(conversation.turns) if conversation else 1

    def rounds(self, picks: range) -> int:
        """It does not go through the picks, as there may be a billion."""
        kinds = len(self.conversations) or 1
        return sum(self.rounds_of(pick) * len(picks[place::kinds]) for place, pick in enumerate(picks[:kinds]))


class InRounds(Struct, frozen=True, tag=True):
    """Every target gets the same prompt, and the next round waits for them all."""


class Refilling(Struct, frozen=True, tag=True):
    """Each target has this many streams, and each sends again as soon as it is free."""

    streams: int


class Arriving(Struct, frozen=True, tag=True):
    """Requests arrive at random, at this rate a second for each target, however slow the replies."""

    rate: float
    most_streams: int | None = None


class Probing(Struct, frozen=True, tag=True):
    """Each target gets a request at this interval, for ever."""

    every_ns: int


Pace = InRounds | Refilling | Arriving | Probing


class Stage(Struct, frozen=True):
    """Cases that take turns. With `prime`, one warm-up fills the prompt cache first."""

    cases: list[Case]
    pace: Pace = InRounds()
    prime: bool = False


class Policy(Struct, frozen=True, kw_only=True):
    """What the engine does besides sending. An `endless` run counts as finished whenever it is stopped.

    Unless it `stops_at_max_cost`, that cap is for each day, and only holds requests back until the next.
    """

    endless: bool = False
    rolls_journal: bool = False
    gives_up_on_targets: bool = True
    stops_at_max_cost: bool = True


class Plan(Struct, frozen=True, kw_only=True):
    """An `interactive` engine sends text as it streams, and waits for commands when the plan is done."""

    info: RunInfo
    endpoints: list[Endpoint]
    stages: list[Stage]
    policy: Policy = Policy()
    journal: str = ""
    interactive: bool = False
    # For a watch that carries on from an earlier start.
    requests_before: int = 0
    rounds_before: int = 0
    paused: bool = False
    spent_usd: float = 0
    spent_on_day: str = ""
    # How long an endless run lasts after all.
    for_ns: int | None = None

    @property
    def rounds(self) -> int:
        """In the first pass."""
        return self.rounds_in(range(self.info.settings.n))

    def rounds_in(self, picks: range) -> int:
        return sum(case.rounds(picks) for stage in self.stages for case in stage.cases)


class Pause(Struct, frozen=True, tag=True):
    """Holds back new requests. Open ones go on, as pausing them would falsify their timings."""

    paused: bool


class Ask(Struct, frozen=True, tag=True):
    """One extra round, ahead of the planned ones, for these targets or else for all."""

    case: Case
    labels: list[str] = []


class Again(Struct, frozen=True, tag=True):
    """The whole plan once more, with stopped targets given another try."""


class Add(Struct, frozen=True, tag=True):
    endpoint: Endpoint


class Remove(Struct, frozen=True, tag=True):
    label: str


Command = Pause | Ask | Again | Add | Remove
