"""For a model that its server does not know, the nearest that it lists. The engine's process has no part in asking."""

import contextlib
import difflib
import threading
import time
from collections import deque
from collections.abc import Sequence
from http import HTTPStatus

from ttft_tui.core import events
from ttft_tui.core.errors import TtftError
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Record

# The end of a run waits this long for a list, at most.
LIST_WAIT_S = 5
# A list this short is given whole when no name in it is near.
FEW_MODELS = 5
# Servers that do not answer 404 to an unknown model answer one of these.
OTHER_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)


def nearest(model: str, listed: Sequence[str]) -> str | None:
    """A name that lacks only its vendor or its tag is nearer than any misspelling."""
    by_lower_case = {name.lower(): name for name in listed}
    wanted = model.lower()
    for lower_case, name in by_lower_case.items():
        adds_a_vendor = lower_case.endswith((f"/{wanted}", f".{wanted}"))
        adds_a_tag = lower_case.startswith(f"{wanted}:")
        if adds_a_vendor or adds_a_tag:
            return name
    close = difflib.get_close_matches(wanted, by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def advice(model: str, listed: Sequence[str]) -> str | None:
    if not listed or model in listed:
        return None
    if near := nearest(model, listed):
        mend = f"Did you mean '{near}'?"
    elif len(listed) <= FEW_MODELS:
        mend = f"It has: {', '.join(listed)}."
    else:
        mend = f"`ttft-tui models` can print the {len(listed):,} that it has."
    return f"The server lists no model '{model}'. {mend}"


def _may_be_misnamed(record: Record) -> bool:
    return record.http_status == HTTPStatus.NOT_FOUND or (record.stopped and record.http_status in OTHER_REFUSALS)


class Misnamed:
    """Asks a target's server for its list, once, when a refusal may be about the model's name."""

    def __init__(self) -> None:
        self._asking: dict[str, threading.Thread] = {}
        self._notices: deque[events.Event] = deque()
        self._until = 0.0

    def observe(self, record: Record, endpoints: Sequence[Endpoint]) -> None:
        if record.target in self._asking or not _may_be_misnamed(record):
            return
        for endpoint in endpoints:
            if endpoint.target.label == record.target and not endpoint.target.started_by_us:
                self._until = time.monotonic() + LIST_WAIT_S
                self._asking[record.target] = threading.Thread(target=self._ask, args=[endpoint], daemon=True)
                self._asking[record.target].start()

    def _ask(self, endpoint: Endpoint) -> None:
        from ttft_tui.config import discovery  # loads httpx

        with contextlib.suppress(TtftError):  # the refusal has been told already, and this was only to add to it
            listed = discovery.models_beside(endpoint, LIST_WAIT_S)
            if text := advice(endpoint.target.model, listed):
                self._notices.append(events.Noticed(f"{endpoint.target.label}: {text}"))

    def wait(self) -> None:
        for thread in self._asking.values():
            thread.join(max(0, self._until - time.monotonic()))

    def take_notices(self) -> list[events.Event]:
        return [self._notices.popleft() for _ in range(len(self._notices))]
