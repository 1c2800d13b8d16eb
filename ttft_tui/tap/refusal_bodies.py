"""The tap's own errors, each in the shape that the application's SDK knows how to show."""

import json
from http import HTTPStatus

from ttft_tui.core.jsontext import Json


def _body(protocol: str | None, status: int, message: str) -> Json:
    match protocol:
        case "anthropic":
            return {"type": "error", "error": {"type": "api_error", "message": message}}
        case "gemini":
            return {"error": {"code": status, "message": message, "status": "UNAVAILABLE"}}
        case "ollama":
            return {"error": message}
        case _:
            return {"error": {"message": message, "type": "server_error", "param": None, "code": None}}


def response(protocol: str | None, status: int, message: str) -> bytes:
    body = json.dumps(_body(protocol, status, f"ttft-tui tap: {message}")).encode()
    head = (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    return head.encode() + body
