"""Errors that mean this machine ran out of something. They say nothing about the server."""

import errno
import socket
from typing import NamedTuple


class _Shortage(NamedTuple):
    what: str
    mend: str


_LESS_LOAD = "Lower --concurrency or --rate."
_FILES = _Shortage("file descriptors", "Raise `ulimit -n`, or lower --concurrency or --rate.")
_PORTS = _Shortage("local ports", "Use --connection reuse, or lower --concurrency or --rate.")
_BUFFERS = _Shortage("network buffers", _LESS_LOAD)
_MEMORY = _Shortage("memory", _LESS_LOAD)
# Windows gives sockets a number of their own for EMFILE.
_WSAEMFILE = 10024
_BY_ERRNO = {
    errno.EMFILE: _FILES,
    errno.ENFILE: _FILES,
    _WSAEMFILE: _FILES,
    errno.EADDRNOTAVAIL: _PORTS,
    errno.EADDRINUSE: _PORTS,
    errno.ENOBUFS: _BUFFERS,
    errno.ENOMEM: _MEMORY,
}


def _shortage(error: BaseException | None) -> _Shortage | None:
    if isinstance(error, MemoryError):
        return _MEMORY
    if isinstance(error, socket.gaierror):  # its numbers are not errno's
        return _MEMORY if error.errno == socket.EAI_MEMORY else None
    if isinstance(error, OSError) and error.errno is not None:
        return _BY_ERRNO.get(error.errno)
    return None


def is_shortage(error: BaseException | None) -> bool:
    return _shortage(error) is not None


def shortage_message(error: BaseException | None) -> str | None:
    """None for any other error."""
    shortage = _shortage(error)
    if shortage is None:
        return None
    return f"This machine ran out of {shortage.what}, which is no fault of the server's. {shortage.mend}"
