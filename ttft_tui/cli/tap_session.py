"""From `tap`'s arguments to an exit code: around a command, in the app, or as lines in a log."""

import time

from ttft_tui.cli import child, ending, measuring, terminal
from ttft_tui.cli.check_flags import Checks
from ttft_tui.cli.flags import Flags
from ttft_tui.config import load
from ttft_tui.config.schema import Config
from ttft_tui.core import events
from ttft_tui.core.errors import FileError, UsageError
from ttft_tui.core.options import DEFAULT_BUDGET, Options, Settings
from ttft_tui.core.record import Record
from ttft_tui.core.units import plural, show_duration
from ttft_tui.figures.calls import total_or_end_ns
from ttft_tui.planning.settings import parse_budget, parse_tags, with_defaults
from ttft_tui.recording import placing
from ttft_tui.session.tapping import POLL_S, TapRun
from ttft_tui.tap.upstreams import wire_up

USUAL_PORT = 8400
ANY_PORT = 0
UNTIMED_KINDS_NAMED = 3


def tap(upstreams: list[str], program: list[str] | None, port: int | None, flags: Flags) -> int:
    ends_at_the_dashes = program == []
    if ends_at_the_dashes or not (upstreams or program):
        raise UsageError("Say what to tap: ttft-tui tap -- python agent.py, or ttft-tui tap http://localhost:8000.")
    if port is None:
        port = ANY_PORT if program else USUAL_PORT
    loaded = load.load(flags.config)
    measuring.check_theme(flags)
    wiring = wire_up(upstreams, loaded.config, port, for_command=program is not None)
    options = with_defaults(flags.options, loaded.config.defaults)
    settings = _settings(options, loaded.config)
    tags = parse_tags(options.tag)

    in_app = program is None and measuring.wants_app(flags)
    path = placing.destination(flags.out, flags.name, flags.force, "tap")
    run = TapRun(wiring, settings, tags, path, interactive=in_app)
    terminal.hide_from_process_list(run.secrets)
    notices = [*loaded.notices, *wiring.notices]
    try:
        run.listen()
        if in_app:
            code = _in_app(run, loaded.config, flags, notices)
        else:
            for notice in notices:
                terminal.say(notice)
            code = _around(program, run) if program else _in_log(run)
    except BaseException:
        run.seal()
        raise

    with terminal.catching_signals():
        is_sound = _conclude(run, around_a_command=program is not None, code=code)
    if program or code:  # a command's own exit code stands, whatever became of the recording
        return code
    return 0 if is_sound else 1


def _settings(options: Options, config: Config) -> Settings:
    budget = parse_budget(options.budget or DEFAULT_BUDGET, config)
    return Settings(budget=budget, keep_text=not options.no_text, history="recorded", tapped=True)


def _around(program: list[str], run: TapRun) -> int:
    """Nothing is printed while the command has the terminal."""

    def wait_a_little() -> None:
        if run.over:
            time.sleep(POLL_S)
        else:
            run.drain(POLL_S)

    return child.run(program, run.wiring.environment(run.ports), wait_a_little)


def _in_app(run: TapRun, config: Config, flags: Flags, notices: list[str]) -> int:
    from ttft_tui.cli.launch import open_app

    races, interrupted = open_app(config, flags, notices, tap=run)
    return ending.conclude(races, interrupted, Checks())


def _in_log(run: TapRun) -> int:
    with terminal.catching_signals() as signalled:
        for ours, theirs in run.addresses:
            terminal.say(f"Use {ours} as the base URL, in place of {theirs}")
        terminal.say("Press Ctrl-C to end the tap and see where the time went.")
        while not (run.over or signalled):
            for event in run.drain(POLL_S):
                if isinstance(event, events.Ended):
                    terminal.say(_about_call(event.record))
                elif isinstance(event, events.Halted):
                    terminal.say(event.message)
    return signalled[0] if signalled else 0


def _about_call(record: Record) -> str:
    call = f"Call {record.request:,} to {record.target}"
    if record.status != "ok":
        return f"{call}: {record.error or record.status}"
    total = show_duration(total_or_end_ns(record))
    return f"{call}: first token {show_duration(record.first_token_ns)}, total {total}."


def _conclude(run: TapRun, around_a_command: bool, code: int) -> bool:
    """Prints the summary, and says whether all was recorded. A command's stdout holds only its own output."""
    try:
        parts = run.seal()
    except FileError as error:
        terminal.complain(error)
        return False
    halted = run.board.halted
    if halted:
        terminal.complain(halted.message)
    only_the_command_failed = around_a_command and code != 0 and not (halted or run.untimed)
    if parts:
        # These load polars, which the start of a tap does not wait for.
        from ttft_tui.analysis.dataset import Dataset
        from ttft_tui.cli import printing

        printing.print_after_tap(Dataset(parts), run.path, to_stderr=around_a_command)
    elif only_the_command_failed:
        terminal.complain(f"No call came through before the command ended with code {code}.")
    elif not halted:
        terminal.complain(_why_no_call(run, around_a_command))
    return halted is None


def _why_no_call(run: TapRun, around_a_command: bool) -> str:
    if run.untimed:
        kinds = ", ".join(what for what, _ in run.untimed.most_common(UNTIMED_KINDS_NAMED))
        return (
            f"No call could be timed, though {plural(run.untimed.total(), 'request')} passed through ({kinds}). "
            "The tap times OpenAI's Chat and Responses, Anthropic's Messages, Gemini, and Ollama's chat."
        )
    if not around_a_command:
        ours, _ = run.addresses[0]
        return f"No call came through. While the tap runs, give your application {ours} as its base URL."
    return (
        f"No call came through. The command was given {', '.join(run.wiring.variables)}, "
        "but may have an address in its code or settings, or run in a container. "
        f"Tap that address with `ttft-tui tap URL`, and put http://127.0.0.1:{USUAL_PORT} in its place."
    )
