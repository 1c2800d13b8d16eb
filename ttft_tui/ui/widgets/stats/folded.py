"""How the page shares its room among the answer's chart, the table and the findings."""

from itertools import accumulate
from typing import NamedTuple

from rich.segment import Segment

from ttft_tui.analysis.answer.statement import GRAVEST_FIRST
from ttft_tui.output.reporting import Report
from ttft_tui.ui.lines import Line, fit, size
from ttft_tui.ui.widgets.listing import HEADER_ROWS
from ttft_tui.ui.widgets.stats import prose
from ttft_tui.ui.widgets.stats.pictures import LEAST_PLOT_ROWS, Pictures, rows_for
from ttft_tui.ui.widgets.stats.sections import Framing

# From this width the findings stand beside the chart, which takes this share of it.
WIDE = 150
CHART_SHARE = 0.55
NARROWEST_CHART = 56
# What each section has before any gets more, and the rows of the table that go before a larger chart.
LEAST_TABLE_ROWS = 2
LEAST_FINDING_ROWS = 2
GOOD_TABLE_ROWS = 6


class Folded(NamedTuple):
    """The lines above and below the table, and the table's own height."""

    above: list[Line]
    table_height: int
    below: list[Line]


class _Shares:
    """Rows are handed out in order of need, until there are none left."""

    def __init__(self, rows: int) -> None:
        self.left = rows
        self.chart = 0
        self.table = 0
        self.findings = 0

    def first(self, needed: int) -> int:
        """All that a section needs to be of any use, or else nothing."""
        return self.more(0, needed) if needed <= self.left else 0

    def more(self, has: int, wanted: int) -> int:
        given = max(0, min(wanted - has, self.left))
        self.left -= given
        return has + given


class Folding:
    """`key` is the one that unfolds the evidence."""

    def __init__(self, report: Report, framing: Framing, pictures: Pictures, key: str) -> None:
        self._report = report
        self._framing = framing
        self._pictures = pictures
        self._key = key
        self._findings = sorted(report.other_findings, key=lambda finding: GRAVEST_FIRST.index(finding.tone))

    def arrange(self, width: int, height: int) -> Folded:
        picture = self._report.picture
        is_beside = picture is not None and width >= WIDE
        chart_width = int(width * CHART_SHARE) if is_beside else width
        findings_width = width - chart_width if is_beside else width
        shares = self._share(height, findings_width, is_beside)

        others = self._report.other_charts[: max(1, width // NARROWEST_CHART)]
        below: list[Line] = []
        if others and shares.left >= LEAST_PLOT_ROWS + self._framing.rows:
            below = self._pictures.in_a_row(others, width, shares.left)
        elif shares.chart:
            shares.chart += shares.left
        elif shares.findings:
            shares.findings += shares.left

        above = self._pictures.draw(picture, chart_width, shares.chart) if picture and shares.chart else []
        if is_beside and above:
            above = self._framing.side_by_side([above, self._findings_section(findings_width, shares.chart)])
        elif shares.findings:
            below = self._findings_section(findings_width, shares.findings) + below
        return Folded(above, shares.table, below)

    def _share(self, height: int, findings_width: int, is_beside: bool) -> _Shares:
        frame = self._framing.rows
        picture = self._report.picture
        table_frame = frame + HEADER_ROWS
        count = len(self._report.data.groups)
        finding_rows = sum(map(len, self._paragraphs(findings_width - self._framing.columns)))
        chart_needs, chart_wants = rows_for(picture) if picture else (0, 0)

        shares = _Shares(height)
        shares.table = shares.first(table_frame + min(count, LEAST_TABLE_ROWS))
        if picture:
            shares.chart = shares.first(frame + chart_needs)
        if not is_beside:
            shares.findings = shares.first(frame + min(finding_rows, LEAST_FINDING_ROWS))
        if shares.table:
            shares.table = shares.more(shares.table, table_frame + min(count, GOOD_TABLE_ROWS))
        if shares.chart:
            shares.chart = shares.more(shares.chart, frame + chart_wants)
        if shares.findings:
            shares.findings = shares.more(shares.findings, frame + finding_rows)
        if shares.table:
            shares.table = shares.more(shares.table, table_frame + count)
        if shares.chart and is_beside:
            shares.chart = shares.more(shares.chart, frame + finding_rows)
        return shares

    def _paragraphs(self, width: int) -> list[list[Line]]:
        """A finding each, and last what was run. With no chart to show, there is room for their evidence."""
        ink = self._framing.ink
        unfolded = self._report.picture is None
        found = [prose.finding_lines(finding, width, ink, unfolded) for finding in self._findings]
        return [*found, prose.aside_lines(self._report.provenance, width, ink)]

    def _findings_section(self, width: int, height: int) -> list[Line]:
        """Those that fit are shown whole, and the rest are counted."""
        framing = self._framing
        ink = framing.ink
        inner = width - framing.columns
        room = height - framing.rows
        paragraphs = self._paragraphs(inner)
        blank_rows_between = len(paragraphs) - 1
        has_room_to_part = sum(map(len, paragraphs)) + blank_rows_between <= room
        body: list[Line] = []
        shown = sum(rows <= room for rows in accumulate(map(len, paragraphs)))
        for lines in paragraphs[:shown]:
            body += lines
            if has_room_to_part:
                body.append([])
        if not body:  # not even the first fits, so it is cut short
            *body, last = paragraphs[0][:room]
            body.append(fit([*last, Segment(" …", ink())], min(inner, size(last) + len(" …")), ink()))
            shown = 1

        left_out = len(self._findings) - shown
        words = f" {left_out:,} more, and the evidence" if left_out > 0 else " shows the evidence"
        note = [Segment(self._key, ink("accent", bold=True)), Segment(words, ink("muted"))]
        return framing.around(body, "Other findings" if self._findings else "What was run", note, width, height)
