"""Draws terminal text as an image, cell by cell. It needs the DejaVu fonts and fontconfig."""

import subprocess
from functools import cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

Rgb = tuple[int, ...]

# In pixels.
FONT_SIZE = 15
CELL_WIDTH = 9
CELL_HEIGHT = 18
BASELINE = 14
MARGIN = 12

DEFAULT_INK = (228, 231, 242)
DEFAULT_GROUND = (16, 18, 26)


class Block(NamedTuple):
    """The part of a cell that is filled, in shares of the cell."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1


# Blocks are drawn as shapes, as terminals draw them, so that they meet without seams.
BLOCKS = {glyph: Block(top=1 - eighths / 8) for eighths, glyph in enumerate("▁▂▃▄▅▆▇█", 1)}
BLOCKS |= {"▌": Block(right=0.5), "▐": Block(left=0.5), "▀": Block(bottom=0.5)}


class Glyph(NamedTuple):
    character: str
    x: int
    y: int
    ink: Rgb
    style: Style


@cache
def _font(pattern: str) -> ImageFont.FreeTypeFont:
    found = subprocess.run(["fc-match", "-f", "%{file}", pattern], capture_output=True, text=True, check=True)
    return ImageFont.truetype(found.stdout, FONT_SIZE)


def _font_for(glyph: Glyph) -> ImageFont.FreeTypeFont:
    pattern = "DejaVu Sans Mono"
    if glyph.style.bold:
        pattern += ":bold"
    if glyph.style.italic:
        pattern += ":oblique"
    if not glyph.character.isascii():  # another font may have to stand in
        pattern += f":charset={ord(glyph.character):x}"
    return _font(pattern)


def _colors(style: Style, ground: Rgb) -> tuple[Rgb, Rgb]:
    """The ink, and the paper under it."""
    ink = tuple(style.color.get_truecolor()) if style.color else DEFAULT_INK
    paper = tuple(style.bgcolor.get_truecolor()) if style.bgcolor else ground
    return (paper, ink) if style.reverse else (ink, paper)


def _ground(rows: list[list[Segment]], default: Rgb) -> Rgb:
    """The margin takes the colour of the bottom left cell."""
    last_row = rows[-1]
    style = last_row[0].style if last_row else None
    return tuple(style.bgcolor.get_truecolor()) if style and style.bgcolor else default


def _fill(pen: ImageDraw.ImageDraw, left: float, top: float, right: float, bottom: float, color: Rgb) -> None:
    pen.rectangle((left, top, right - 1, bottom - 1), color)  # Pillow includes the far edges


def _draw(pen: ImageDraw.ImageDraw, glyph: Glyph) -> None:
    if block := BLOCKS.get(glyph.character):
        _fill(
            pen,
            left=glyph.x + block.left * CELL_WIDTH,
            top=glyph.y + block.top * CELL_HEIGHT,
            right=glyph.x + block.right * CELL_WIDTH,
            bottom=glyph.y + block.bottom * CELL_HEIGHT,
            color=glyph.ink,
        )
    elif not glyph.character.isspace():
        pen.text((glyph.x, glyph.y + BASELINE), glyph.character, glyph.ink, _font_for(glyph), anchor="ls")


def photograph(ansi: str, columns: int, ground: Rgb = DEFAULT_GROUND) -> Image.Image:
    console = Console(width=columns + 1, color_system="truecolor")
    rows = console.render_lines(Text.from_ansi(ansi.rstrip("\n"), no_wrap=True, overflow="ignore"), pad=False)
    ground = _ground(rows, default=ground)
    size = (columns * CELL_WIDTH + 2 * MARGIN, len(rows) * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, ground)
    pen = ImageDraw.Draw(image)

    # All the paper goes down first, as a letter may reach into the next cell.
    glyphs = []
    for row, segments in enumerate(rows):
        x = MARGIN
        y = MARGIN + row * CELL_HEIGHT
        for segment in segments:
            style = segment.style or Style.null()
            ink, paper = _colors(style, ground)
            start = x
            for character in segment.text:
                glyphs.append(Glyph(character, x, y, ink, style))
                x += cell_len(character) * CELL_WIDTH
            if x > start:
                _fill(pen, left=start, top=y, right=x, bottom=y + CELL_HEIGHT, color=paper)
    for glyph in glyphs:
        _draw(pen, glyph)
    return image
