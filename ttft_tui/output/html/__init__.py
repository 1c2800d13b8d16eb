"""The HTML export: one file that needs no network."""

import base64
import hashlib
import json
from pathlib import Path

import jinja2
from markupsafe import Markup

from ttft_tui.analysis.group import Group
from ttft_tui.config import themes
from ttft_tui.core.text import one_line
from ttft_tui.core.units import show_round_duration
from ttft_tui.figures.words import MARKS, METRICS, VERDICTS
from ttft_tui.output import overview, terms
from ttft_tui.output.bar_charts import Bars, meaning_of_parts
from ttft_tui.output.charts import Chart
from ttft_tui.output.drawing import vector
from ttft_tui.output.drawing.marks import Area, Drawing, Ink
from ttft_tui.output.drawing.plot_marks import plot_marks
from ttft_tui.output.html import player_data
from ttft_tui.output.html.call_rows import call_rows
from ttft_tui.output.reporting import Report

HERE = Path(__file__).parent
ROLES = ("background", "surface", "lines", "text", "muted", "accent", "reasoning", "good", "warn", "bad")
SERIES_COLORS = 8
# A plot is scaled to its place. At this size, its labels are readable on a phone and not too large on a desktop.
PLOT = Area(0, 0, width=424, height=236)
PLOT_LABEL_SIZE = 12


def page(report: Report) -> str:
    script = _read("player.js")
    template = _environment().get_template("page.html")
    return template.render(
        report=report,
        simulated=overview.simulated_label(report.data),
        timed=METRICS[report.data.budget.metric],
        calls=call_rows(report.data) if report.calls else [],
        light=_css_variables("light"),
        dark=_css_variables("dark"),
        style=_read("page.css"),
        script=script,
        script_hash=_hash(script),
        rounds=_rounds_json(report),
    )


def _read(name: str) -> str:
    return (HERE / name).read_text("utf-8")


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "line": one_line,
        "color": _css_color,
        "plot": _plot,
        "round_duration": show_round_duration,
        "verdict_tone": _verdict_tone,
        "plain_columns": overview.plain_columns,
    }
    environment.tests["bars"] = lambda picture: isinstance(picture, Bars)
    environment.globals |= {"marks": MARKS, "terms": terms, "meaning_of_parts": meaning_of_parts}
    return environment


def _css_color(ink: Ink) -> str:
    return f"var(--s{ink % SERIES_COLORS})" if isinstance(ink, int) else f"var(--{ink})"


def _plot(chart: Chart) -> Markup:
    drawing = Drawing(round(PLOT.width), round(PLOT.height), plot_marks(chart, PLOT, PLOT_LABEL_SIZE))
    return Markup(vector.svg(drawing, _css_color, chart.title))


def _verdict_tone(group: Group) -> str:
    verdict = group.verdict
    return VERDICTS[verdict].tone if verdict else "text"


def _css_variables(theme: str) -> str:
    colors = themes.built_in(theme).colors
    roles = [f"--{role}:{getattr(colors, role)};" for role in ROLES]
    series = [f"--s{index}:{color};" for index, color in enumerate(colors.series)]
    return "".join(roles + series)


def _hash(script: str) -> str:
    """The page's security policy lets only the script with this hash run."""
    digest = hashlib.sha256(script.encode()).digest()
    return base64.b64encode(digest).decode()


def _rounds_json(report: Report) -> str:
    played = report.played
    text = json.dumps(player_data.payload(played) if played else None, separators=(",", ":"), ensure_ascii=False)
    # Escaped, so that no reply can close the script element that holds it.
    return text.replace("<", "\\u003c")
