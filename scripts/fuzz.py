"""Coverage-guided fuzzing of our parsers: python -m scripts.fuzz [--replies] [-max_total_time=120]

Bad input may be refused with one of our errors, and with nothing else. `--replies` leaves out the parsers of files.
"""

import contextlib
import gzip
import io
import os
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ttft_tui"]):
    import msgspec

    from scripts import fuzz_replies
    from ttft_tui import TtftError
    from ttft_tui.config import endpoints, grammar, load, themes
    from ttft_tui.core.options import Settings
    from ttft_tui.core.plan import Prompt
    from ttft_tui.planning import conversations, growth, prompts
    from ttft_tui.recording import dataframes, importers, journal
    from ttft_tui.wire.messages import marked
    from ttft_tui.wire.protocols import PROTOCOLS, request_body

ROOT = Path(__file__).parents[1]


def saved(name: str, data: bytes) -> Path:
    Path(name).write_bytes(data)
    return Path(name)


def target(data: bytes) -> None:
    config = load.load().config
    endpoint = endpoints.resolve(*grammar.parse(os.fsdecode(data), config), config, strict=False, priced=False)
    msgspec.json.encode(endpoint)


def prompt_file(suffix: str, data: bytes, columns: tuple[str, ...] = ()) -> None:
    config = load.load().config
    for found in prompts.read_file(saved(f"p.{suffix}", data), None, [], columns).values():
        for protocol in PROTOCOLS:
            endpoint = endpoints.resolve(*grammar.parse(f"{protocol}:m@http://localhost", config), config, priced=False)
            msgspec.json.encode(request_body(endpoint, marked(found[0], "bust", "m"), 1, "reuse")[0])


def conversation_file(suffix: str, data: bytes) -> None:
    config = load.load().config
    for found in conversations.read_file(saved(f"c.{suffix}", data), Settings(history="live"), None, []).values():
        whole = Prompt(found[0].messages, found[0].fields, in_conversation=True)
        list(growth.sizes(found[0], is_live=True, cap=9))
        for protocol in PROTOCOLS:
            endpoint = endpoints.resolve(*grammar.parse(f"{protocol}:m@http://localhost", config), config, priced=False)
            msgspec.json.encode(request_body(endpoint, marked(whole, "prefix", "m"), 1, "prefix")[0])


def log(data: bytes) -> None:
    imported = importers.read(saved("log", data), importers.Mapping(), None, Settings(), {})
    records = dataframes.to_records(imported.rows.collect())
    assert len(records) == imported.requests
    msgspec.json.encode([imported.info, records])


def theme(data: bytes) -> None:
    saved("themes/fuzzed.toml", data)
    themes.load("fuzzed")


BODY = b"""{"label": 1, "messages": [{"role": "user", "content": [{"text": "a"}]}, {"role": "assistant", "tool_calls":
[{"id": "1", "function": {"name": "f", "arguments": "{}"}}]}], "tools": [{"function": {"name": "f"}}], "stop": "x"}"""
TALK = b"""{"messages": [{"role": "user", "content": "a", "expect": {"tool": "f"}}, {"role": "assistant", "tool_calls":
[{"function": {"name": "f", "arguments": {}}}]}, {"role": "tool", "content": "b", "delay": "1s"}], "expect": "c"}"""
DATA_SETS = [
    rb"""{"conversations": [{"from": "human", "value": "a"}, {"from": "function_call", "value": "{\"name\": \"f\"}"},
    {"from": "observation", "value": "b"}], "tools": "[{\"name\": \"f\", \"parameters\": {}}]", "prefill": true}""",
    b'{"instruction": "a", "input": "b", "history": [["c", "d"]]}',
    b'{"turns": ["a", {"content": "b"}]}',
    b'{"conversation_id": 1, "role": "tool", "tool_results": [{"tool_call_id": "1", "content": "a"}]}',
    b"""{"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:a;base64,b"}},
    {"type": "image", "source": {"url": "https://h/a.png"}}]}, {"role": "assistant", "content": "b"}]}""",
]
PARSERS = [
    *fuzz_replies.PARSERS,
    (target, [b"a=ollama:q:8b@https://u:p@[::1]:80/v1?key=x#y"]),
    (lambda data: prompt_file("csv", data), [b'title\nlabel;prompt\na;"x ""y""\nz"\n']),
    (lambda data: prompt_file("jsonl", data), [BODY.replace(b"\n", b" "), b'[{"prompt": "a"}]']),
    (lambda data: prompt_file("jsonl", data), [row.replace(b"\n", b" ") for row in DATA_SETS]),
    (lambda data: prompt_file("csv", data), [b"id,question,context\n1,a,b", b'turns\n"[""a""]"', b"role,content\na,b"]),
    (
        lambda data: prompt_file("gz", data, ("prompt=a.b", "label=c")),
        [gzip.compress(b"a_b,c\nd,e"), b'{"a":{"b":"d"}}'],
    ),
    (lambda data: conversation_file("jsonl", data), [row.replace(b"\n", b" ") for row in [TALK, *DATA_SETS]]),
    (
        lambda data: conversation_file("csv", data),
        [b"chat_id,role,content,expect,delay_ms\n1,user,a,b,\n1,assistant,c,,"],
    ),
    (
        log,
        [
            b'date;ttft (s);total_ms;status\n13.09.2026 7:29 pm;0,9;"1.200,5";200\n',
            b'{"ttft_ms": 1e3, "ts": 1789284595}',
        ],
    ),
    (log, [(ROOT / "tests/samples/aiperf/profile_export.jsonl").read_bytes().partition(b"\n")[0]]),
    (
        lambda data: load.load(saved("c.toml", data)),
        [b"[defaults]\nn=1\n[targets.a]\nmodel='m'\nprice={input=1,output=2}\n[budgets.b]\nwithin='1s'"],
    ),
    (theme, [(ROOT / "themes/light.toml").read_bytes()]),
    (
        lambda data: list(journal.read(io.BytesIO(data), Path("j"))),
        [(ROOT / "tests/samples/format-1.jsonl").read_bytes()[:2000]],
    ),
]


def one(data: bytes) -> None:
    with contextlib.suppress(TtftError):
        PARSERS[data[0] % len(PARSERS) if data else 0][0](data[1:])


if __name__ == "__main__":
    os.chdir(folder := tempfile.mkdtemp(prefix="ttft-fuzz-"))
    os.environ["TTFT_TUI_HOME"] = folder
    options = [option for option in sys.argv[1:] if option != "--replies"]
    if "--replies" in sys.argv:
        PARSERS = fuzz_replies.PARSERS
    escaped = ["".join(f"\\x{byte:02x}" for byte in piece.encode()) for piece in fuzz_replies.DICTIONARY]
    Path("pieces").write_text("".join(f'"{piece}"\n' for piece in escaped))
    for name in ("corpus", "themes"):
        Path(name).mkdir()
    for number, (_, seeds) in enumerate(PARSERS):
        for index, seed in enumerate(seeds):
            saved(f"corpus/{number}-{index}", bytes([number]) + seed)
    print(f"Crashes are saved in {folder}")
    atheris.Setup([sys.argv[0], "corpus", "-max_total_time=120", "-max_len=3000", "-dict=pieces", *options], one)
    atheris.Fuzz()
