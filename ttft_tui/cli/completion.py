"""What the shell offers for a value. A broken config or library offers nothing, and says nothing."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem

from ttft_tui.core.errors import TtftError

Completer = Callable[[click.Context, click.Parameter | None, str], list[CompletionItem]]


def offering(find: Callable[[click.Context], Iterable[str]], or_files: bool = False) -> Completer:
    def complete(context: click.Context, _: click.Parameter | None, start: str) -> list[CompletionItem]:
        try:
            words = [word for word in find(context) if word.startswith(start) and word.isprintable()]
        except TtftError:
            words = []
        return [CompletionItem(word) for word in words] or [CompletionItem(start, "file")] * or_files

    return complete


def _recordings(_: click.Context) -> list[str]:
    from ttft_tui.recording import names

    return [names.LAST, *names.own() | names.shipped()]


def _configured(context: click.Context, section: str) -> list[str]:
    from ttft_tui.config import load

    return list(getattr(load.load(context.params.get("config")).config, section))


def _themes(_: click.Context) -> list[str]:
    from ttft_tui.config import themes

    return list(themes.available())


def _demos(_: click.Context) -> list[str]:
    from ttft_tui.sim.profile import DEMOS

    return list(DEMOS)


RECORDING = offering(_recordings, or_files=True)
FILE = offering(lambda _: (), or_files=True)
TARGET = offering(lambda context: _configured(context, "targets"))
PROVIDER = offering(lambda context: _configured(context, "providers"))
BUDGET = offering(lambda context: _configured(context, "budgets"))
THEME = offering(_themes)
DEMO = offering(_demos)
