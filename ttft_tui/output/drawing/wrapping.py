"""Text fitted to a width, whether that is in pixels or in a terminal's cells."""

import re
from collections.abc import Callable, Iterator

Measure = Callable[[str], float]

ELLIPSIS = "…"
# Chinese and Japanese break between any two letters, but no line starts with a closing mark.
_BREAKS_ANYWHERE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_CLOSING = "，。、！？：；）」』》"
# A figure stays with its unit.
_UNBROKEN = re.compile(
    rf"\n|[^\S\n]+|[{_BREAKS_ANYWHERE}][{_CLOSING}]*|[^\s{_BREAKS_ANYWHERE}]+(?:(?<=\d) m?s\b[^\s{_BREAKS_ANYWHERE}]*)?"
)


def _pieces(text: str, width: float, measure: Measure) -> Iterator[tuple[int, str]]:
    """Each with its place. A word that is wider than a line comes letter by letter."""
    for found in _UNBROKEN.finditer(text):
        if measure(found.group()) <= width:
            yield found.start(), found.group()
        else:
            yield from enumerate(found.group(), found.start())


def line_spans(text: str, width: float, measure: Measure) -> Iterator[slice]:
    start = 0
    used = 0.0
    for place, piece in _pieces(text, width, measure):
        if piece == "\n":
            yield slice(start, place)
            start = place + 1
            used = 0
            continue
        overflows = used + measure(piece) > width and not piece.isspace()
        if overflows and place > start:
            yield slice(start, place)
            start = place
            used = 0
        used += measure(piece)
    yield slice(start, len(text))


def wrap(text: str, width: float, measure: Measure) -> list[str]:
    return [text[span].rstrip() for span in line_spans(text, width, measure)] if text else []


def _start_within(text: str, width: float, measure: Measure) -> str:
    used = 0.0
    for place, character in enumerate(text):
        used += measure(character)
        if used > width:
            return text[:place]
    return text


def cut_at_end(text: str, width: float, measure: Measure) -> str:
    if measure(text) <= width:
        return text
    return _start_within(text, width - measure(ELLIPSIS), measure).rstrip() + ELLIPSIS


def cut_in_middle(text: str, width: float, measure: Measure) -> str:
    """For a name, as its end often tells it from the others."""
    if measure(text) <= width:
        return text
    start = _start_within(text, width / 2, measure)
    end = _start_within(text[::-1], width - measure(start + ELLIPSIS), measure)[::-1]
    return f"{start}{ELLIPSIS}{end}"
