"""A drawing as pixels, by Pillow."""

import io
import math
from functools import lru_cache

from PIL import Image, ImageDraw

from ttft_tui.config.themes import Colors
from ttft_tui.output.drawing import typeface
from ttft_tui.output.drawing.marks import Box, Dot, Drawing, Mark, Stroke, Words, color_of

# A letter is drawn at least this large and then shrunk, so that it can start between two pixels.
SMOOTH_FROM_SIZE = 40
# A letter's tile is two ems square. Its pen stands this many ems from the left, and from the top.
PEN_LEFT = 0.25
PEN_TOP = 1.25
# The Chinese face has no bold, so its strokes are widened by this share of the size.
EMBOLDENING = 0.012
BEFORE_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}
# A still is for dense screens. It is drawn larger again and shrunk, which smooths its lines.
DENSITY = 2
SMOOTHING = 2


def _steps(size: int) -> int:
    """How many places within a pixel a letter can start at."""
    return math.ceil(SMOOTH_FROM_SIZE / size)


def _pen(size: int) -> tuple[int, int]:
    return round(PEN_LEFT * size), round(PEN_TOP * size)


@lru_cache(maxsize=8192)
def _letter(character: str, size: int, bold: bool, step: int) -> Image.Image:
    steps = _steps(size)
    large = size * steps
    face = typeface.face_for(character)
    widening = EMBOLDENING * large if bold and face is typeface.CJK else 0
    left, top = _pen(size)
    tile = Image.new("L", (2 * large, 2 * large))
    font = typeface.font(face, large, bold)
    pen = (left * steps + step, top * steps)
    ImageDraw.Draw(tile).text(pen, character, fill=255, font=font, anchor="ls", stroke_width=widening)
    return tile.reduce(steps)


@lru_cache(maxsize=256)
def _line(text: str, size: int, bold: bool) -> Image.Image:
    """A mask. A clip draws the same lines in frame after frame."""
    mask = Image.new("L", (math.ceil(typeface.width_of(text, size, bold)) + 2 * size, 2 * size))
    steps = _steps(size)
    x = 0.0
    for character in text:
        if not character.isspace():
            pixel, step = divmod(round(x * steps), steps)
            mask.paste(255, (pixel, 0), _letter(character, size, bold, step))
        x += typeface.width_of(character, size, bold)
    return mask


def _write(image: Image.Image, words: Words, color: str, scale: int) -> None:
    size = words.size * scale
    start = words.x * scale
    if words.anchor != "start":
        start -= BEFORE_ANCHOR[words.anchor] * typeface.width_of(words.text, size, words.bold)
    left, top = _pen(size)
    image.paste(color, (round(start) - left, round(words.y * scale) - top), _line(words.text, size, words.bold))


def _fill(pen: ImageDraw.ImageDraw, box: Box, color: str, scale: int) -> None:
    left = round(box.x * scale)
    top = round(box.y * scale)
    right = round((box.x + box.width) * scale)
    bottom = round((box.y + box.height) * scale)
    if right > left and bottom > top:
        radius = min(box.radius, box.width / 2, box.height / 2) * scale
        pen.rounded_rectangle((left, top, right - 1, bottom - 1), radius, color)  # Pillow includes the far edges


def add(image: Image.Image, marks: list[Mark], colors: Colors, scale: int = 1) -> None:
    pen = ImageDraw.Draw(image)
    for mark in marks:
        color = color_of(mark.ink, colors)
        match mark:
            case Words():
                _write(image, mark, color, scale)
            case Box():
                _fill(pen, mark, color, scale)
            case Stroke():
                points = [(x * scale, y * scale) for x, y in mark.points]
                pen.line(points, color, round(mark.width * scale), joint="curve")
            case Dot():
                pen.circle((mark.x * scale, mark.y * scale), mark.radius * scale, color)


def paint(drawing: Drawing, colors: Colors, scale: int = 1) -> Image.Image:
    image = Image.new("RGB", (drawing.width * scale, drawing.height * scale), colors.background)
    add(image, drawing.marks, colors, scale)
    return image


def png(drawing: Drawing, colors: Colors) -> bytes:
    file = io.BytesIO()
    paint(drawing, colors, DENSITY * SMOOTHING).reduce(SMOOTHING).save(file, "PNG")
    return file.getvalue()
