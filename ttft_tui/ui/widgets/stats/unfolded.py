"""The evidence: what the answer rests on, each finding with its figures, what was run, and every other chart."""

from ttft_tui.core.fitting import divide_up, even_group_size
from ttft_tui.output.reporting import Report
from ttft_tui.ui.lines import Line
from ttft_tui.ui.widgets.stats import prose
from ttft_tui.ui.widgets.stats.folded import NARROWEST_CHART
from ttft_tui.ui.widgets.stats.pictures import GOOD_PLOT_ROWS, Pictures
from ttft_tui.ui.widgets.stats.sections import Framing


def _texts(report: Report, framing: Framing, width: int) -> list[Line]:
    ink = framing.ink
    inner = width - framing.columns
    grounds = [line for paragraph in report.answer.evidence for line in prose.point_lines(paragraph, inner, ink)]
    grounds += prose.aside_lines(report.provenance, inner, ink)
    findings = [line for one in report.other_findings for line in prose.finding_lines(one, inner, ink, unfolded=True)]
    lines = []
    for title, body in (("What the answer rests on", grounds), ("Other findings", findings)):
        if body:
            lines += framing.around(body, title, [], width, len(body) + framing.rows)
    return lines


def evidence(report: Report, framing: Framing, pictures: Pictures, width: int, height: int) -> list[Line]:
    """The charts fill what the text leaves of `height`, or else run beyond it at a readable size."""
    lines = _texts(report, framing, width)
    charts = report.other_charts
    if not charts:
        return lines
    across = even_group_size(len(charts), max(1, width // NARROWEST_CHART))
    down = divide_up(len(charts), across)
    chart_height = max(GOOD_PLOT_ROWS + framing.rows, (height - len(lines)) // down)
    for start in range(0, len(charts), across):
        lines += pictures.in_a_row(charts[start : start + across], width, chart_height)
    return lines
