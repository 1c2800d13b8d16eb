"""The flags that several commands share: a run's options, and those declared here."""

from pathlib import Path
from typing import Annotated

from msgspec import Struct

from ttft_tui.core.choices import VIEWS
from ttft_tui.core.option_kinds import Option, Switch, Text, declared_in
from ttft_tui.core.options import OPTIONS, Options, Section

RECORDINGS_HELP = "A RECORDING is a path, a name from `ttft-tui list` or the start of one, or `last`."
STDOUT = Path("-")


class PathFlag(Option, frozen=True, kw_only=True):
    """It arrives as a `Path`."""


class ChoiceFlag(Option, frozen=True, kw_only=True):
    """Click checks it, so a bad one is refused before the command starts."""

    choices: tuple[str, ...]


class Flags(Struct, frozen=True, kw_only=True):
    """What a command was given. A flag that was left out, or that the command lacks, has its default."""

    options: Options = Options()
    check: Annotated[
        bool, Switch(spelling="--check", help="Exit 3 if a target surely misses the budget.", section=Section.JUDGING)
    ] = False
    max_overhead: Annotated[
        str | None,
        Text(
            spelling="--max-overhead",
            placeholder="20ms",
            help="Exit 3 unless they surely add less.",
            section=Section.JUDGING,
        ),
    ] = None
    since: Annotated[
        str | None,
        Text(
            spelling="--since",
            placeholder="DATE|AGE",
            help="Only requests from then on: 2026-12-01, yesterday or 30d.",
            section=Section.LOOKING,
        ),
    ] = None
    until: Annotated[
        str | None,
        Text(
            spelling="--until",
            placeholder="DATE|AGE",
            help="Only requests up to then. A date includes its day.",
            section=Section.LOOKING,
        ),
    ] = None
    title: Annotated[
        str | None,
        Text(
            spelling="--title",
            placeholder="TEXT",
            help="The heading. Default: the recordings' names.",
            section=Section.LOOKING,
        ),
    ] = None
    by: Annotated[
        list[str],
        Text(
            spelling="--by",
            placeholder="COLUMN,...",
            help="Group by these: identity columns, tags, hour or day.",
            section=Section.LOOKING,
            repeats=True,
        ),
    ] = []
    fallback: Annotated[
        str | None,
        Text(
            spelling="--fallback",
            placeholder="[LABEL=]4s",
            help="What if we gave up after this long, and asked that target?",
            section=Section.LOOKING,
        ),
    ] = None
    name: Annotated[
        str | None,
        Text(
            spelling="--name",
            placeholder="NAME",
            help="The recording's name in the library.",
            section=Section.OUTPUT,
            in_watch="flag",
        ),
    ] = None
    out: Annotated[
        Path | None,
        PathFlag(
            spelling="-o --out", placeholder="FILE", help="Write to this file.", section=Section.OUTPUT, in_watch="flag"
        ),
    ] = None
    force: Annotated[bool, Switch(spelling="--force", help="Replace it if it exists.", section=Section.OUTPUT)] = False
    no_ui: Annotated[
        bool,
        Switch(spelling="--no-ui", help="Print instead of opening the app.", section=Section.OUTPUT, in_watch="flag"),
    ] = False
    view: Annotated[
        str,
        ChoiceFlag(
            spelling="--view",
            placeholder="NAME",
            help=f"How panes show a reply: {', '.join(VIEWS)}.",
            section=Section.OUTPUT,
            choices=VIEWS,
        ),
    ] = "reasoning"
    theme: Annotated[
        str | None,
        Text(
            spelling="--theme", placeholder="NAME", help="The app's colours.", section=Section.OUTPUT, in_watch="flag"
        ),
    ] = None
    dry_run: Annotated[
        bool,
        Switch(
            spelling="--dry-run",
            help="Print the plan and its highest cost; send nothing.",
            section=Section.OUTPUT,
            in_watch="flag",
        ),
    ] = False
    config: Annotated[
        Path | None,
        PathFlag(
            spelling="--config",
            placeholder="FILE",
            help="Use this in place of ./ttft-tui.toml.",
            section=Section.OUTPUT,
            in_watch="flag",
        ),
    ] = None

    @property
    def file(self) -> Path | None:
        """Where a report or an export goes. None is stdout."""
        return None if self.out == STDOUT else self.out


# A long `--help` lists these first, ahead of the sections.
COMMON = (
    "n",
    "prompt",
    "prompts",
    "conversations",
    "system",
    "reasoning",
    "budget",
    "check",
    "name",
    "no_ui",
    "dry_run",
)
# Within a section of `--help` the flags follow the options, but for this, which reads better ahead of one.
LISTED_BEFORE = {"max_overhead": "server_metrics"}


def _in_help_order(declared: dict[str, Option]) -> dict[str, Option]:
    names = [name for name in declared if name not in LISTED_BEFORE]
    for name, following in LISTED_BEFORE.items():
        names.insert(names.index(following), name)
    ordered: dict[str, Option] = {}
    for section in Section:
        ordered |= {name: declared[name] for name in names if declared[name].section == section}
    return ordered


SHARED = _in_help_order(OPTIONS | declared_in(Flags))
RUN = [name for name, option in SHARED.items() if option.section != Section.LOOKING]
SHAPING = [name for name, option in SHARED.items() if option.section == Section.SHAPING]
WATCH = [name for name, option in SHARED.items() if option.in_watch != "no"]
