"""The card: the answer and its chart as one picture, to post."""

import math
from functools import partial

from ttft_tui.analysis.answer.statement import of_kinds
from ttft_tui.config import themes
from ttft_tui.figures.words import MARKS
from ttft_tui.output import overview
from ttft_tui.output.bar_charts import Bars, meaning_of_parts
from ttft_tui.output.charts import Chart
from ttft_tui.output.drawing import bar_marks, raster, typeface, vector
from ttft_tui.output.drawing.lettering import Lettering
from ttft_tui.output.drawing.marks import Area, Box, Drawing, Mark, Words, color_of
from ttft_tui.output.drawing.plot_marks import plot_marks
from ttft_tui.output.reporting import Report

# The shape that chat programs preview whole. A card grows taller only where its words need it.
WIDTH = 1200
HEIGHT = 630
MARGIN = 48
INNER = WIDTH - 2 * MARGIN
TOP = 34
BOTTOM = 28
GAP = 16
STRIPE = 8

TITLE = Lettering(20, "muted")
CHIP = Lettering(20, "warn", bold=True)
# The first that leaves the chart its room is taken.
HEADLINES = tuple(Lettering(size, bold=True) for size in (42, 38, 34, 30))
DETAIL = Lettering(24)
CHART_TITLE = Lettering(19, bold=True)
KEY = Lettering(17, "muted")
FOOTER = Lettering(16, "muted")
BRAND = Lettering(18, "accent", bold=True)
NAME = "ttft-tui"
# A bar may end within the budget and still miss it, so its mark needs a reason.
MISSED = f"{MARKS['bad']} over 1 in 20 were late, failed or unusable"

LEAST_PLOT_HEIGHT = 210
FEWEST_BARS = 7
MOST_IN_KEY = 12
WIDEST_KEY = INNER / 3


class _Figure:
    """The chart under its title. Its key is beside the title while there is room, and then below it."""

    def __init__(self, picture: Bars | Chart) -> None:
        self._picture = picture
        self._keys: list[tuple[float, int, Lettering, str]] = []
        x = CHART_TITLE.width(picture.title) + 2 * GAP
        row = 0
        for lettering, text in self._key_items():
            if x + lettering.width(text) > INNER:
                x = 0
                row += 1
            self._keys.append((x, row, lettering, text))
            x += lettering.width(text) + GAP
        self._heading_height = (row + 1) * CHART_TITLE.line_height + GAP / 2

    def _key_items(self) -> list[tuple[Lettering, str]]:
        picture = self._picture
        if isinstance(picture, Bars):
            key = meaning_of_parts(picture, solid="■", thin="—")
            if any(row.mark == MARKS["bad"] for row in picture.rows):
                key.append(MISSED)
            return [(KEY, words) for words in key]
        names = list(picture.series)
        items = [(KEY.inked(place), f"● {KEY.name(name, WIDEST_KEY)}") for place, name in enumerate(names)]
        if len(names) > MOST_IN_KEY:
            items[MOST_IN_KEY:] = [(KEY, f"and {len(names) - MOST_IN_KEY:,} more")]
        if picture.x.budget or picture.y.budget:
            items.append((KEY, "- - budget"))
        return items

    @property
    def least_height(self) -> float:
        if isinstance(self._picture, Bars):
            return self._heading_height + bar_marks.height_for(min(FEWEST_BARS, len(self._picture.rows))) + 1
        return self._heading_height + LEAST_PLOT_HEIGHT

    def _middle_of(self, area: Area) -> Area:
        """A few bars do not fill a card."""
        if isinstance(self._picture, Chart):
            return area
        height = min(area.height, self._heading_height + bar_marks.most_height_for(len(self._picture.rows)))
        return area._replace(top=area.top + (area.height - height) / 2, height=height)

    def marks(self, room: Area) -> list[Mark]:
        area = self._middle_of(room)
        marks: list[Mark] = [CHART_TITLE.at(area.left, area.top, self._picture.title)]
        for x, row, lettering, text in self._keys:
            top = area.top + row * CHART_TITLE.line_height + CHART_TITLE.size - lettering.size
            marks.append(lettering.at(area.left + x, top, text))
        rest = area.below(self._heading_height)
        if isinstance(self._picture, Bars):
            return marks + bar_marks.bar_marks(self._picture, rest)
        return marks + plot_marks(self._picture, rest, KEY.size)


def _opening(report: Report, headline_style: Lettering) -> tuple[list[Mark], float]:
    """The title and the whole answer, and where they end."""
    simulated = overview.simulated_label(report.data)
    title = TITLE.cut(report.title, INNER - CHIP.chip_width(simulated) - GAP)
    marks = [TITLE.at(MARGIN, TOP, title), *CHIP.chip(WIDTH - MARGIN, TOP, simulated)]
    y = TOP + TITLE.line_height + GAP / 2

    headline, detail, doubts = report.answer.spans
    paragraphs = [(headline_style, headline + doubts)]
    if detail:
        paragraphs = [(headline_style, headline), (DETAIL, (detail + doubts).strip())]
    for lettering, text in paragraphs:
        lines = lettering.wrap(text, INNER)
        marks += lettering.paragraph(MARGIN, y, lines)
        y += len(lines) * lettering.line_height + GAP / 4
    return marks, y + GAP


def _small_print(report: Report) -> list[str]:
    """A card is quoted without its report, so it carries the reasons to take care."""
    paragraphs = [finding.text for finding in of_kinds(report.other_findings, "caveats")]
    paragraphs.append(report.provenance)
    width = INNER - BRAND.width(NAME) - 2 * GAP
    return [line for paragraph in paragraphs for line in FOOTER.wrap(paragraph, width)]


def drawing_of(report: Report) -> Drawing:
    figure = _Figure(report.picture) if report.picture else None
    footer = _small_print(report)
    footer_height = len(footer) * FOOTER.line_height + BOTTOM
    below_the_answer = (figure.least_height if figure else 0) + GAP + footer_height
    for headline_style in HEADLINES:
        marks, y = _opening(report, headline_style)
        if y + below_the_answer <= HEIGHT:
            break

    height = max(HEIGHT, math.ceil(y + below_the_answer))
    footer_top = height - footer_height
    if figure:
        marks += figure.marks(Area(MARGIN, y, INNER, footer_top - GAP - y))
    else:
        marks += DETAIL.inked("muted").paragraph(MARGIN, y, DETAIL.wrap(" ".join(report.answer.evidence), INNER))
    marks += FOOTER.paragraph(MARGIN, footer_top, footer)
    marks.append(BRAND.at(WIDTH - MARGIN, height - BOTTOM - BRAND.line_height, NAME, "end"))
    stripe = "accent" if report.answer.tone == "text" else report.answer.tone
    return Drawing(WIDTH, height, [Box(0, 0, WIDTH, height, "background"), Box(0, 0, STRIPE, height, stripe), *marks])


def png(report: Report) -> bytes:
    return raster.png(drawing_of(report), themes.built_in().colors)


def svg(report: Report) -> bytes:
    drawing = drawing_of(report)
    fonts = typeface.embedded("".join(mark.text for mark in drawing.marks if isinstance(mark, Words)))
    inks = partial(color_of, colors=themes.built_in().colors)
    return vector.svg(drawing, inks, title=report.answer.text, style=fonts).encode()
