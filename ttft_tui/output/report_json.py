"""A report for programs. Its keys are public, and durations are in milliseconds."""

from typing import Any

import msgspec
import polars as pl

from ttft_tui.analysis import tables
from ttft_tui.analysis.findings.finding import Figures, Finding
from ttft_tui.core.text import one_line
from ttft_tui.core.units import MS
from ttft_tui.output.bar_charts import Bars
from ttft_tui.output.charts import Chart
from ttft_tui.output.reporting import Report, Side

Json = dict[str, Any]


def _figures(figures: Figures) -> Json:
    found: Json = {}
    for name, value in figures:
        is_a_duration = name.endswith("_ns")
        if is_a_duration:
            name = name.removesuffix("_ns") + "_ms"
        if isinstance(value, int | float) and is_a_duration:
            value = round(value / MS, tables.DECIMALS)
        elif isinstance(value, float):
            value = round(float(value), tables.SHARE_DECIMALS)
        found[name] = value
    return found


def _finding(finding: Finding) -> Json:
    return {
        "kind": finding.kind,
        "tone": finding.tone,
        "text": one_line(finding.text),
        "evidence": one_line(finding.evidence),
        "figures": _figures(finding.figures),
    }


def _chart(picture: Bars | Chart | None) -> Json | None:
    """A point for each bar, or for each dot of a line."""
    if picture is None:
        return None
    points: list[Figures] = []
    if isinstance(picture, Bars):
        for bar in picture.rows:
            points.append((("label", bar.label), *zip(picture.names, (bar.value, bar.reach), strict=False)))
    else:
        for label, line in picture.series.items():
            points += [(("label", label), (picture.x.name, x), (picture.y.name, y)) for x, y in line]
    return {"title": picture.title, "points": [_figures(point) for point in points]}


def _run(side: Side) -> Json:
    return {
        "recordings": side.data.names,
        "about": side.provenance,
        "summary": pl.concat(tables.pieces("summary", side.data, text=False)).to_dicts(),
    }


def document(report: Report) -> bytes:
    answer = report.answer
    checks = [
        {"check": check.name, "passed": check.passed, "text": one_line(check.text)}
        for check in report.failed_checks_first
    ]
    whole = {
        "title": report.title,
        "checks": checks,
        "answer": {
            "kind": answer.kind,
            "tone": answer.tone,
            "text": answer.text,
            "evidence": one_line(" ".join(answer.evidence)),
        },
        "simulated": any(side.data.simulated for side in report.sides),
        "chart": _chart(report.picture),
        "findings": [_finding(finding) for finding in report.findings],
        "runs": [_run(side) for side in report.sides],
    }
    return msgspec.json.format(msgspec.json.encode(whole)) + b"\n"
