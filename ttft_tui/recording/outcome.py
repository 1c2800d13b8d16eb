"""How a request ended: its status, and what to tell the user if it failed."""

from asyncio import CancelledError
from typing import NamedTuple

from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Status
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_round_duration
from ttft_tui.net import failures, refusals
from ttft_tui.net.failures import Failure
from ttft_tui.wire.finishes import Finish
from ttft_tui.wire.http1 import Head
from ttft_tui.wire.reading import Reading, error_message
from ttft_tui.wire.reply import Reply

REASON_CHARS = 60
SAMPLE_CHARS = 200

Outcome = tuple[Status, Failure | None]


class Silence(Exception):
    """We gave up after waiting this long."""

    def __init__(self, waited_ns: int) -> None:
        self.waited_ns = waited_ns


class Runaway(Exception):
    """We gave up on a reply that went on far past this cap."""

    def __init__(self, cap: int) -> None:
        self.cap = cap


class Broken(Exception):
    """The connection failed in another process, which has said how."""


class Evidence(NamedTuple):
    """A response that was no success has a `refusal`, and any other a `reply`. `ending` is what cut it off."""

    sent: bool
    head: Head | None
    refusal: bytes
    reply: Reply | None
    has_tokens: bool
    ending: BaseException | None

    @property
    def finished(self) -> bool:
        """Whether the model said that it had stopped. Nothing that goes wrong after that matters."""
        return self.reply is not None and self.reply.reading.finished


def outcome_of(evidence: Evidence, endpoint: Endpoint) -> Outcome:
    head = evidence.head
    reply = evidence.reply
    if head and not head.is_success:
        return "error", refusals.from_response(head.status, head.headers, evidence.refusal, endpoint)
    if reply and (failure := _reported_failure(evidence, reply.reading, endpoint)):
        return "error", failure
    if isinstance(evidence.ending, Runaway):
        said = f"The reply went on far past its cap of {plural(evidence.ending.cap, 'token')}, and was ended."
        return "error", Failure(f"{said} Check that the server heeds the cap, or raise --max-tokens.", suspect=True)
    if evidence.ending and not evidence.finished:
        return _cut_off(evidence, evidence.ending, endpoint)
    assert head and reply, "a response that was not cut off has a head"
    if not evidence.has_tokens:
        return "empty", _why_empty(head, reply, endpoint)
    if reply.cut_short and not evidence.finished:
        return "truncated", Failure("The reply broke off mid-event. Check any gateway before the server.")
    return "ok", None


def _reported_failure(evidence: Evidence, reading: Reading, endpoint: Endpoint) -> Failure | None:
    """What the server itself said was wrong, in a response that began as a success."""
    if reading.error:
        return refusals.from_event(reading.error_body, reading.error, endpoint, evidence.has_tokens)
    is_broken = reading.finish_kind is Finish.BROKEN
    came_through = evidence.has_tokens and reading.finish_kind is not None and not is_broken
    was_cancelled = isinstance(evidence.ending, CancelledError)
    if reading.complaint and not (came_through or was_cancelled):
        return refusals.from_event(reading.complaint, error_message(reading.complaint), endpoint, evidence.has_tokens)
    if is_broken:
        message = f"The server broke off the reply ({_reason(reading, endpoint)})."
        return refusals.from_event({"code": reading.finish_reason}, message, endpoint, evidence.has_tokens)
    return None


def _reason(reading: Reading, endpoint: Endpoint) -> str:
    return failures.quote(reading.finish_reason, endpoint, REASON_CHARS)


def _cut_off(evidence: Evidence, ending: BaseException, endpoint: Endpoint) -> Outcome:
    if isinstance(ending, CancelledError):
        return "cancelled", None
    if isinstance(ending, Broken):
        status: Status = "truncated" if evidence.has_tokens else "error"
        return status, Failure(failures.quote(str(ending), endpoint))
    if isinstance(ending, Silence):
        waited = show_round_duration(ending.waited_ns)
        return "timeout", Failure(f"No {_awaited(evidence)} for {waited}. Check the server, or raise --timeout.")
    status = "truncated" if evidence.reply else "error"
    return status, failures.from_exception(ending, endpoint, evidence.sent)


def _awaited(evidence: Evidence) -> str:
    if evidence.has_tokens:
        return "next token"
    return "token" if evidence.sent else "connection"


def _why_empty(head: Head, reply: Reply, endpoint: Endpoint) -> Failure:
    reading = reply.reading
    if reading.capped:
        message = "The output cap ran out before any token, on hidden reasoning. Raise --max-tokens"
        return Failure(f"{message}, or lower --reasoning.", suspect=True)
    if reading.finish_kind is Finish.REFUSED:
        return Failure(f"The model refused with no text ({_reason(reading, endpoint)}). Try another prompt.")
    if reading.finish_kind is Finish.UNKNOWN:
        return Failure(f"The model stopped before any token ({_reason(reading, endpoint)}). Check the model.")
    if "html" in head.headers.get("content-type", ""):
        return Failure(f"{endpoint.target.url} sent a web page, not a stream. Check the address.", lasting=True)
    message = "The reply held no token. Check the model, and that the provider fits this server."
    if start := _start_of(reply.sample, endpoint):
        return Failure(f"{message} It began: {start}")
    return Failure(message)


def _start_of(body: bytes, endpoint: Endpoint) -> str:
    """Keep-alive comments would crowd out the rest."""
    lines = [line for line in body.splitlines() if not line.startswith(b":")]
    return one_line(failures.quote(b" ".join(lines).decode("utf-8", "replace"), endpoint, SAMPLE_CHARS))
