"""Flags that several commands share, each declared once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from ttft_tui.cli import completion
from ttft_tui.core.choices import LEVELS, VIEWS, Cache, Connection

F = TypeVar("F", bound=Callable[..., Any])
FILE = click.Path(path_type=Path, readable=False)


class Flag(click.Option):
    def __init__(self, *args: Any, section: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


class Command(click.Command):
    """Lists its flags under their sections."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", "Options"), []).append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


# Section, then each flag's spelling, placeholder (none for a switch), help, and extras for click.
_MANY = {"multiple": True}
TABLE: dict[str, dict[str, tuple[str, str, str, dict[str, Any]]]] = {
    "What to send": {
        "n": ("-n", "N", "Requests per target and case. Default 20, or 60 with --check.", {"type": int}),
        "prompt": ("-p --prompt", "TEXT", "A prompt; repeat for more. Default: built-in questions.", _MANY),
        "prompts": ("--prompts", "FILE", "Prompts as text, CSV or JSON Lines.", {}),
        "system": ("--system", "TEXT|@FILE", "A system prompt.", {}),
        "lengths": ("--lengths", "30,500,10k", "Generated prompts of these token counts.", {}),
        "tokenizer": ("--tokenizer", "[LABEL=]NAME", "A Hugging Face tokenizer, for exact lengths.", _MANY),
        "corpus": ("--corpus", "FILE", "Your own text, to fill generated prompts.", {}),
        "max_tokens": ("--max-tokens", "N", "Output cap. Default 2048.", {"type": int}),
        "cache": ("--cache", "bust,prefix,reuse", "How much the prompt cache may help. Default bust.", {}),
        "seed": ("--seed", "N", "The same prompts and order again.", {"type": int}),
    },
    "How to send it": {
        "concurrency": ("--concurrency", "1,4,16", "Streams in flight per target. Default 1, in rounds.", {}),
        "rate": ("--rate", "R", "Random arrivals per second and target.", {"type": float}),
        "serial": ("--serial/--together", "", "One request at a time, or all targets at once.", {}),
        "pause": ("--pause", "1s", "A rest between rounds.", {}),
        "connection": ("--connection", "reuse|new", "With new, DNS, TCP and TLS count. Default reuse.", {}),
        "timeout": ("--timeout", "240s", "The longest wait for a first or a next token.", {}),
        "warmup": ("--warmup", "N", "Extra requests, left out of the figures.", {"type": int}),
        "max_cost": ("--max-cost", "USD", "Stop at this spend. Default 5.", {"type": float}),
    },
    "Shaping the request (LABEL= limits each to one target)": {
        "reasoning": ("--reasoning", "off|low|medium|high", "Set the provider's reasoning switch.", _MANY),
        "body": ("--body", "JSON", "Extra fields; null removes one.", _MANY),
        "header": ("--header", "'K: V'", "An extra header. ${NAME} reads a variable.", _MANY),
        "key_env": ("--key-env", "NAME", "The variable that holds the key.", _MANY),
    },
    "Judging": {
        "budget": ("--budget", "NAME", "chat, voice, support, longform, batch, or a duration.", {}),
        "check": ("--check", "", "Exit 3 if a target surely misses the budget.", {}),
        "baseline": ("--baseline", "LABEL", "Measure what the other targets add to this one.", {}),
        "max_overhead": ("--max-overhead", "20ms", "Exit 3 unless they surely add less.", {}),
    },
    "Looking at the data": {
        "since": ("--since", "30d", "Only requests this recent.", {}),
        "by": ("--by", "COLUMN,...", "Group by these: identity columns, tags, hour or day.", _MANY),
        "fallback": ("--fallback", "[LABEL=]4s", "What if we gave up after this long, and asked that target?", {}),
    },
    "Recording and output": {
        "name": ("--name", "NAME", "The recording's name in the library.", {}),
        "tag": ("--tag", "K=V", "A tag on the recording; repeat for more.", _MANY),
        "no_text": ("--no-text/--text", "", "Keep timings and lengths only, or the text too.", {}),
        "out": ("-o --out", "FILE", "Write to this file.", {"type": FILE}),
        "force": ("--force", "", "Replace it if it exists.", {}),
        "no_ui": ("--no-ui", "", "Print instead of opening the app.", {}),
        "view": (
            "--view",
            "NAME",
            f"How panes show a reply: {', '.join(VIEWS)}.",
            {"type": click.Choice(VIEWS)},
        ),
        "theme": ("--theme", "NAME", "The app's colours.", {}),
        "dry_run": ("--dry-run", "", "Print the plan and its highest cost; send nothing.", {}),
        "config": ("--config", "FILE", "Use this in place of ./ttft-tui.toml.", {"type": FILE}),
    },
}
COMPLETERS = {
    "prompts": completion.FILE,
    "corpus": completion.FILE,
    "budget": completion.BUDGET,
    "theme": completion.THEME,
    "cache": completion.offering(lambda _: get_args(Cache)),
    "connection": completion.offering(lambda _: get_args(Connection)),
    "reasoning": completion.offering(lambda _: LEVELS),
}
ALL = [name for section in TABLE.values() for name in section]
SHAPING = tuple(TABLE["Shaping the request (LABEL= limits each to one target)"])
RUN = [name for name in ALL if name not in TABLE["Looking at the data"]]


def flags(
    *names: str, without: tuple[str, ...] = (), own: dict[str, tuple[str, str]] | None = None
) -> Callable[[F], F]:
    """Adds these flags, some with their `own` placeholder and help. One not given arrives as None, or as ()."""

    def decorate(command: F) -> F:
        for title, section in reversed(TABLE.items()):
            for name, (spelling, placeholder, text, extras) in reversed(section.items()):
                if name in names and name not in without:
                    placeholder, text = (own or {}).get(name, (placeholder, text))
                    kind = {"metavar": placeholder} if placeholder else {"is_flag": True, "default": None}
                    more = {**kind, **extras, "shell_complete": COMPLETERS.get(name)}
                    add = click.option(*spelling.split(), name, cls=Flag, section=title, help=text, **more)
                    command = add(command)
        return command

    return decorate
