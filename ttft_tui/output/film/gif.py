"""A clip as a GIF."""

import io
import math
from collections.abc import Iterator

from PIL import Image, ImageColor

from ttft_tui.config import themes
from ttft_tui.config.themes import Colors
from ttft_tui.core.units import MS
from ttft_tui.output.drawing import raster
from ttft_tui.output.drawing.lettering import Lettering
from ttft_tui.output.drawing.marks import Area, Box, Drawing, Ink, Mark, color_of
from ttft_tui.output.film.captions import Captions
from ttft_tui.output.film.reel import FINAL_REST_NS, Reel, Take

WIDTH = 960
MARGIN = 20
INNER = WIDTH - 2 * MARGIN
GAP = 10
PADDING = 12
RADIUS = 8
TRACK = 5

HEADING = Lettering(22, bold=True)
CHIP = Lettering(14, "warn", bold=True)
PROMPT = Lettering(15, "muted")
NAME = Lettering(17, bold=True)
CLOCK = Lettering(32, bold=True)
SMALL = Lettering(13, "muted")
REPLY = Lettering(14)
FOOTER = Lettering(12, "muted")
WIDEST_CLOCK = "0.000 s"
# By the number of rows of panes.
ROWS_OF_TEXT = {1: 9, 2: 5, 3: 3, 4: 3}

ROLES = ("lines", "text", "answer", "muted", "waiting", "accent", "reasoning", "warn", "bad")
# Each colour has this many shades for the edges of letters. More would be smoother, and a larger file.
SHADES = 4


class _Pane:
    def __init__(self, take: Take, area: Area, rows: int, duration_ns: int) -> None:
        self._take = take
        self._area = area
        self._inner = Area(area.left + PADDING, area.top + PADDING, area.width - 2 * PADDING, area.height - 2 * PADDING)
        self._captions = Captions(take.arrivals, self._inner.width, REPLY.width, rows)
        self._duration_ns = duration_ns
        self._clock_top = self._inner.top + NAME.line_height
        self._beside_clock = self._inner.left + CLOCK.width(WIDEST_CLOCK) + GAP

    @staticmethod
    def height_for(rows: int) -> int:
        return math.ceil(2 * PADDING + NAME.line_height + CLOCK.line_height + rows * REPLY.line_height + GAP + TRACK)

    def still(self) -> list[Mark]:
        inner = self._inner
        named = NAME.inked(self._take.series)
        usual_top = self._clock_top + CLOCK.size - SMALL.size
        return [
            Box(*self._area, "surface", RADIUS),
            named.at(inner.left, inner.top, named.name(self._take.label, inner.width)),
            SMALL.at(self._beside_clock, usual_top, self._take.usual),
            Box(inner.left, inner.bottom - TRACK, inner.width, TRACK, "background"),
        ]

    def _digits(self, figure: str, ink: Ink) -> list[Mark]:
        """Each has the same room, or a running clock would shake."""
        marks: list[Mark] = []
        x = self._inner.left
        for character in f"{figure} s":
            room = CLOCK.width("0" if character.isdigit() else character)
            marks.append(CLOCK.inked(ink).at(x + room / 2, self._clock_top, character, "middle"))
            x += room
        return marks

    def moving(self, at_ns: int) -> list[Mark]:
        inner = self._inner
        stopwatch = self._take.stopwatch(at_ns)
        caption_top = self._clock_top + CLOCK.size - SMALL.size - SMALL.line_height
        marks = self._digits(stopwatch.figure, stopwatch.ink)
        marks.append(SMALL.inked(stopwatch.caption_ink).at(self._beside_clock, caption_top, stopwatch.caption))
        text_top = self._clock_top + CLOCK.line_height
        for row, (text, ink) in enumerate(self._captions.at(at_ns)):
            marks.append(REPLY.inked(ink).at(inner.left, text_top + row * REPLY.line_height, text))
        per_ns = inner.width / self._duration_ns
        for start_ns, end_ns, ink in self._take.stretches(at_ns):
            marks.append(
                Box(inner.left + start_ns * per_ns, inner.bottom - TRACK, (end_ns - start_ns) * per_ns, TRACK, ink)
            )
        return marks


def _stage(reel: Reel) -> tuple[Drawing, list[_Pane]]:
    """What never changes, and the panes."""
    heading = HEADING.cut(reel.heading, INNER - CHIP.chip_width(reel.simulated) - GAP)
    marks = [HEADING.at(MARGIN, MARGIN - GAP / 2, heading), *CHIP.chip(WIDTH - MARGIN, MARGIN, reel.simulated)]
    top = MARGIN + HEADING.line_height
    if reel.prompt:
        marks.append(PROMPT.at(MARGIN, top - GAP / 2, PROMPT.cut(reel.prompt, INNER)))
        top += PROMPT.line_height + GAP / 2

    rows = ROWS_OF_TEXT[reel.rows]
    width = (INNER + GAP) / reel.columns - GAP
    height = _Pane.height_for(rows)
    panes = []
    for place, take in enumerate(reel.takes):
        row, column = divmod(place, reel.columns)
        area = Area(MARGIN + column * (width + GAP), top + row * (height + GAP), width, height)
        panes.append(_Pane(take, area, rows, reel.duration_ns))
        marks += panes[-1].still()

    top += reel.rows * (height + GAP)
    footer = FOOTER.wrap(f"ttft-tui · {reel.about}", INNER)
    marks += FOOTER.paragraph(MARGIN, top, footer)
    return Drawing(WIDTH, math.ceil(top + len(footer) * FOOTER.line_height + GAP), marks), panes


def _palette(colors: Colors) -> Image.Image:
    """One for all the frames, or they would flicker."""
    inks: list[Ink] = [*ROLES, *range(len(colors.series))]
    found: list[tuple[int, ...]] = []
    for ground in map(ImageColor.getrgb, (colors.background, colors.surface)):
        found.append(ground)
        for ink in inks:
            full = ImageColor.getrgb(color_of(ink, colors))
            for shade in range(1, SHADES + 1):
                share = shade / SHADES
                found.append(tuple(round(low + share * (high - low)) for low, high in zip(ground, full, strict=True)))
    image = Image.new("P", (1, 1))
    image.putpalette([part for color in dict.fromkeys(found) for part in color])
    return image


def _frames(reel: Reel) -> Iterator[Image.Image]:
    colors = themes.built_in().colors
    stage, panes = _stage(reel)
    backdrop = raster.paint(stage, colors)
    palette = _palette(colors)
    for at_ns in reel.instants:
        frame = backdrop.copy()
        raster.add(frame, [mark for pane in panes for mark in pane.moving(at_ns)], colors)
        yield frame.quantize(palette=palette, dither=Image.Dither.NONE)


def gif(reel: Reel) -> bytes:
    instants = reel.instants
    durations_ms = [instants.step // MS] * (len(instants) - 1) + [FINAL_REST_NS // MS]
    frames = _frames(reel)
    file = io.BytesIO()
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations_ms, loop=0, optimize=True)
    return file.getvalue()
