"""Every finding that a test here brings about must be in plain words, and have the figures that the manual lists."""

import re

import pytest

from tests.helpers import documented_findings
from ttft_tui.analysis.findings.finding import Finding

SHORTHAND = re.compile(r"\bp\d\d\b|[Mm]edian|\binterval\b|\bprefill\b|in flight| --[a-z]| -n\b")


@pytest.fixture(autouse=True)
def plain_findings(monkeypatch):
    made = set()
    new = Finding.__new__

    def noting(*arguments, **named):
        finding = new(*arguments, **named)
        made.add(finding)
        return finding

    monkeypatch.setattr(Finding, "__new__", noting)
    yield
    for finding in made:
        assert not SHORTHAND.search(f"{finding.text} {finding.evidence}"), finding
        names = [re.sub("_ns$", "_ms", name) for name, _ in finding.figures]
        assert names == documented_findings()[finding.kind], finding.kind
