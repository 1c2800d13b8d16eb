"""What can be reached: providers with a key, local servers that answer, and their model lists."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from ttft_tui.config import addresses, endpoints, key_choice, key_commands
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.core import jsontext, limits
from ttft_tui.core.errors import TtftError
from ttft_tui.core.issued_key import KEY_REFUSALS
from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import STARTED_BY_US
from ttft_tui.net import failures, refusals
from ttft_tui.net.proxy import is_loopback
from ttft_tui.net.tls import ssl_context
from ttft_tui.wire.inflating import Inflater

# A server that always has another page is left after this many.
MOST_PAGES = 100
FIRST_PAGE = {"anthropic": {"limit": "1000"}, "gemini": {"pageSize": "1000"}}
LIST_WAIT_S = 15
# A server on this machine answers at once, and a survey waits for them all.
LOCAL_WAIT_S = 1
# How much of a parser's complaint a message repeats.
REASON_LENGTH = 100
# Stands in for a model where only the provider matters.
ANY_MODEL = "-"

Query = dict[str, str]


class Reach(NamedTuple):
    """`models` is filled only for servers on this machine, which are the only ones asked.

    It `lacks_variable` if a key is missing. Unlike a part of its address, that may also be put in ./.env.
    """

    provider: str
    host: str
    ready: bool
    note: str
    models: tuple[str, ...] = ()
    lacks_variable: bool = False


class _NotListening(TtftError):
    """The connection was refused."""


class _KeyRefused(TtftError):
    """The server would not take the key."""


def _client(url: httpx.URL, endpoint: Endpoint, wait_s: float) -> httpx.Client:
    # Loading the system's certificates is slow, and plain HTTP has no use for them.
    verify = ssl_context(endpoint.ca_file) if url.scheme == "https" else False
    headers = {"accept-encoding": "gzip"} | endpoint.headers
    return httpx.Client(headers=headers, verify=verify, proxy=endpoint.proxy, trust_env=False, timeout=wait_s)


def _read_body(response: httpx.Response) -> bytes:
    inflater = Inflater(response.headers.get("content-encoding", ""))
    body = bytearray()
    for data in response.iter_raw():
        for plain in inflater.feed(data):
            body += plain
        if len(body) > limits.EVENT_BYTES:
            raise limits.LimitError("the list is over the limit of 16 MiB")
    return bytes(body)


def _get_page(client: httpx.Client, url: httpx.URL, endpoint: Endpoint) -> object:
    """A `ValueError` means that there is no list at this address."""
    with client.stream("GET", url) as response:
        body = _read_body(response)
    if response.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
        raise ValueError(f"HTTP {response.status_code}")
    if not response.is_success:
        message = refusals.from_response(response.status_code, response.headers, body, endpoint).message
        raise _KeyRefused(message) if response.status_code in KEY_REFUSALS else TtftError(message)
    return jsontext.loads(body)


def _next_query(page: Json, query: Query) -> Query:
    """Gemini and Anthropic each page in their own way. After the last page, the query stays the same."""
    if token := as_text(page.get("nextPageToken")):
        return query | {"pageToken": token}
    last_id = as_text(page.get("last_id"))
    if page.get("has_more") and last_id:
        return query | {"after_id": last_id}
    return query


def _model_names(client: httpx.Client, url: httpx.URL, endpoint: Endpoint) -> Iterator[str]:
    query = FIRST_PAGE.get(endpoint.target.protocol, {})
    for _ in range(MOST_PAGES):
        reply = _get_page(client, url.copy_merge_params(query), endpoint)
        page = as_object(reply)
        for item in as_objects(page.get("data") or page.get("models") or reply):
            yield as_text(item.get("id") or item.get("model") or item.get("name"))
        following = _next_query(page, query)
        if following == query:
            return
        query = following


def _root_cause(error: BaseException) -> BaseException:
    """The error of the system or the proxy, from under any that httpx has wrapped around it."""
    while not isinstance(error, OSError | httpx.ProxyError):
        deeper = error.__cause__ or error.__context__
        if deeper is None:
            break
        error = deeper
    return error


def list_models(
    name: str, config: Config, url: str | None = None, key_env: str | None = None, wait_s: float = LIST_WAIT_S
) -> list[str]:
    entry = TargetEntry(model=ANY_MODEL, provider=name, url=url, key_env=key_env)
    if config.providers[name].route:
        raise TtftError(f"'{name}' has no model list. Look the model's name up in its docs.")
    endpoint = endpoints.resolve(name, entry, config, priced=False)
    try:
        return models_beside(endpoint, wait_s)
    except _KeyRefused:
        if endpoint.key_source is None:
            raise
        key_commands.forget(endpoint.key_source.command)  # its key may have lapsed since it ran
    return models_beside(endpoints.resolve(name, entry, config, priced=False), wait_s)


def models_beside(endpoint: Endpoint, wait_s: float) -> list[str]:
    """The models that this endpoint's server lists."""
    if endpoint.models_url is None:
        return []
    name = endpoint.target.provider
    list_url = httpx.URL(endpoint.models_url)
    try:
        with _client(list_url, endpoint, wait_s) as client:
            found = list(_model_names(client, list_url, endpoint))
    except httpx.HTTPError as error:
        cause = _root_cause(error)
        message = failures.from_exception(cause, endpoint, sent=False).message
        if isinstance(cause, ConnectionRefusedError):
            raise _NotListening(message) from None
        raise TtftError(message) from None
    except ValueError as error:
        reason = failures.quote(str(getattr(error, "msg", error)), endpoint, REASON_LENGTH)
        raise TtftError(f"'{name}' gave no model list ({reason}). Look the model's name up in its docs.") from None
    return sorted({failures.quote(model.removeprefix("models/"), endpoint) for model in found if model})


def _reach(name: str, config: Config) -> Reach:
    provider = config.providers[name]
    entry = TargetEntry(model=ANY_MODEL, provider=name)
    host = ""
    try:
        url = urlsplit(addresses.locate(name, entry, provider).request)
        host = url.netloc
        if provider.key_command:  # it may ask for a password, so a survey does not run it
            return Reach(name, host, ready=True, note=f"key from key_command ({provider.key_command.program})")
        key_variable = key_choice.first_set(provider)
        wanted = key_choice.variables(provider)
        if wanted and not key_variable and not provider.key_optional:
            return Reach(name, host, ready=False, note=f"set {wanted[0]}", lacks_variable=True)
        key_choice.choose_key(name, entry, provider, url.geturl())  # refuses a key that is for another address
        if not is_loopback(url.hostname or ""):
            return Reach(name, host, ready=True, note=f"key in {key_variable}" if key_variable else "needs no key")
        models = list_models(name, config, wait_s=LOCAL_WAIT_S)
    except addresses.UnsetError as error:
        return Reach(name, host, ready=False, note=f"export {error.variable}" if error.variable else str(error))
    except _NotListening:
        return Reach(name, host, ready=False, note="not running")
    except TtftError as error:
        return Reach(name, host, ready=False, note=str(error))
    return Reach(name, host, ready=True, note="running", models=tuple(models))


def survey(config: Config) -> list[Reach]:
    """Every provider that has an address, those that are ready first."""
    names = [
        name
        for name, provider in config.providers.items()
        if name not in STARTED_BY_US and (provider.url or provider.url_env)
    ]
    with ThreadPoolExecutor() as pool:
        reaches = list(pool.map(lambda name: _reach(name, config), names))
    return sorted(reaches, key=lambda reach: not reach.ready)
