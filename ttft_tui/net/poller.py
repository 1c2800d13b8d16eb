"""Which inboxes' sockets have something to read."""

import os
import select
import selectors
import sys

from ttft_tui.net.inbox import Inbox
from ttft_tui.net.loop import new_selector


class Poller:
    """`fd` is readable whenever one of them is. Windows has no such thing, and there it is None."""

    def __init__(self) -> None:
        self._selector = new_selector()
        self._inboxes: dict[int, Inbox] = {}
        self.fd: int | None = self._selector.fileno() if hasattr(self._selector, "fileno") else None
        # The selector's own loop over what is ready costs a tenth as much as the reads do.
        self._epoll = None
        if sys.platform == "linux" and self.fd is not None:
            self._epoll = select.epoll.fromfd(os.dup(self.fd))

    def add(self, inbox: Inbox) -> None:
        self._selector.register(inbox.sock, selectors.EVENT_READ)
        self._inboxes[inbox.sock.fileno()] = inbox

    def remove(self, inbox: Inbox) -> bool:
        """Returns whether it was there."""
        if self._inboxes.pop(inbox.sock.fileno(), None) is None:
            return False
        self._selector.unregister(inbox.sock)
        return True

    def ready(self) -> list[Inbox]:
        inboxes = self._inboxes
        if not inboxes:
            return []
        if sys.platform == "linux" and self._epoll:
            return [inboxes[fd] for fd, _ in self._epoll.poll(0, len(inboxes))]
        return [inboxes[key.fd] for key, _ in self._selector.select(0)]

    def close(self) -> None:
        if sys.platform == "linux" and self._epoll:
            self._epoll.close()
        self._selector.close()
