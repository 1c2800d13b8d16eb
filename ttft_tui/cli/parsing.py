"""Between the declared flags and click: a command lists them, and gets their values as one `Flags`."""

import functools
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from ttft_tui.cli import completion
from ttft_tui.cli.flags import COMMON, SHARED, ChoiceFlag, Flags, PathFlag
from ttft_tui.core.choices import REPORT_FORMATS
from ttft_tui.core.option_kinds import Choice, Choices, Count, File, Number, Option, Switch, Text
from ttft_tui.core.options import OPTIONS, Options

Callback = Callable[..., int | None]

PATH = click.Path(path_type=Path, readable=False)
# The values of these flags are names from the user's own files.
NAME_COMPLETERS = {"budget": completion.BUDGET, "theme": completion.THEME}

# A command with more flags than these has them in sections.
MOST_IN_ONE_LIST = 20
REPORT_FORMAT = click.option(
    "--format",
    "form",
    type=click.Choice(REPORT_FORMATS, case_sensitive=False),
    help="Default: by the ending of -o, else text.",
)


class _SharedFlag(click.Option):
    def __init__(self, *args: Any, section: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


class Command(click.Command):
    """Lists its own flags and the common ones first, and then the rest under their sections."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [parameter for parameter in self.get_params(ctx) if isinstance(parameter, click.Option)]
        is_long = len(options) > MOST_IN_ONE_LIST
        first = "Common flags" if is_long else "Flags"
        sections: dict[str, list[tuple[str, str]]] = {first: []}
        for option in options:
            title = first
            if is_long and isinstance(option, _SharedFlag) and option.name not in COMMON:
                title = option.section
            if row := option.get_help_record(ctx):
                sections.setdefault(title, []).append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


def _how_click_reads(option: Option) -> dict[str, Any]:
    """Click only converts a run's options. They are checked later, as they are from a config file."""
    match option:
        case Switch():
            return {"is_flag": True, "default": None}
        case Count():
            return {"type": int}
        case Number():
            return {"type": float}
        case Text():
            return {"multiple": option.repeats}
        case PathFlag():
            return {"type": PATH}
        case ChoiceFlag():
            return {"type": click.Choice(option.choices)}
        case _:
            return {}


def _completer(name: str, option: Option) -> completion.Completer | None:
    match option:
        case File():
            return completion.FILE
        case Choice() | Choices():
            return completion.one_of(option.choices)
        case Text() if option.suggestions:
            return completion.one_of(option.suggestions)
        case _:
            return NAME_COMPLETERS.get(name)


def _click_option(name: str, option: Option) -> Callable[[Callback], Callback]:
    return click.option(
        *option.spelling.split(),
        name,
        cls=_SharedFlag,
        section=option.section,
        metavar=option.placeholder or None,
        help=option.description,
        shell_complete=_completer(name, option),
        **_how_click_reads(option),
    )


def _gather(values: dict[str, Any]) -> Flags:
    options: dict[str, Any] = {}
    others: dict[str, Any] = {}
    for name, value in values.items():
        left_out = value is None or value == ()
        if not left_out:
            place = options if name in OPTIONS else others
            place[name] = list(value) if isinstance(value, tuple) else value
    return Flags(options=Options(**options), **others)


def takes(
    *names: str, without: Collection[str] = (), reworded: Mapping[str, Mapping[str, str]] | None = None
) -> Callable[[Callback], Callback]:
    """Adds these shared flags to a command, which gets them in its argument `flags`.

    `reworded` gives a flag another `help` or `placeholder` in this command.
    """
    taken = {name: option for name, option in SHARED.items() if name in names and name not in without}
    for name, wording in (reworded or {}).items():
        taken[name] = structs.replace(taken[name], **wording)

    def decorate(command: Callback) -> Callback:
        @functools.wraps(command)
        def with_flags(**arguments: Any) -> int | None:
            shared = {name: arguments.pop(name) for name in taken}
            return command(flags=_gather(shared), **arguments)

        decorated: Callback = with_flags
        for name, option in reversed(taken.items()):  # click lists the last that was added first
            decorated = _click_option(name, option)(decorated)
        return decorated

    return decorate
