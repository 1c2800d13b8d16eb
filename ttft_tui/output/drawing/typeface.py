"""The fonts of pictures. They come from packages, so a picture is the same on every machine."""

import base64
import io
from functools import cache
from typing import NamedTuple

import fontpkg_inter
import noto_cjk_sans_otc
from fontTools import subset
from fontTools.ttLib import TTFont
from PIL import ImageFont

REGULAR = 400
BOLD = 650
# Inter's shapes for running text, at every size.
OPTICAL_SIZE = 14
# Widths are taken at this size, where rounding to pixels does not change them.
MEASURED_AT = 1000


class Face(NamedTuple):
    """`number` is its place in a file that holds several."""

    family: str
    path: str
    number: int


LATIN = Face("Inter", str(fontpkg_inter.ROOT / "files/Inter[opsz,wght].ttf"), number=0)
CJK = Face("Noto Sans CJK SC", str(noto_cjk_sans_otc.FONT_PATH), number=2)


@cache
def _latin_codes() -> frozenset[int]:
    with TTFont(LATIN.path, lazy=True) as tables:
        return frozenset(tables.getBestCmap())


def face_for(character: str) -> Face:
    return LATIN if ord(character) in _latin_codes() else CJK


@cache
def font(face: Face, size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """Only the Latin face has a bold."""
    loaded = ImageFont.truetype(face.path, size, index=face.number, layout_engine=ImageFont.Layout.BASIC)
    if face is LATIN:
        loaded.set_variation_by_axes([OPTICAL_SIZE, BOLD if bold else REGULAR])
    return loaded


@cache
def _advance(character: str, bold: bool) -> float:
    return font(face_for(character), MEASURED_AT, bold).getlength(character) / MEASURED_AT


def width_of(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in text)


def _font_face_rule(face: Face, characters: set[str]) -> str:
    # With no kerning or ligatures, a line is as wide in a browser as it was measured here.
    cutter = subset.Subsetter(subset.Options(layout_features=[], hinting=False))
    cutter.populate(text="".join(characters))
    file = io.BytesIO()
    with TTFont(face.path, fontNumber=face.number, recalcTimestamp=False) as tables:
        cutter.subset(tables)
        tables.flavor = "woff"
        tables.save(file)
    source = f"url(data:font/woff;base64,{base64.b64encode(file.getvalue()).decode()})"
    return f"@font-face{{font-family:'{face.family}';font-weight:{REGULAR} {BOLD};src:{source}}}"


def embedded(text: str) -> str:
    """CSS that holds the letters of this text, and sets them."""
    by_face: dict[Face, set[str]] = {}
    for character in text:
        by_face.setdefault(face_for(character), set()).add(character)
    rules = [_font_face_rule(face, characters) for face, characters in by_face.items()]
    families = f"'{LATIN.family}','{CJK.family}',sans-serif"
    return "".join(rules) + f"text{{font-family:{families};font-optical-sizing:none;white-space:pre}}"
