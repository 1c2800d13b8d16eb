"""What the measuring commands share: from flags to a run, in the app or without, to an exit code."""

from collections.abc import Sequence

from ttft_tui.cli import ending, progress, terminal
from ttft_tui.cli.check_flags import Checks
from ttft_tui.cli.dry_run import print_plan
from ttft_tui.cli.flags import Flags
from ttft_tui.config import themes
from ttft_tui.config.load import Loaded
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Options
from ttft_tui.planning import capacity
from ttft_tui.planning.settings import with_defaults
from ttft_tui.planning.setup import Setup, prepare, resolve
from ttft_tui.recording import placing
from ttft_tui.session.live import LiveRun
from ttft_tui.sim.profile import DEMOS


def wants_app(flags: Flags) -> bool:
    return not flags.no_ui and terminal.interactive()


def check_theme(flags: Flags) -> None:
    if flags.theme:
        themes.load(flags.theme)


def set_up(
    targets: list[str], flags: Flags, loaded: Loaded, *fallbacks: Options | None, secrets: Sequence[str] = ()
) -> Setup:
    options = with_defaults(flags.options, *fallbacks)
    setup = prepare(targets, options, loaded, check=flags.check, strict=not flags.dry_run)
    terminal.hide_from_process_list([*secrets, *setup.secrets])
    return setup


def measure(targets: list[str], flags: Flags, loaded: Loaded, preset: Options | None = None, kind: str = "") -> int:
    setup = set_up(targets, flags, loaded, preset, loaded.config.defaults)
    return race(setup, flags, kind)


def demo(name: str, flags: Flags, loaded: Loaded) -> int:
    """The user's defaults are for real models, so they do not apply."""
    chosen = DEMOS[name]
    preset = Options(n=None if flags.check else chosen.n, budget=chosen.budget, conversations=chosen.conversations)
    setup = set_up([f"sim:{model}" for model in chosen.models], flags, loaded, preset)
    if chosen.searches:
        setup = capacity.as_search(setup, capacity.USUAL_UP_TO)
    return race(setup, flags, kind="demo")


def search(targets: list[str], up_to: int | None, recording: str | None, flags: Flags, loaded: Loaded) -> int:
    """In the app it waits for the user's word, as it may bring a server to its knees."""
    setup = capacity.prepare(targets, flags.options, loaded, up_to, recording, strict=not flags.dry_run)
    terminal.hide_from_process_list(setup.secrets)
    loads_a_real_server = not all(target.simulated for target in setup.targets)
    return race(setup, flags, kind="capacity", held=loads_a_real_server)


def configured(flags: Flags, loaded: Loaded) -> int:
    """Nothing goes to the configured targets until the user says so: with a key, or with --no-ui."""
    config = loaded.config
    if flags.no_ui or flags.dry_run:
        return measure(list(config.targets), flags, loaded)
    if not terminal.interactive():
        labels = ", ".join(config.targets)
        raise UsageError(f"Without a terminal nothing is sent unasked. Add --no-ui to race {labels}.")
    usable = []
    for label, entry in config.targets.items():
        try:
            resolve(label, entry, config, warmup=None, priced=False)
        except UsageError as error:  # one missing key should not lock the user out of the app
            loaded.notices.append(str(error))
        else:
            usable.append(label)
    if not usable:
        return demo("audit", flags, loaded)
    setup = set_up(usable, flags, loaded, config.defaults)
    return race(setup, flags, held=True)


def race(setup: Setup, flags: Flags, kind: str = "", held: bool = False) -> int:
    """A race that is `held` opens in the app, and sends nothing until the user starts it."""
    checks = Checks.of(flags, setup.settings)
    check_theme(flags)
    if flags.dry_run:
        print_plan(setup)
        return 0
    path = placing.destination(flags.out, flags.name, flags.force, setup.kind(kind))
    in_app = wants_app(flags)
    live = LiveRun(setup, path, interactive=in_app)
    if not in_app:
        interrupted = progress.follow(live)
        return ending.conclude([live], interrupted, checks)

    if not held:
        live.warm()  # the engine loads on another core while Textual loads on this one
    from ttft_tui.cli.launch import open_app

    runs, interrupted = open_app(setup.config, flags, notices=[], live=live, held=held, demo=kind == "demo")
    return ending.conclude(runs, interrupted, checks)
