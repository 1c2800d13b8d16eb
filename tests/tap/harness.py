"""A tap with its real processes, and both of its ends as plain sockets."""

import contextlib
import json
import socket
import threading

import httpx

from tests.wire.history import body as written_body
from ttft_tui.config import load
from ttft_tui.core.options import Settings
from ttft_tui.session.tapping import TapRun
from ttft_tui.tap.upstreams import wire_up

PATHS = {
    "chat": "/v1/chat/completions",
    "responses": "/v1/responses",
    "anthropic": "/v1/messages",
    "gemini": "/v1beta/models/m:streamGenerateContent?alt=sse",
    "ollama": "/api/chat",
}
HELLO = [{"role": "user", "content": "Hello"}]
PATIENCE_S = 60


class Tap:
    def __init__(self, url, path, **settings):
        wiring = wire_up([url], load.load().config, first_port=0, for_command=False)
        self.run = TapRun(wiring, Settings(history="recorded", tapped=True, **settings), {}, path, interactive=True)
        self.run.listen()
        [self.port] = self.run.ports
        self.url = f"http://127.0.0.1:{self.port}"

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE_S)

    def ask(self, messages=HELLO, protocol="chat", headers=None, **fields):
        return self.post(protocol, written_body(protocol, messages) | fields, headers)

    def post(self, protocol, body, headers=None):
        return httpx.post(self.url + PATHS[protocol], json=body, headers=headers, timeout=PATIENCE_S, trust_env=False)

    def request(self, protocol="chat", body=None, headers=""):
        data = json.dumps(written_body(protocol, HELLO)).encode() if body is None else body
        head = f"POST {PATHS[protocol]} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n{headers}Content-Length: {len(data)}"
        return head.encode() + b"\r\n\r\n" + data

    def finish(self):
        """The recording, or None."""
        return next(iter(self.run.seal()), None)

    def records(self):
        part = self.finish()
        return sorted((part.whole(index) for index in range(len(part.records))), key=lambda one: one.request)


def read(sock, size=None):
    """So many bytes, or all until the other side hangs up."""
    data = bytearray()
    while (size is None or len(data) < size) and (more := sock.recv(1 << 20)):
        data += more
    return bytes(data)


def read_until(sock, ending):
    data = b""
    while not data.endswith(ending):
        more = sock.recv(1)
        assert more, data
        data += more
    return data


def read_request(sock):
    head = read_until(sock, b"\r\n\r\n")
    _, found, rest = head.lower().partition(b"content-length: ")
    return head + (read(sock, int(rest.split()[0])) if found else b"")


def chunked(pieces, headers=b"", status=b"200 OK"):
    head = b"HTTP/1.1 %s\r\nX-Odd:  Kept as It is\r\n%sTransfer-Encoding: chunked\r\n\r\n" % (status, headers)
    return head + b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n\r\n"


class RawServer:
    """Gives each connection to the script, and then closes it. What the script returns goes into `results`."""

    def __init__(self, script):
        self._script = script
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.connections = 0
        self.results = []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                sock, _ = self._listener.accept()
                self.connections += 1
                threading.Thread(target=self._serve, args=[sock], daemon=True).start()

    def _serve(self, sock):
        with sock:
            sock.settimeout(PATIENCE_S)
            self.results.append(self._script(sock))

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()


def answering(*responses):
    """A script that answers a request with each in turn, and returns the requests."""

    def script(sock):
        requests = []
        for response in responses:
            requests.append(read_request(sock))
            sock.sendall(response)
        return requests

    return script
