"""What the measuring commands share: from flags to a run, in the app or without, to an exit code."""

from collections.abc import Sequence
from typing import Any

from ttft_tui.cli import terminal
from ttft_tui.cli.check_flags import Checks
from ttft_tui.config import themes
from ttft_tui.config.load import Loaded
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Options
from ttft_tui.planning.settings import with_defaults
from ttft_tui.planning.setup import Setup, prepare, resolve
from ttft_tui.recording import placing
from ttft_tui.session.live import LiveRun
from ttft_tui.sim.profile import DEMOS

Given = dict[str, Any]


def options_of(given: Given) -> Options:
    values: Given = {name: list(value) or None if isinstance(value, tuple) else value for name, value in given.items()}
    return Options(**{name: values.get(name) for name in Options.__struct_fields__})


def wants_app(given: Given) -> bool:
    return not given["no_ui"] and terminal.interactive()


def check_theme(given: Given) -> None:
    if given["theme"]:
        themes.load(given["theme"])


def set_up(
    targets: list[str], given: Given, loaded: Loaded, *fallbacks: Options | None, secrets: Sequence[str] = ()
) -> Setup:
    options = with_defaults(options_of(given), *fallbacks)
    setup = prepare(targets, options, loaded, check=bool(given.get("check")), strict=not given["dry_run"])
    terminal.hide_from_process_list([*secrets, *setup.secrets])
    return setup


def measure(targets: list[str], given: Given, loaded: Loaded, preset: Options | None = None, kind: str = "") -> int:
    return _go(set_up(targets, given, loaded, preset, loaded.config.defaults), given, kind)


def demo(name: str, given: Given, loaded: Loaded) -> int:
    """The user's defaults are for real models, so they do not apply."""
    chosen = DEMOS[name]
    preset = Options(n=None if given.get("check") else chosen.n, budget=chosen.budget)
    return _go(set_up([f"sim:{model}" for model in chosen.models], given, loaded, preset), given, "demo")


def configured(given: Given, loaded: Loaded) -> int:
    """Nothing goes to the configured targets until the user says so: with a key, or with --no-ui."""
    config, targets = loaded.config, list(loaded.config.targets)
    if given["no_ui"] or given["dry_run"]:
        return measure(targets, given, loaded)
    if not terminal.interactive():
        raise UsageError(f"Without a terminal nothing is sent unasked. Add --no-ui to race {', '.join(targets)}.")
    for label in list(targets):
        try:
            resolve(label, config.targets[label], config, None, priced=False)
        except UsageError as error:  # one missing key should not lock the user out of the app
            loaded.notices.append(str(error))
            targets.remove(label)
    if not targets:
        return demo("audit", given, loaded)
    return _go(set_up(targets, given, loaded, config.defaults), given, held=True)


def _go(setup: Setup, given: Given, kind: str = "", held: bool = False) -> int:
    from ttft_tui.cli import ending

    checks = Checks.of(given, setup.settings)
    check_theme(given)
    if given["dry_run"]:
        from ttft_tui.cli.dry_run import print_plan

        print_plan(setup)
        return 0
    path = placing.destination(given["out"], given["name"], bool(given["force"]), setup.kind(kind))
    live = LiveRun(setup, path, interactive=wants_app(given))
    if wants_app(given):
        if not held:
            live.warm()  # it loads on another core while Textual loads on this one
        from ttft_tui.cli.launch import open_app

        runs, code = open_app(setup.config, given, [], live=live, held=held, demo=kind == "demo")
    else:
        from ttft_tui.cli.progress import follow

        runs, code = [live], follow(live)
    return ending.conclude(runs, code, checks)
