"""The HTML export: one file that needs no network."""

import base64
import hashlib
import json
from pathlib import Path

import jinja2

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.group import Group
from ttft_tui.config import themes
from ttft_tui.core.text import one_line
from ttft_tui.figures.words import MARKS, VERDICTS
from ttft_tui.output.html import player_data
from ttft_tui.output.html.call_rows import call_rows
from ttft_tui.output.reporting import Report

HERE = Path(__file__).parent
ROLES = ("background", "surface", "lines", "text", "muted", "accent", "reasoning", "good", "warn", "bad")


def page(report: Report) -> str:
    data = report.data
    script = _read("player.js")
    return _template().render(
        report=report,
        title=report.title,
        simulated=_simulated_label(data),
        verdict_tones=[_verdict_tone(group) for group in data.groups],
        marks=MARKS,
        calls=call_rows(data),
        light=_css_variables("light"),
        dark=_css_variables("dark"),
        style=_read("page.css"),
        script=script,
        script_hash=_hash(script),
        rounds=_rounds_json(data),
    )


def _read(name: str) -> str:
    return (HERE / name).read_text("utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["line"] = one_line
    return environment.from_string(_read("page.html"))


def _simulated_label(data: Dataset) -> str:
    if data.partly_simulated:
        return "partly simulated"
    return "simulated" if data.simulated else ""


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


def _rounds_json(data: Dataset) -> str:
    text = json.dumps(player_data.payload(data), separators=(",", ":"), ensure_ascii=False)
    # Escaped, so that no reply can close the script element that holds it.
    return text.replace("<", "\\u003c")
