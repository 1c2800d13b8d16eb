"""A server's Prometheus page, read on a thread of its own. One that is missing, slow or huge only earns a notice."""

import math
import re
import threading
import time
from collections.abc import Callable

import httpx

from ttft_tui.core import events
from ttft_tui.core.limits import MIB
from ttft_tui.core.record import ServerState
from ttft_tui.core.units import SECOND
from ttft_tui.fleet.fleet_plan import MetricsPage
from ttft_tui.net.tls import ssl_context

EVERY_S = 0.5
# A long run is read less often, so that its recording has a few thousand states at most.
STATES_IN_A_RUN = 1000
PATIENCE_S = 5
LARGEST_BYTES = 8 * MIB
# A page that has never been read is given up after so many tries.
TRIES = 3

FIELDS = {
    "vllm:num_requests_waiting": "waiting",
    "vllm:num_requests_running": "running",
    "vllm:kv_cache_usage_perc": "memory_used",
    "vllm:gpu_cache_usage_perc": "memory_used",
    "vllm:num_preemptions_total": "preemptions",
    "sglang:num_queue_reqs": "waiting",
    "sglang:num_running_reqs": "running",
    "sglang:token_usage": "memory_used",
    "llamacpp:requests_deferred": "waiting",
    "llamacpp:requests_processing": "running",
}
# A line of the page: a metric's name, its labels in braces if it has any, and its value.
_SAMPLE = re.compile(rf"^({'|'.join(FIELDS)})(\{{[^\n]*\}})? +(\S+)", re.MULTILINE)


class Unreadable(Exception):
    pass


def _number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) and value >= 0 else None


def read_page(text: str, model: str) -> dict[str, float]:
    """Of a server with several models, the target's own. Its replicas add up, and the fullest gives the memory."""
    samples = _SAMPLE.findall(text)
    own = [(name, labels, written) for name, labels, written in samples if f'model_name="{model}"' in labels]
    found: dict[str, float] = {}
    for name, _, written in own or samples:
        field = FIELDS[name]
        value = _number(written)
        if value is not None:
            so_far = found.get(field, 0)
            found[field] = max(so_far, value) if field == "memory_used" else so_far + value
    return found


def _fetch(client: httpx.Client, url: str) -> str:
    deadline = time.monotonic() + PATIENCE_S
    body = bytearray()
    try:
        with client.stream("GET", url) as response:
            if not response.is_success:
                raise Unreadable(f"it answers with HTTP {response.status_code}")
            for data in response.iter_raw():
                body += data
                if len(body) > LARGEST_BYTES:
                    raise Unreadable(f"it is over {LARGEST_BYTES // MIB} MiB")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
    except httpx.TimeoutException:
        raise Unreadable(f"it takes over {PATIENCE_S} s") from None
    except httpx.HTTPError:
        raise Unreadable("it cannot be reached") from None
    return body.decode("utf-8", "replace")


def _keep_reading(page: MetricsPage, now_ns: Callable[[], int], emit: Callable[[events.Event], None]) -> None:
    headers = page.headers | {"accept-encoding": "identity"}
    verify = ssl_context(page.ca_file) if page.url.startswith("https:") else False
    client = httpx.Client(headers=headers, timeout=PATIENCE_S, verify=verify, proxy=page.proxy, trust_env=False)
    tries_left = TRIES
    has_answered = False
    while True:
        try:
            values = read_page(_fetch(client, page.url), page.model)
            if not values and not page.guessed:
                raise Unreadable("it has none of the metrics of vLLM, SGLang or llama.cpp")
        except Unreadable as cause:
            tries_left -= 1
            if tries_left == 0 and not page.guessed:
                emit(events.Noticed(f"The metrics page of {page.label} is not read, as {cause}. The run goes on."))
            if tries_left <= 0 and not has_answered:
                return
        else:
            has_answered = True
            if values:
                emit(events.Scraped(ServerState(page.label, now_ns(), **values)))
        time.sleep(max(EVERY_S, now_ns() / SECOND / STATES_IN_A_RUN))


def start(page: MetricsPage, now_ns: Callable[[], int], emit: Callable[[events.Event], None]) -> None:
    """`now_ns` is the run's clock. Both are called on another thread."""
    threading.Thread(target=_keep_reading, args=[page, now_ns, emit], daemon=True).start()
