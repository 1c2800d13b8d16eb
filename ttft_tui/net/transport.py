"""An httpx transport with one connection, over the stamping backend."""

import ssl
from collections.abc import AsyncIterator
from functools import cache

import httpcore
import httpx

from ttft_tui.core.secrets import basic_credentials, public_url
from ttft_tui.net.backend import Backend


@cache
def ssl_context(ca_file: str | None) -> ssl.SSLContext:
    """Verifies as httpx does, SSL_CERT_FILE included. Shared, as loading the roots is slow."""
    return ssl.create_default_context(cafile=ca_file) if ca_file else httpx.create_ssl_context()


class _Body(httpx.AsyncByteStream):
    def __init__(self, response: httpcore.Response) -> None:
        self._response = response

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._response.aiter_stream()

    async def aclose(self) -> None:
        await self._response.aclose()


class Transport(httpx.AsyncBaseTransport):
    """Lets OSError and httpcore's errors through unwrapped, as they name the cause best."""

    def __init__(self, backend: Backend, url: str, ca_file: str | None, proxy: str | None, reuse: bool) -> None:
        through = None
        if proxy:
            credentials = basic_credentials(proxy)
            through = httpcore.Proxy(
                public_url(proxy),
                headers={"Proxy-Authorization": credentials} if credentials else None,
                ssl_context=ssl_context(ca_file) if proxy.startswith("https:") else None,
            )
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=ssl_context(ca_file) if url.startswith("https:") else None,
            proxy=through,
            max_connections=1,
            max_keepalive_connections=1 if reuse else 0,
            network_backend=backend,
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        response = await self._pool.handle_async_request(
            httpcore.Request(
                request.method,
                httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path),
                headers=request.headers.raw,
                content=request.content,
            )
        )
        return httpx.Response(response.status, headers=response.headers, stream=_Body(response))

    async def aclose(self) -> None:
        await self._pool.aclose()


async def warm_up() -> None:
    """httpcore's locks import their async library on first use, which would stall the first round."""
    import anyio

    with anyio.CancelScope(shield=True):
        anyio.Event()
        async with anyio.Lock():
            pass
