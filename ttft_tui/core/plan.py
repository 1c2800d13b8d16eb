"""What the engine is told to do: a plan when it starts, and commands while it runs."""

from typing import Any

from msgspec import Struct

from ttft_tui.core.budget import Budget
from ttft_tui.core.choices import Cache
from ttft_tui.core.conversation import Conversation, Expect
from ttft_tui.core.issued_key import KeySource
from ttft_tui.core.record import Record, RunInfo, Target
from ttft_tui.core.tariff import Tariff
from ttft_tui.core.units import MS

# On screen, the last words of a round stand still this long before the next round begins.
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
    tapped: bool = False  # an application sends the requests, so advice about our flags is of no use

    def __repr__(self) -> str:
        return f"Endpoint({self.target.label!r})"


class Prompt(Struct, frozen=True, omit_defaults=True):
    """A request in OpenAI's chat shape, which each protocol translates.

    One that is `in_conversation` will be sent again with more after it, so its history is cached and made to fit.
    An application's has its own output `cap`, the `native` fields of its protocol, and names for what was `left_out`.
    Recordings store these fields, so none is ever renamed.
    """

    messages: list[dict[str, Any]]
    fields: dict[str, Any] = {}
    in_conversation: bool = False
    expect: Expect | None = None
    cap: int | None = None
    native: dict[str, dict[str, Any]] = {}
    left_out: list[str] = []


class Resent(Struct, frozen=True):
    """A recorded request: the ranges of its blocks, what it added to the last, and how long after that it left."""

    blocks: str
    news: str = ""
    delay_ns: int = 0


class Original(Struct, frozen=True, kw_only=True):
    """What one target replied at one level of load, as the steps of each turn."""

    label: str
    concurrency: int | None
    turns: list[list[Record]]


class Recorded(Struct, frozen=True, kw_only=True):
    """A prompt or a conversation to send again, as the steps of each turn."""

    turns: list[list[Resent]]
    originals: list[Original]


class Case(Struct, frozen=True, kw_only=True):
    """Requests that are summarised together: prompts, conversations, or what was `recorded`.

    Prompts of an exact length differ `by_target`, as tokenizers do, and their markers are spelt in
    `marker_letters`, each of which is one token. `blocks` has the kind and JSON of each that was recorded.
    """

    prompts: list[Prompt] = []
    conversations: list[Conversation] = []
    recorded: list[Recorded] = []
    blocks: dict[int, tuple[str, str]] = {}
    prompt_label: str | None = None
    length: int | None = None
    cache: Cache = "bust"
    by_target: dict[str, list[Prompt]] = {}
    marker_letters: str = ""

    def conversation(self, pick: int) -> Conversation:
        return self.conversations[pick % len(self.conversations)]

    def recorded_at(self, pick: int) -> Recorded:
        return self.recorded[pick % len(self.recorded)]

    def rounds_of(self, pick: int) -> int:
        """A prompt takes one round, and a conversation one for each turn."""
        if self.recorded:
            return len(self.recorded_at(pick).turns)
        return len(self.conversation(pick).turns) if self.conversations else 1

    @property
    def _kinds(self) -> int:
        """How many picks may differ in their rounds. Prompts all take one."""
        return max(1, len(self.recorded or self.conversations))

    @property
    def most_rounds(self) -> int:
        return max(self.rounds_of(pick) for pick in range(self._kinds))

    def rounds(self, picks: range) -> int:
        """It does not go through the picks, as there may be a billion."""
        kinds = self._kinds
        total = 0
        for place, pick in enumerate(picks[:kinds]):
            times_picked = len(picks[place::kinds])
            total += times_picked * self.rounds_of(pick)
        return total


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


class Holding(Struct, frozen=True, tag=True):
    """As many users as the last `Hold` said, until the next. Each sends again once it has its reply and has paused."""

    most_users: int


Pace = InRounds | Refilling | Arriving | Probing | Holding


class Share(Struct, frozen=True):
    """One engine's part of a load. Of the streams, it has every `count`th, from its `index`."""

    index: int = 0
    count: int = 1

    def of(self, streams: int) -> int:
        return len(range(self.index, streams, self.count))

    def has(self, stream: int) -> bool:
        return stream % self.count == self.index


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
    # The stages wait for an `Again`, so only what is typed is sent.
    chat_first: bool = False
    # For a watch that carries on from an earlier start.
    requests_before: int = 0
    rounds_before: int = 0
    paused: bool = False
    spent_usd: float = 0
    spent_on_day: str = ""
    # How long an endless run lasts after all.
    for_ns: int | None = None

    # One of a fleet keeps no journal. It delivers its records, and waits for the others between stages.
    in_fleet: bool = False

    @property
    def originals(self) -> list[Target]:
        return [target for target in self.info.targets if target.original]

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
    """One extra round, ahead of the planned ones, for these targets or else for all.

    A case with a conversation holds the user's side of a chat so far, and its last turn is the one to send.
    """

    case: Case
    labels: list[str] = []


class Again(Struct, frozen=True, tag=True):
    """The whole plan once more, with stopped targets given another try."""


class Add(Struct, frozen=True, tag=True):
    endpoint: Endpoint


class Remove(Struct, frozen=True, tag=True):
    label: str


class Rejudge(Struct, frozen=True, tag=True):
    """The recording gets this budget."""

    budget: Budget


class Go(Struct, frozen=True, tag=True):
    """To an engine that waits for the others."""

    share: Share


class Hold(Struct, frozen=True, tag=True):
    """Cancels what is open, and brings in so many users over `ramp_ns`. With none, the engine says when it is quiet.

    Their rounds and conversations are numbered on from `numbered_from`.
    """

    label: str = ""
    users: int = 0
    share: Share = Share()
    ramp_ns: int = 0
    numbered_from: int = 0


class Halt(Struct, frozen=True, tag=True):
    """Nothing more leaves, and the run ends once what is open has."""


Command = Pause | Ask | Again | Add | Remove | Rejudge | Go | Hold | Halt
