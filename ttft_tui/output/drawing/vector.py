"""A drawing as SVG, in which outside text stays text."""

from collections.abc import Callable
from html import escape

from ttft_tui.output.drawing.marks import Box, Dot, Drawing, Ink, Mark, Stroke, Words

# XML cannot hold these two, though they are no controls.
NOT_IN_XML = {0xFFFE: "\ufffd", 0xFFFF: "\ufffd"}


def _text(text: str) -> str:
    return escape(text.translate(NOT_IN_XML))


def _element(mark: Mark, color: str) -> str:
    match mark:
        case Words():
            place = f'x="{mark.x:.1f}" y="{mark.y:.1f}" text-anchor="{mark.anchor}"'
            weight = ' font-weight="bold"' if mark.bold else ""
            return f'<text {place} font-size="{mark.size}"{weight} fill="{color}">{_text(mark.text)}</text>'
        case Box():
            place = f'x="{mark.x:.1f}" y="{mark.y:.1f}" width="{mark.width:.1f}" height="{mark.height:.1f}"'
            return f'<rect {place} rx="{mark.radius:.1f}" fill="{color}"/>'
        case Stroke():
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in mark.points)
            line = f'stroke="{color}" stroke-width="{mark.width:.1f}" stroke-linejoin="round"'
            return f'<polyline points="{points}" fill="none" {line}/>'
        case Dot():
            return f'<circle cx="{mark.x:.1f}" cy="{mark.y:.1f}" r="{mark.radius:.1f}" fill="{color}"/>'


def svg(drawing: Drawing, color_of: Callable[[Ink], str], title: str, style: str = "") -> str:
    """`title` is what a screen reader says. `style` is CSS of our own."""
    size = f'width="{drawing.width}" height="{drawing.height}" viewBox="0 0 {drawing.width} {drawing.height}"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">', f"<title>{_text(title)}</title>"]
    if style:
        parts.append(f"<style>{style}</style>")
    parts += [_element(mark, color_of(mark.ink)) for mark in drawing.marks]
    return "".join([*parts, "</svg>"])
