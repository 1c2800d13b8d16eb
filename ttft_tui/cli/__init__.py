"""The `ttft-tui` command."""

import importlib
import sys

import click
from click.shell_completion import CompletionItem

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.commands import MODULES
from ttft_tui.core import examples
from ttft_tui.core.errors import TtftError, UsageError, suggest
from ttft_tui.core.secrets import public_url
from ttft_tui.core.version import VERSION

DEFAULT_COMMAND = "run"
OWN_FLAGS = ("--help", "-h", "--version")


def _load_command(name: str) -> click.Command:
    module = importlib.import_module(f"ttft_tui.cli.commands.{MODULES[name]}")
    command: click.Command = getattr(module, f"{name}_command")
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load_command(cmd_name) if cmd_name in MODULES else None

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """What may follow the default command may come first too."""
        found = super().shell_complete(ctx, incomplete)
        if incomplete.startswith("-"):
            found += _load_command(DEFAULT_COMMAND).shell_complete(ctx, incomplete)
        found += completion.TARGET(ctx, None, incomplete)
        distinct = {item.value: item for item in found}
        return list(distinct.values())

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names_what_to_do = bool(args) and args[0] in (*MODULES, *OWN_FLAGS)
        completing_first_word = ctx.resilient_parsing and not args
        if not (names_what_to_do or completing_first_word):
            args = [DEFAULT_COMMAND, *args]
        return super().parse_args(ctx, args)


HELP = f"""See how long language models keep people waiting.

\b
  ttft-tui                                        your configured models, or else a demo
  ttft-tui {examples.HOSTED + " ollama:qwen3:8b":38} race these
  ttft-tui llama-3@http://localhost:8000          any OpenAI-compatible server
  ttft-tui tap -- python agent.py                 time your own application
  ttft-tui replay last                            feel it again
  ttft-tui export last -o race.html               share it
"""


@click.group(
    cls=_Commands, help=HELP, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(VERSION, prog_name="ttft-tui", message="%(prog)s %(version)s")
def root() -> None:
    """The group that holds the commands."""


def _in_our_words(error: click.UsageError) -> UsageError:
    """Click's complaint as one line, with a mend, and with no key from a URL that it repeats."""
    words = [public_url(word) if "://" in word else word for word in error.format_message().split()]
    message = " ".join(words)
    parameter = error.param if isinstance(error, click.BadParameter) else None
    if parameter and isinstance(parameter.type, click.Choice):
        # The error does not hold the value, but quotes it: "Invalid value for '--view': 'blnk' is not one of".
        _, _, rest = message.partition(": '")
        value, _, _ = rest.partition("'")
        return UsageError(f"{parameter.opts[-1]} cannot be '{value}'. {suggest(value, parameter.type.choices)}")
    suggests_a_flag = isinstance(error, click.NoSuchOption) and error.possibilities
    if suggests_a_flag:
        return UsageError(message)
    command = error.ctx.command_path if error.ctx else "ttft-tui"
    return UsageError(f"{message.rstrip('.')}. See `{command} --help`.")


def _run(arguments: list[str] | None) -> int:
    try:
        code: int | None = root.main(arguments, prog_name="ttft-tui", standalone_mode=False)
    except click.UsageError as error:
        raise _in_our_words(error) from None
    sys.stdout.flush()
    return 0 if code is None else code


def main(arguments: list[str] | None = None) -> None:
    try:
        terminal.prepare()
        code = _run(arguments)
    except TtftError as error:
        terminal.complain(error)
        code = error.exit_code
    except terminal.Interrupted as signalled:
        code = signalled.exit_code
    except OSError as error:
        terminal.discard_output(terminal.STDOUT)  # or Python would fail again, flushing at exit
        terminal.complain(f"{error.filename or 'Cannot write the output'}: {error.strerror or error}.")
        code = 1
    sys.exit(code)
