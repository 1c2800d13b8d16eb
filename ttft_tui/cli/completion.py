"""What the shell offers for a value. A broken config or library offers nothing, and says nothing.

Every command imports this file, so the config and the library load only when the shell asks.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from ttft_tui.core.errors import TtftError

if TYPE_CHECKING:
    from ttft_tui.config.schema import Config

Completer = Callable[[click.Context, click.Parameter | None, str], list[CompletionItem]]


def _offering(find: Callable[[click.Context], Iterable[str]], or_files: bool = False) -> Completer:
    def complete(context: click.Context, _: click.Parameter | None, start: str) -> list[CompletionItem]:
        try:
            words = [word for word in find(context) if word.startswith(start) and word.isprintable()]
        except TtftError:
            words = []
        if or_files and not words:
            return [CompletionItem(start, type="file")]
        return [CompletionItem(word) for word in words]

    return complete


def one_of(words: Iterable[str]) -> Completer:
    return _offering(lambda _: words)


def _recordings(_: click.Context) -> list[str]:
    from ttft_tui.recording import names

    known = names.own() | names.shipped()
    return [names.LAST, *known]


def _config(context: click.Context) -> "Config":
    from ttft_tui.config import load

    return load.load(context.params.get("config")).config


def _themes(_: click.Context) -> list[str]:
    from ttft_tui.config import themes

    return list(themes.available())


def _demos(_: click.Context) -> list[str]:
    from ttft_tui.sim.profile import DEMOS

    return list(DEMOS)


RECORDING = _offering(_recordings, or_files=True)
FILE = _offering(lambda _: (), or_files=True)
TARGET = _offering(lambda context: _config(context).targets)
PROVIDER = _offering(lambda context: _config(context).providers)
BUDGET = _offering(lambda context: _config(context).budgets)
THEME = _offering(_themes)
DEMO = _offering(_demos)
