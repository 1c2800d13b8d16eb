"""What can be reached: providers with a key, local servers that answer, and their model lists."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from ttft_tui.config import endpoints
from ttft_tui.config.schema import Config, TargetEntry, listed
from ttft_tui.core import jsontext, limits
from ttft_tui.core.errors import TtftError
from ttft_tui.core.jsontext import as_object, as_objects, as_text
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import STARTED_BY_US
from ttft_tui.net import failures
from ttft_tui.net.proxy import is_loopback
from ttft_tui.net.tls import ssl_context
from ttft_tui.wire.inflating import Inflater
from ttft_tui.wire.protocols import PROTOCOLS, address

MOST_PAGES = 100
FIRST_PAGE = {"anthropic": {"limit": "1000"}, "gemini": {"pageSize": "1000"}}


class Reach(NamedTuple):
    """`models` is filled only for servers on this machine, which are the only ones asked."""

    provider: str
    host: str
    ready: bool
    note: str
    models: tuple[str, ...] = ()


def _page(client: httpx.Client, url: httpx.URL, endpoint: Endpoint) -> object:
    with client.stream("GET", url) as response:
        inflater, body = Inflater(response.headers.get("content-encoding", "")), bytearray()
        for data in response.iter_raw():
            for plain in inflater.feed(data):
                body += plain
            if len(body) > limits.EVENT_BYTES:
                raise limits.LimitError("the list is over the limit of 16 MiB")
    if response.status_code in (404, 405):
        raise ValueError(f"HTTP {response.status_code}")
    if not response.is_success:
        raise TtftError(failures.from_response(response.status_code, response.headers, bytes(body), endpoint).message)
    return jsontext.loads(bytes(body))


def list_models(
    name: str, config: Config, url: str | None = None, key_env: str | None = None, wait_s: float = 15
) -> list[str]:
    provider = config.providers[name]
    entry = TargetEntry(model="-", provider=name, url=url, key_env=key_env)
    endpoint = endpoints.resolve(name, entry, config, priced=False)
    base = endpoints.base_url(name, entry, provider)
    first = httpx.URL(address(provider.protocol, base, PROTOCOLS[provider.protocol].models_route, root=provider.root))
    query, found = FIRST_PAGE.get(provider.protocol, {}), []
    verify = ssl_context(endpoint.ca_file) if first.scheme == "https" else False
    headers = {"accept-encoding": "gzip"} | endpoint.headers
    try:
        with httpx.Client(
            headers=headers, verify=verify, proxy=endpoint.proxy, trust_env=False, timeout=wait_s
        ) as client:
            for _ in range(MOST_PAGES):
                value = _page(client, first.copy_merge_params(query), endpoint)
                page = as_object(value)
                items = as_objects(page.get("data") or page.get("models") or value)
                found += [as_text(item.get("id") or item.get("model") or item.get("name")) for item in items]
                if token := as_text(page.get("nextPageToken")):
                    following = query | {"pageToken": token}
                elif page.get("has_more") and (last := as_text(page.get("last_id"))):
                    following = query | {"after_id": last}
                else:
                    break
                if following == query:
                    break
                query = following
    except httpx.HTTPError as error:
        cause: BaseException = error
        while not isinstance(cause, OSError | httpx.ProxyError) and (deeper := cause.__cause__ or cause.__context__):
            cause = deeper
        raise TtftError(failures.from_exception(cause, endpoint, sent=False).message) from None
    except ValueError as error:
        reason = failures.quote(str(getattr(error, "msg", error)), endpoint, 100)
        raise TtftError(f"'{name}' gave no model list ({reason}). Look the model's name up in its docs.") from None
    return sorted({failures.quote(model.removeprefix("models/"), endpoint) for model in found if model})


def _reach(name: str, config: Config) -> Reach:
    provider = config.providers[name]
    host = ""
    try:
        url = urlsplit(endpoints.provider_url(provider) or "")
        host = url.netloc.rpartition("@")[2]
        key, wanted = endpoints.key_variable(provider), listed(provider.key_env)
        if not host:
            return Reach(name, "", False, f"set {provider.url_env}")
        if wanted and not key and not provider.key_optional:
            return Reach(name, host, False, f"set {wanted[0]}")
        if not is_loopback(url.hostname or ""):
            return Reach(name, host, True, f"key in {key}" if key else "needs no key")
        models = list_models(name, config, wait_s=1)
    except TtftError as error:
        return Reach(name, host, False, "not running" if str(error).startswith("Nothing is") else str(error))
    return Reach(name, host, True, "running", tuple(models))


def survey(config: Config) -> list[Reach]:
    """Every provider that has an address, those that are ready first."""
    names = [
        name
        for name, provider in config.providers.items()
        if name not in STARTED_BY_US and (provider.url or provider.url_env)
    ]
    with ThreadPoolExecutor() as pool:
        return sorted(pool.map(lambda name: _reach(name, config), names), key=lambda reach: not reach.ready)
