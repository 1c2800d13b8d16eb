"""The shortcut for plain tokens changes nothing but the cost."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import inspect

from tests.endpoint import delta, sse
from tests.helpers import shared
from tests.wire.reading import cut, gather
from tests.wire.test_protocols import spoken
from tests.wire.test_real_streams import NAMES
from ttft_tui.core import limits
from ttft_tui.core.packet import Packet
from ttft_tui.wire import plain
from ttft_tui.wire.protocols import PROTOCOLS
from ttft_tui.wire.reply import Reply

SHAPES = {name: getattr(plain, f"_{name.title()}") for name in PROTOCOLS}
WORDS = [
    "",
    "a",
    "\u200b",
    "<think>",
    "</think>",
    "\ud83d",
    "é",
    "error",
    "length",
    "thinking",
    "response.output_text.delta",
]


def read(protocol, reads, shortcut):
    """All that came of it, and how many reads went the long way."""
    reply, long_reads = Reply(protocol), []
    read_body = reply._read_body
    reply._read_body = lambda data: (long_reads.append(data), read_body(data))
    if not shortcut:
        reply._read_plain = lambda *_: None
    pieces = [piece for at, data in enumerate(reads) for piece in reply.feed([Packet(data, at)])]
    pieces += reply.close()
    return (gather(pieces), reply.reading, reply.last_text_ns, reply.cut_short), len(long_reads)


def frames_of(protocol, body):
    return cut(body, [found.end() for found in re.finditer(rb"\n" if protocol == "ollama" else rb"(\r?\n){2}", body)])


def values(kind):
    """Any JSON that fits this shape, so that a field listed by mistake is tried."""
    if isinstance(kind, inspect.StructType):
        fields = {required: {} for required in (True, False)}
        for field in kind.fields:
            fields[field.required][field.encode_name] = values(field.type)
        return st.fixed_dictionaries(fields[True], optional=fields[False])
    if isinstance(kind, inspect.UnionType):
        return st.one_of(map(values, kind.types))
    if isinstance(kind, inspect.TupleType):
        return st.tuples(*map(values, kind.item_types))
    if isinstance(kind, inspect.LiteralType):
        return st.sampled_from(kind.values)
    if isinstance(kind, inspect.DictType):
        return st.dictionaries(st.sampled_from(["promptTokenCount", "thoughtsTokenCount"]), st.integers(-1, 9))
    simple = {"StrType": st.sampled_from(WORDS), "IntType": st.integers(0, 2), "BoolType": st.booleans()}
    return (simple | {"NoneType": st.none()})[type(kind).__name__]


FRAMES = {name: values(inspect.type_info(shape)) for name, shape in SHAPES.items()}
WRAPPINGS = [
    "data: %s\n\n",
    "data:%s\r\n\r\n",
    "event: delta\ndata: %s\n\n",
    "event: error\ndata: %s\n\n",
    "data: \r%s\n\n",
    "data: %s\n",
    "data: %s\r\r",
    "%s\n",
    "%s\r\n",
    "\r%s\n",
    "%s",
]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@given(st.data())
@settings(max_examples=150)
def test_any_frame_that_fits_a_shape_reads_the_same_both_ways(protocol, data):
    usual = st.just("%s\n" if protocol == "ollama" else WRAPPINGS[0])
    wrapped = st.tuples(usual | st.sampled_from(WRAPPINGS), FRAMES[protocol])
    reads = [(wrapping % json.dumps(frame)).encode() for wrapping, frame in data.draw(st.lists(wrapped, max_size=4))]
    # The shortcut opens to a kind of text once some of it has come.
    start = frames_of(protocol, spoken(protocol, ["hm"], ["so"]))[: data.draw(st.integers(0, 4))]
    assert read(protocol, [b"\n", *start, *reads], True)[0] == read(protocol, [b"\n", *start, *reads], False)[0]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_each_protocol_s_tokens_take_the_shortcut(protocol):
    few, many = (frames_of(protocol, spoken(protocol, ["hm"] * count, ["so"] * count)) for count in (1, 20))
    assert read(protocol, few, True)[1] == read(protocol, many, True)[1]


@pytest.mark.parametrize("name", NAMES or ["absent"])
def test_a_real_stream_reads_the_same_both_ways(name):
    path = shared(f"streams/{name}")
    protocol = json.loads(path.with_suffix(".expected.json").read_text())["protocol"].removeprefix("openai-")
    reads = frames_of(protocol, path.read_bytes())
    assert read(protocol, reads, True)[0] == read(protocol, reads, False)[0]


def test_the_limit_on_a_reply_holds_on_the_shortcut():
    (chunks, reading, *_), long_reads = read("chat", [sse(delta(content="x" * limits.MIB))] * 70, True)
    assert (len(chunks), long_reads, "limit of 64 MiB" in reading.error) == (63, 1, True)
