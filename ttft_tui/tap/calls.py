"""From what the relay saw to events and records. It has no socket, and takes its time from the sightings."""

import asyncio
import itertools
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from ttft_tui.core import events, jsontext, secrets
from ttft_tui.core.clock import Clock
from ttft_tui.core.jsontext import Json
from ttft_tui.core.limits import REPLY_BYTES
from ttft_tui.core.packet import Packet
from ttft_tui.core.plan import Prompt
from ttft_tui.core.record import Record, with_flag
from ttft_tui.core.text import shorten, well_formed
from ttft_tui.engine.usability import Judge
from ttft_tui.figures import metrics
from ttft_tui.recording.outcome import Broken
from ttft_tui.recording.recorder import Recorder
from ttft_tui.tap import keys, sightings
from ttft_tui.tap.models import Model, Models, TooMany
from ttft_tui.tap.sightings import Sighting
from ttft_tui.tap.tap_plan import TapPlan
from ttft_tui.tap.threads import Place, Threads
from ttft_tui.wire import asked, messages
from ttft_tui.wire.blocks import Written, blocks_of
from ttft_tui.wire.inflating import COMPRESSED, PLAIN, Inflater

# The whole of it is among the request's blocks.
NEWS_CHARS = 2000
# The histories that a Responses server holds for the application are followed for so many replies.
HISTORIES_KEPT = 256
UNKNOWN_HISTORY = "the history that the server holds"
ENCODING_CHARS = 20


@dataclass
class _Upload:
    """A call whose request is still coming. What its response does meanwhile must `wait`."""

    asking: sightings.Asking
    body: bytearray = field(default_factory=bytearray)
    wait: list[Sighting] = field(default_factory=list)


@dataclass
class _Timed:
    recorder: Recorder
    model: Model
    place: Place
    prompt: Prompt
    request: list[Written]
    judge: Judge
    wants_it_whole: bool
    unreadable: str = ""


def _news(request: list[Written], known: int) -> str:
    """What the call adds: the user's last words, or else the results of tools."""
    added = [one for one in request if one.is_message][known:]
    since_the_reply = list(itertools.takewhile(lambda one: one.block.kind != "assistant", reversed(added)))
    return shorten("\n".join(one.words for one in reversed(since_the_reply)), NEWS_CHARS)


def _split_system(history: list[Json]) -> tuple[list[Json], list[Json]]:
    """The system message that opens it, if one does, and the rest."""
    if history and history[0]["role"] == "system":
        return history[:1], history[1:]
    return [], history


class Calls:
    """`finished` gets each record with its request. `unix_lead_ns` says how far Unix time is ahead of the clock."""

    def __init__(
        self,
        plan: TapPlan,
        origin_ns: int,
        unix_lead_ns: Callable[[], int],
        emit: Callable[[events.Event], None],
        finished: Callable[[Record, list[Written]], None],
    ) -> None:
        self._plan = plan
        self._origin_ns = origin_ns
        self._emit = emit
        self._finished = finished
        self._now_ns = origin_ns
        self._clock = Clock(now_ns=lambda: self._now_ns, unix_ns=lambda: self._now_ns + unix_lead_ns())
        self._models = Models(on_new=lambda target: emit(events.Joined(target)))
        self._threads = Threads()
        self._numbers = itertools.count(1)
        self._uploads: dict[int, _Upload] = {}
        self._timed: dict[int, _Timed] = {}
        self._histories: OrderedDict[str, list[Json]] = OrderedDict()

    def take(self, sighting: Sighting) -> None:
        if isinstance(sighting, sightings.Untimed):
            self._pass(sighting.what)
        elif isinstance(sighting, sightings.Asking):
            self._uploads[sighting.call] = _Upload(sighting)
        elif upload := self._uploads.get(sighting.call):
            self._take_while_uploading(upload, sighting)
        elif timed := self._timed.get(sighting.call):
            self._follow(timed, sighting)

    def give_up(self, call: int) -> None:
        """For a call that we failed to read. It costs no other."""
        self._uploads.pop(call, None)
        if timed := self._timed.pop(call, None):
            timed.model.slots.discard(timed.recorder.record.slot)
        self._pass("a call that could not be read")

    def _pass(self, what: str) -> None:
        self._emit(events.Passed(secrets.scrub(what, self._plan.secrets)))

    def _take_while_uploading(self, upload: _Upload, sighting: Sighting) -> None:
        if isinstance(sighting, sightings.Uploading):
            if len(upload.body) <= REPLY_BYTES:
                upload.body += sighting.data
            return
        upload.wait.append(sighting)
        if isinstance(sighting, sightings.Uploaded | sightings.Over):
            del self._uploads[sighting.call]
            self._begin(upload)
            for waited in upload.wait:
                self.take(waited)

    def _begin(self, upload: _Upload) -> None:
        asking = upload.asking
        path, _, _ = asking.target.partition("?")
        try:
            plain = b"".join(Inflater(asking.headers.get("content-encoding", "")).feed(bytes(upload.body)))
            body = jsontext.as_object(jsontext.map_text(jsontext.loads(plain), well_formed))
            self._timed[asking.call] = self._open(asking, asked.read(asking.protocol, path, body), body)
        except TooMany as error:
            self._pass(str(error))
        except ValueError:
            self._pass("a call whose request was cut off, was over 64 MiB, or was not JSON that we can unpack")

    def _open(self, asking: sightings.Asking, found: asked.Asked, body: Json) -> _Timed:
        hidden = secrets.spellings([*keys.in_call(asking.target, asking.headers, body), *self._plan.secrets])
        upstream = self._plan.upstreams[asking.upstream]
        model = self._models.called(found.model, asking.protocol, upstream, asking.target, hidden)
        endpoint = model.for_call(hidden)
        prompt = self._with_history(found)
        request = blocks_of(prompt, hidden)
        place, known, is_retry = self._threads.place(request)
        place.slot = model.take_slot(place.slot)
        record = Record(
            request=next(self._numbers),
            round=place.round,
            target=endpoint.target.label,
            model=endpoint.target.model,
            slot=place.slot,
            began_ns=max(0, asking.at_ns - self._origin_ns),
            prompt=_news(request, known),
            conversation=place.conversation,
            turn=place.turn,
            step=place.step,
            flags=["retry"] if is_retry else [],
        )
        is_shown = self._plan.interactive and place.slot == 0
        self._emit(events.Began.of(record, record.prompt if is_shown else None))
        emit = self._emit if is_shown else None
        recorder = Recorder(record, endpoint, self._clock, self._origin_ns, emit, keeps_reply=True)
        judge = Judge(prompt.fields, None, endpoint, self._plan.info.settings)
        return _Timed(recorder, model, place, prompt, request, judge, wants_it_whole=body.get("stream") is False)

    def _with_history(self, found: asked.Asked) -> Prompt:
        prompt = found.prompt
        if not found.follows:
            return prompt
        if found.follows not in self._histories:
            return replace(prompt, left_out=[*prompt.left_out, UNKNOWN_HISTORY])
        system, added = _split_system(prompt.messages)
        return replace(prompt, messages=[*system, *self._histories[found.follows], *added])

    def _follow(self, timed: _Timed, sighting: Sighting) -> None:
        recorder = timed.recorder
        match sighting:
            case sightings.Streaming() if not timed.unreadable:
                recorder.on_body([sighting.packet])
            case sightings.Left():
                recorder.journey = sighting.journey
                recorder.on_start(sighting.at_ns)
            case sightings.Answering(head=head):
                encoding = head.headers.get("content-encoding", "").strip().lower()
                if head.is_success and encoding not in (*PLAIN, *COMPRESSED):
                    timed.unreadable = shorten(encoding, ENCODING_CHARS)
                recorder.on_head(head, Packet(b"", sighting.at_ns))
            case sightings.Over():
                del self._timed[sighting.call]
                self._end(timed, sighting)

    def _end(self, timed: _Timed, over: sightings.Over) -> None:
        recorder = timed.recorder
        record = recorder.record
        self._now_ns = over.at_ns
        ending: BaseException | None = None
        if over.cancelled:
            ending = asyncio.CancelledError()
        elif over.error:
            ending = Broken(over.error)
        recorder.finish(messages.whole_text(timed.prompt), ending, messages.image_tokens(timed.prompt))
        if timed.wants_it_whole and record.chunks:  # Ollama's whole reply looks like a stream of one line
            record.flags = with_flag(record.flags, "not_streamed")
        _excuse_our_own_limits(record, timed.unreadable, recorder.met_a_limit)
        record.rest_ns = None  # when to try again is the application's business
        calls_a_tool = any(chunk.kind == "tool" for chunk in record.chunks)
        record.ends_turn = record.status == "ok" and not calls_a_tool
        # Tools that only the protocol knows, such as a server's own search, cannot be judged.
        has_native_tools = any(name.endswith(" tools") for name in timed.prompt.left_out)
        if record.status == "ok" and not has_native_tools:
            timed.judge.hear(record, recorder.said)
        timed.place.failed = metrics.failed(record) or record.status == "cancelled"
        timed.model.slots.discard(record.slot)
        self._keep_history(timed)
        self._finished(record, timed.request)

    def _keep_history(self, timed: _Timed) -> None:
        response_id = timed.recorder.record.response_id
        said = timed.recorder.said
        if timed.model.endpoint.target.protocol != "responses" or not (response_id and said):
            return
        _, history = _split_system(timed.prompt.messages)
        self._histories[response_id] = [*history, said]
        if len(self._histories) > HISTORIES_KEPT:
            self._histories.popitem(last=False)


def _excuse_our_own_limits(record: Record, unreadable: str, met_a_limit: bool) -> None:
    """The application got the whole reply. That we could not read it says nothing of the server."""
    if unreadable:
        record.error = f"The reply was forwarded unread, as it is compressed with {unreadable}. Accept only gzip."
    elif met_a_limit:
        record.status = "truncated"
        record.error = f"The reply was forwarded whole, and is cut here: {record.error}"
    else:
        return
    record.flags = with_flag(record.flags, "client_fault")
