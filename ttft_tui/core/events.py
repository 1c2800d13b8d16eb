"""What happens in a run. A live run and a replay produce the same events."""

from msgspec import Struct, structs

from ttft_tui.core.allotment import Allotment, CaseKey
from ttft_tui.core.record import Block, Chunk, Kind, Level, Record, ServerState, Target


class _Event(Struct, frozen=True, tag=True, array_like=True):
    """It crosses the engine's pipe as an array, which is shorter to write and to read than an object."""


class Opened(_Event, frozen=True):
    """The run's clock starts at this reading of `clock_ns`."""

    origin_ns: int


class Listening(_Event, frozen=True):
    """A tap is ready, with a port for each of its upstreams."""

    ports: list[int]


class Passed(_Event, frozen=True):
    """A request went through a tap untimed. `what` is its method and path, or else why."""

    what: str


class Joined(_Event, frozen=True):
    """A target was added while the run was going."""

    target: Target


class Left(_Event, frozen=True):
    """The target with this label was removed."""

    target: str


class Allotted(_Event, frozen=True):
    """More requests became due, as a pass began or a target joined one."""

    allotments: list[Allotment]


class Began(_Event, frozen=True):
    """An attempt starts, perhaps by connecting. `at_ns` is on the run's clock."""

    target: str
    request: int
    round: int
    slot: int
    at_ns: int
    prompt: str | None
    warmup: bool
    conversation: int | None = None
    turn: int | None = None
    step: int | None = None
    concurrency: int | None = None
    rate: float | None = None
    case: CaseKey | None = None

    @classmethod
    def of(cls, record: Record, prompt: str | None) -> "Began":
        return cls(
            target=record.target,
            request=record.request,
            round=record.round,
            slot=record.slot,
            at_ns=record.began_ns,
            prompt=prompt,
            warmup="warmup" in record.flags,
            conversation=record.conversation,
            turn=record.turn,
            step=record.step,
            concurrency=record.concurrency,
            rate=record.rate,
            case=CaseKey(record.length, record.prompt_label, record.concurrency, record.cache, record.rate),
        )


class Sent(_Event, frozen=True):
    """The request's own clock starts afresh, now that its connection is ready."""

    target: str
    request: int
    at_ns: int


class Streamed(_Event, frozen=True):
    """A piece of the reply arrived."""

    target: str
    request: int
    chunk: Chunk


class Reached(_Event, frozen=True):
    """A reply whose text is not shown has begun to think, or to answer."""

    target: str
    request: int
    kind: Kind


class Relabelled(_Event, frozen=True):
    """A lone closing think tag showed that the answer so far was reasoning."""

    target: str
    request: int


class Ended(_Event, frozen=True):
    """The record comes without its chunks and prompt, which earlier events carried."""

    target: str
    request: int
    record: Record

    @classmethod
    def of(cls, record: Record) -> "Ended":
        return cls(record.target, record.request, structs.replace(record, chunks=[], prompt=None))


class Progress(_Event, frozen=True):
    """`rounds` grows when more are asked for. `idle` means that nothing is left to send."""

    rounds: int
    idle: bool


class Settled(_Event, frozen=True):
    """A search has done with a level."""

    level: Level


class Scraped(_Event, frozen=True):
    state: ServerState


class Delivered(_Event, frozen=True):
    """From an engine of a fleet, in place of `Ended`: the whole record, and its request's blocks with their JSON."""

    record: Record
    request: list[tuple[Block, str | None]]


class Waiting(_Event, frozen=True):
    """From an engine of a fleet: it has nothing open, and waits for a `Hold` or else for a `Go`."""

    for_hold: bool


class Closed(_Event, frozen=True):
    """From an engine of a fleet: it has ended in good order."""


class Rolled(_Event, frozen=True):
    """A watch has finished with this journal, and gone on to the next."""

    journal: str


class Halted(_Event, frozen=True):
    """The run stops early. It is `fatal` unless the user's own limit stopped it."""

    message: str
    fatal: bool


class Noticed(_Event, frozen=True):
    """Something that the user should know about the run, which goes on."""

    text: str


class Logged(_Event, frozen=True):
    """A line of a watch's log. It is `alarming` where an episode starts."""

    text: str
    alarming: bool = False


OfRequest = Began | Sent | Streamed | Reached | Relabelled | Ended
OfTap = Listening | Passed
OfLoad = Settled | Scraped
InFleet = Delivered | Waiting | Closed
OfRun = Opened | Joined | Left | Allotted | Progress | Rolled | Halted | Noticed | Logged
Event = OfRequest | OfRun | OfTap | OfLoad | InFleet
