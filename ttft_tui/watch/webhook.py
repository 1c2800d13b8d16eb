"""Posting alerts, on a thread of its own. The URL is a secret, so no message here repeats it."""

import queue
import threading
from collections import deque
from http import HTTPStatus
from typing import NamedTuple

import httpx

from ttft_tui.config import api_keys, grammar
from ttft_tui.core.errors import UsageError
from ttft_tui.drift.alert import Alert
from ttft_tui.net.proxy import proxy_for
from ttft_tui.net.tls import ssl_context
from ttft_tui.watch import alert_bodies

# The wait before each further try.
WAITS_S = (1, 2, 8, 30)
TIMEOUT_S = 10
# Besides a server's own errors, these may be gone by the next try.
PASSING_REFUSALS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def address(text: str) -> str:
    url, _ = api_keys.expand(text, "--notify")
    try:
        grammar.check_url(url, "")
    except UsageError:
        raise UsageError("--notify is not an http(s) URL. Give one, or '${NAME}' to read it from a variable.") from None
    return url


class _Failure(NamedTuple):
    problem: str
    worth_retrying: bool


class Webhook:
    """`done` gathers each alert that is delivered or given up on, with the problem if there was one."""

    def __init__(self, url: str) -> None:
        self.done: deque[tuple[Alert, str | None]] = deque()
        self.troubles: deque[str] = deque()  # each alert's first failure, as it happens
        self._url = url
        self._proxy = proxy_for(url)
        self._waiting: queue.SimpleQueue[Alert | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def send(self, alert: Alert) -> None:
        self._waiting.put(alert)

    def close(self, wait_s: float) -> None:
        self._closed.set()
        self._waiting.put(None)
        self._thread.join(wait_s)

    def _work(self) -> None:
        while alert := self._waiting.get():
            failure = self._post(alert)
            if failure and failure.worth_retrying:
                self.troubles.append(failure.problem)
            for wait_s in WAITS_S:
                if not failure or not failure.worth_retrying:
                    break
                if self._closed.wait(wait_s):
                    return  # it stays unsent, for the next start
                failure = self._post(alert)
            self.done.append((alert, failure.problem if failure else None))

    def _post(self, alert: Alert) -> _Failure | None:
        verify = ssl_context(None) if self._url.lower().startswith("https") else False
        body = alert_bodies.body(alert, self._url)
        headers = {"content-type": "application/json"}
        try:
            # Streamed, so that the reply's body is never read, however long it is.
            with (
                httpx.Client(verify=verify, proxy=self._proxy, trust_env=False, timeout=TIMEOUT_S) as client,
                client.stream("POST", self._url, content=body, headers=headers) as response,
            ):
                code = response.status_code
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            return _Failure(type(error).__name__, worth_retrying=True)
        if response.is_success:
            return None
        may_pass = code >= HTTPStatus.INTERNAL_SERVER_ERROR or code in PASSING_REFUSALS
        return _Failure(f"HTTP {code}", worth_retrying=may_pass)
