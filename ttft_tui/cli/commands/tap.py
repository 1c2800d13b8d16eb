"""`tap`."""

import click

from ttft_tui.cli.flags import Flags
from ttft_tui.cli.parsing import Command, takes

# The key under which the words after `--` wait in click's context.
PROGRAM = "ttft_tui.program"


class _EndsInAProgram(Command):
    """Click drops the `--`, and so could not tell an upstream from the program."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            place = args.index("--")
            ctx.meta[PROGRAM] = args[place + 1 :]
            args = args[:place]
        return super().parse_args(ctx, args)


@click.command("tap", cls=_EndsInAProgram, short_help="Time your own application's calls, with no change to its code.")
@click.argument("upstreams", nargs=-1, metavar="[UPSTREAM]... [-- COMMAND]")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="The first port to listen on. Default 8400, or any free one for a COMMAND.",
)
@takes("budget", "name", "tag", "no_text", "out", "force", "no_ui", "view", "theme", "config")
def tap_command(upstreams: tuple[str, ...], port: int | None, flags: Flags) -> int:
    """Record an application's calls to language models, and say where its time went.

    \b
      ttft-tui tap -- python agent.py      run it, with its SDKs pointed at the tap
      ttft-tui tap http://localhost:8000   open the app, and point anything at the tap yourself

    An UPSTREAM is a provider or a URL. Whole requests and replies are stored, unless you pass --no-text.
    Keys never are.
    """
    from ttft_tui.cli import tap_session

    program = click.get_current_context().meta.get(PROGRAM)
    return tap_session.tap(list(upstreams), program, port, flags)
