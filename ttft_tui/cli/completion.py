"""What the shell offers for a value. A broken config or library offers nothing, and says nothing."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem

from ttft_tui.core.errors import TtftError

Completer = Callable[[click.Context, click.Parameter | None, str], list[CompletionItem]]


def offering(find: Callable[[], Iterable[str]], or_files: bool = False) -> Completer:
    def complete(_: click.Context, __: click.Parameter | None, start: str) -> list[CompletionItem]:
        try:
            words = [word for word in find() if word.startswith(start) and word.isprintable()]
        except TtftError:
            words = []
        return [CompletionItem(word) for word in words] or [CompletionItem(start, "file")] * or_files

    return complete


def _recordings() -> list[str]:
    from ttft_tui.recording import names

    return [names.LAST, *names.own() | names.shipped()]


def _configured(section: str) -> list[str]:
    from ttft_tui.config import load

    return list(getattr(load.load().config, section))


def _themes() -> list[str]:
    from ttft_tui.config import themes

    return list(themes.available())


def _demos() -> list[str]:
    from ttft_tui.sim.profile import DEMOS

    return list(DEMOS)


RECORDING = offering(_recordings, or_files=True)
FILE = offering(list, or_files=True)
TARGET = offering(lambda: _configured("targets"))
PROVIDER = offering(lambda: _configured("providers"))
BUDGET = offering(lambda: _configured("budgets"))
THEME = offering(_themes)
DEMO = offering(_demos)
