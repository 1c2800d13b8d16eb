"""`demo`."""

import click

from ttft_tui.cli import completion
from ttft_tui.cli.flags import RUN, SHAPING, Flags
from ttft_tui.cli.parsing import Command, takes
from ttft_tui.core.errors import choose


@click.command("demo", cls=Command, short_help="Try it on simulated models, with no key.")
@click.argument("demo", default="audit", metavar="[NAME]", shell_complete=completion.DEMO)
@click.option(
    "--serve", "port", type=click.IntRange(0, 65535), metavar="PORT", help="Only serve the models, on loopback."
)
@takes(*RUN, without=(*SHAPING, "max_cost"))
def demo_command(demo: str, port: int | None, flags: Flags) -> int:
    """Race simulated models, which need no key and no network.

    \b
      audit         six models with the spread of real hosted ones (the default)
      opening       a quick start and a slow end, against the reverse
      reasoning     long thinking against none
      conversation  a phone call with tools: one caches, one does not, and one fumbles
      capacity      how many users a server with 16 slots can take
    """
    from ttft_tui.sim.profile import DEMOS

    choose("demo", demo, DEMOS)
    if port is not None:
        from ttft_tui.cli import serving

        seed = 0 if flags.options.seed is None else flags.options.seed
        return serving.serve(list(DEMOS[demo].models), port, seed)

    from ttft_tui.cli import measuring
    from ttft_tui.config import load

    return measuring.demo(demo, flags, load.load(flags.config))
