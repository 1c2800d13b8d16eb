"""TLS done in memory, so that the socket's own reads and writes keep their stamps."""

import ssl
from functools import cache

import httpx

# No TLS record holds more.
RECORD_BYTES = 1 << 14


@cache
def ssl_context(ca_file: str | None) -> ssl.SSLContext:
    """Verifies as httpx does, SSL_CERT_FILE included. Shared, as loading the roots is slow."""
    context = ssl.create_default_context(cafile=ca_file) if ca_file else httpx.create_ssl_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


class Tls:
    """One session. It is `closed` once the other side has said that it will send no more."""

    def __init__(self, context: ssl.SSLContext, host: str) -> None:
        self.closed = False
        self._incoming = ssl.MemoryBIO()
        self._outgoing = ssl.MemoryBIO()
        self._session = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)

    def shake_hands(self) -> tuple[bytes, bool]:
        """Goes as far as it can. Returns what to send, and whether the handshake is over."""
        try:
            self._session.do_handshake()
        except ssl.SSLWantReadError:
            return self._outgoing.read(), False
        return self._outgoing.read(), True

    def take_answer(self, data: bytes) -> None:
        """The other side's next bytes in a handshake, or none if it hung up."""
        if data:
            self._incoming.write(data)
        else:
            self._incoming.write_eof()

    def encrypt(self, plain: bytes) -> bytes:
        if plain:
            self._session.write(plain)
        return self._outgoing.read()

    def decrypt(self, data: bytes) -> bytes:
        self._incoming.write(data)
        plain = b""
        try:
            while self._incoming.pending or self._session.pending():
                more = self._session.read(RECORD_BYTES)
                if not more:
                    self.closed = True
                    break
                plain += more
        except ssl.SSLWantReadError:
            pass  # the rest of this record is in a later packet
        return plain
