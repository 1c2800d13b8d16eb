"""A scripted HTTP server on loopback, over real sockets, that notes what it was sent."""

import contextlib
import json
import socket
import socketserver
import struct
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler


def sse(*payloads):
    texts = (p if isinstance(p, str) else json.dumps(p) for p in payloads)
    return "".join(f"data: {text}\n\n" for text in texts).encode()


def delta(finish=None, **fields):
    return {"id": "reply", "choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def usage(prompt, completion, **more):
    return {"choices": [], "usage": {"prompt_tokens": prompt, "completion_tokens": completion, **more}}


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    port: int
    at: float

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.body["messages"])


class Call(BaseHTTPRequestHandler):
    """What a script is given: the request as `seen`, and ways to answer it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.seen = Seen(self.path, headers, json.loads(raw or "{}"), self.client_address[1], time.perf_counter())
        with self.server.lock:
            self.server.seen.append(self.seen)
            self.number = len(self.server.seen)
        self.server.script(self)

    do_GET = do_POST

    def log_message(self, *_):
        pass

    def head(self, status=200, **headers):
        self.send_response(status)
        for name, value in ({"content_type": "text/event-stream", "transfer_encoding": "chunked"} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def events(self, *payloads):
        self.chunk(sse(*payloads))

    def end(self):
        self.wfile.write(b"0\r\n\r\n")

    def whole(self, status, body, **headers):
        self.head(status, **{"content_type": "application/json"} | headers)
        self.chunk(body if isinstance(body, bytes) else json.dumps(body).encode())
        self.end()

    def say(self, *words, wait=0.0, gap=0.002, counts=(10, None)):
        self.head()
        time.sleep(wait)
        for word in words or ["Hello", " there"]:
            self.events(delta(content=word))
            time.sleep(gap)
        self.events(delta("stop"), usage(counts[0], counts[1] or len(words) or 2), "[DONE]")
        self.end()

    def hang(self):
        self.server.closing.wait(60)
        self.close_connection = True

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True


class Endpoint(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, script=Call.say, tls=None, handler=Call):
        super().__init__(("127.0.0.1", 0), handler)
        self.script, self.tls, self.seen = script, tls, []
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.port = self.server_address[1]
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, request, address):
        with (
            contextlib.suppress(OSError),  # clients hang up on us on purpose
            self.tls.wrap_socket(request, server_side=True) if self.tls else request as connection,
        ):
            super().finish_request(connection, address)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
