"""What has arrived on one socket and is not yet parsed."""

import socket
import ssl
from collections.abc import Callable

from ttft_tui.core.packet import Packet
from ttft_tui.net.tls import Tls

Reader = Callable[[list[Packet]], None]


class Inbox:
    """`packets` hold plain bytes, each with the stamp of the read that completed them. They wait for a `reader`.

    A packet that ends with one of the `patient_endings` may wait a while longer, to be parsed with those that follow.
    The sweeper keeps the rest: whether the inbox is `queued` for parsing or `put_off`, and since when it is full.
    """

    __slots__ = ("full_since", "layers", "packets", "patient_endings", "put_off", "queued", "reader", "size", "sock")

    def __init__(self, sock: socket.socket) -> None:
        self.sock = sock
        self.layers: tuple[Tls, ...] = ()  # two when an HTTPS proxy tunnels HTTPS
        self.packets: list[Packet] = []
        self.size = 0
        self.reader: Reader | None = None
        self.patient_endings: tuple[bytes, ...] = ()
        self.queued = False
        self.put_off = False
        self.full_since: int | None = None

    def add_layer(self, layer: Tls) -> None:
        """What came just after its handshake is still encrypted."""
        self.layers = (*self.layers, layer)
        for packet in self.take(most_bytes=self.size):
            self.put_decrypted(packet, (layer,))

    def put(self, packet: Packet) -> None:
        self.packets.append(packet)
        self.size += len(packet.data)

    def take(self, most_bytes: int) -> list[Packet]:
        """All the packets if they hold no more than that, and else only the first."""
        if self.size > most_bytes:
            first = self.packets.pop(0)
            self.size -= len(first.data)
            return [first]
        packets = self.packets
        self.packets = []
        self.size = 0
        return packets

    def put_decrypted(self, packet: Packet, layers: tuple[Tls, ...]) -> None:
        if not packet.data:
            self.put(packet)
            return
        try:
            for layer in layers:
                packet.data = layer.decrypt(packet.data)
        except ssl.SSLError as error:
            self.put(Packet(b"", packet.at_ns, error=error))
            return
        if packet.data:
            self.put(packet)
        if layers[-1].closed:
            self.put(Packet(b"", packet.at_ns))
