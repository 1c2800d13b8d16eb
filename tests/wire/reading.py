"""Feeding a parser, and what came of it."""

from itertools import pairwise

from ttft_tui.core.packet import Packet
from ttft_tui.core.record import Chunk
from ttft_tui.figures.chunks import joined, relabel
from ttft_tui.wire.reply import Reply


def gather(pieces):
    chunks = []
    for piece in pieces:
        chunks = [*chunks, piece] if isinstance(piece, Chunk) else relabel(chunks)
    return chunks


def feed(protocol, reads, encoding=""):
    """Each read is stamped with its index."""
    reply = Reply(protocol, encoding)
    pieces = [piece for at, data in enumerate(reads) for piece in reply.feed([Packet(data, at)])]
    return gather(pieces + reply.close()), reply


def outcome(protocol, reads, encoding=""):
    chunks, reply = feed(protocol, reads, encoding)
    counts = {name: reply.reading.counts.get(f"{name}_tokens") for name in ("input", "output", "reasoning", "cached")}
    return {f"{name}_tokens": count for name, count in counts.items()} | {
        "reasoning": joined(chunks, "reasoning"),
        "answer": joined(chunks, "answer"),
        "first_token_kind": chunks[0].kind if chunks else None,
        "error": reply.reading.error,
    }


def cut(data, places):
    return [data[start:end] for start, end in pairwise([0, *sorted(places), len(data)])]
