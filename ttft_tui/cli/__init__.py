"""The `ttft-tui` command. A command's module loads heavy libraries only when it runs."""

import importlib
import os
import sys

import click
from click.shell_completion import CompletionItem

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.commands import MODULES
from ttft_tui.core.errors import TtftError, UsageError, suggest
from ttft_tui.core.secrets import public_url
from ttft_tui.core.version import VERSION


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"ttft_tui.cli.commands.{MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """What may follow `run` may come first too, as that is the default command."""
        run = self.get_command(ctx, "run")
        assert run
        options = run.shell_complete(ctx, incomplete) if incomplete.startswith("-") else []
        found = [*super().shell_complete(ctx, incomplete), *options, *completion.TARGET(ctx, None, incomplete)]
        return list({item.value: item for item in found}.values())

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and args[0] in (*MODULES, "--help", "-h", "--version")
        return super().parse_args(ctx, args if named or (ctx.resilient_parsing and not args) else ["run", *args])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(VERSION, prog_name="ttft-tui", message="%(prog)s %(version)s")
def root() -> None:
    """See how long language models keep people waiting.

    \b
      ttft-tui                                     your configured models, or else a demo
      ttft-tui openai:gpt-5 ollama:qwen3:8b        race these
      ttft-tui llama-3@http://localhost:8000       any OpenAI-compatible server
      ttft-tui replay last                         feel it again
    """


def _usage(error: click.UsageError) -> UsageError:
    message = " ".join(public_url(word) if "://" in word else word for word in error.format_message().split())
    if isinstance(error, click.BadParameter) and error.param and isinstance(error.param.type, click.Choice):
        word = message.partition(": '")[2].partition("'")[0]
        flag = error.param.opts[-1]
        return UsageError(f"{flag} cannot be '{word}'. {suggest(word, error.param.type.choices)}")
    command = error.ctx.command_path if error.ctx else "ttft-tui"
    return UsageError(message if "Did you mean" in message else f"{message.rstrip('.')}. See `{command} --help`.")


def main(arguments: list[str] | None = None) -> None:
    terminal.prepare()
    try:
        try:
            code = root.main(arguments, prog_name="ttft-tui", standalone_mode=False)
            sys.stdout.flush()
        except click.UsageError as error:
            raise _usage(error) from None
    except TtftError as error:
        terminal.complain(error)
        code = error.exit_code
    except terminal.Interrupted as signalled:
        code = signalled.exit_code
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would fail again, flushing at exit
        terminal.complain(f"{error.filename or 'Cannot write the output'}: {error.strerror or error}.")
        code = 1
    sys.exit(code or 0)
