"""The HTML export: one file that needs no network."""

import base64
import hashlib
import json
from pathlib import Path

import jinja2

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.config import themes
from ttft_tui.core.text import one_line
from ttft_tui.figures.words import MARKS, VERDICTS
from ttft_tui.output import overview
from ttft_tui.output.html import player_data
from ttft_tui.output.reporting import Report

HERE = Path(__file__).parent
ROLES = ("background", "surface", "lines", "text", "muted", "accent", "reasoning", "good", "warn", "bad")


def _variables(name: str) -> str:
    colors = themes.built_in(name).colors
    named = {role: getattr(colors, role) for role in ROLES} | {f"s{i}": color for i, color in enumerate(colors.series)}
    return "".join(f"--{role}:{color};" for role, color in named.items())


def page(data: Dataset) -> str:
    script = (HERE / "player.js").read_text("utf-8")
    # Escaped, so that no reply can close the script element that holds it.
    rounds = json.dumps(player_data.payload(data), separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["line"] = one_line
    return environment.from_string((HERE / "page.html").read_text("utf-8")).render(
        report=Report.of(data),
        title=overview.title(data),
        simulated="partly simulated" if data.partly_simulated else "simulated" * data.simulated,
        tones=[VERDICTS[group.tally.verdict].tone if group.tally.verdict else "text" for group in data.groups],
        marks=MARKS,
        light=_variables("light"),
        dark=_variables("dark"),
        style=(HERE / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        rounds=rounds,
    )
