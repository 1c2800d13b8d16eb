"""Draws terminal text as an image, cell by cell. It needs the DejaVu fonts and fontconfig."""

import subprocess
from functools import cache

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

SIZE, CELL_W, CELL_H, MARGIN = 15, 9, 18, 12
# Blocks are drawn as shapes, as terminals draw them, so that they meet without seams.
BLOCKS = {glyph: (0, 1 - eighths / 8, 1, 1) for eighths, glyph in enumerate("▁▂▃▄▅▆▇█", 1)}
BLOCKS |= {"▌": (0, 0, 0.5, 1), "▐": (0.5, 0, 1, 1), "▀": (0, 0, 1, 0.5)}


@cache
def _font(glyph: str, bold: bool, italic: bool) -> ImageFont.FreeTypeFont:
    wanted = "DejaVu Sans Mono" + ":bold" * bold + ":oblique" * italic + f":charset={ord(glyph):x}" * bool(glyph > "~")
    path = subprocess.run(["fc-match", "-f", "%{file}", wanted], capture_output=True, text=True, check=True).stdout
    return ImageFont.truetype(path, SIZE)


def photograph(ansi: str, columns: int, ground: tuple[int, ...] = (16, 18, 26)) -> Image.Image:
    console = Console(width=columns + 1, color_system="truecolor")
    rows = console.render_lines(Text.from_ansi(ansi.rstrip("\n"), no_wrap=True, overflow="ignore"), pad=False)
    corner = rows[-1][0].style if rows[-1] else None
    ground = corner.bgcolor.get_truecolor() if corner and corner.bgcolor else ground
    image = Image.new("RGB", (columns * CELL_W + 2 * MARGIN, len(rows) * CELL_H + 2 * MARGIN), tuple(ground))
    pen = ImageDraw.Draw(image)
    glyphs = []
    for row, segments in enumerate(rows):
        x, y = MARGIN, MARGIN + row * CELL_H
        for text, style, _ in segments:
            ink = tuple(style.color.get_truecolor()) if style and style.color else (228, 231, 242)
            paper = tuple(style.bgcolor.get_truecolor() if style and style.bgcolor else ground)
            ink, paper = (paper, ink) if style and style.reverse else (ink, paper)
            pen.rectangle((x, y, x + cell_len(text) * CELL_W - 1 + (not text), y + CELL_H - 1), paper)
            for glyph in text:
                glyphs.append((glyph, x, y, ink, bool(style and style.bold), bool(style and style.italic)))
                x += cell_len(glyph) * CELL_W
    for glyph, x, y, ink, bold, italic in glyphs:
        if glyph in BLOCKS:
            left, top, right, bottom = BLOCKS[glyph]
            pen.rectangle((x + left * CELL_W, y + top * CELL_H, x + right * CELL_W - 1, y + bottom * CELL_H - 1), ink)
        elif glyph.strip():
            pen.text((x, y + 14), glyph, ink, _font(max(glyph, "~"), bold, italic), anchor="ls")
    return image
