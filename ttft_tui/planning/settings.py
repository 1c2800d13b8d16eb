"""From options to a run's settings: the rules that need more than one option, the config or the targets."""

import math
import os
import random
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any
from urllib.parse import urlsplit

from msgspec import structs

from ttft_tui.config.load import Loaded
from ttft_tui.config.schema import Config
from ttft_tui.core import limits
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import UsageError, choose, suggest
from ttft_tui.core.fitting import divide_up
from ttft_tui.core.option_kinds import listed, positive_duration, words_in
from ttft_tui.core.options import (
    DEFAULT_BUDGET,
    N_CONVERSATIONS,
    N_FOR_CHECK,
    Options,
    Settings,
    Strings,
    read_settings,
)
from ttft_tui.core.plan import Case, Endpoint
from ttft_tui.core.text import well_formed
from ttft_tui.core.units import parse_duration, plural
from ttft_tui.net.proxy import is_loopback
from ttft_tui.planning.items import Columns

PROMPT_SOURCES = ("prompt", "prompts", "lengths")
CONVERSATION_SOURCES = ("conversations", "turns")
FILES_WITH_COLUMNS = ("prompts", "conversations")
# A seed that we draw is short enough to type again.
DRAWN_SEEDS = 10**6
# One engine takes this much with most of its core to spare. The screen and a local server need cores too.
COMFORTABLE_STREAMS = 256
COMFORTABLE_ARRIVALS = 100
CORES_PER_WORKER = 2


def _set_values(options: Options) -> dict[str, Any]:
    return {name: value for name, value in structs.asdict(options).items() if value is not None}


def _overruled(own: Collection[str]) -> set[str]:
    """The options that may not be inherited beside these. `turns` and `conversations` go well together."""
    if any(name in own for name in PROMPT_SOURCES):
        return {*PROMPT_SOURCES, *CONVERSATION_SOURCES, "history"}
    if any(name in own for name in CONVERSATION_SOURCES):
        return set(PROMPT_SOURCES)
    return set()


def _fill_in(options: Options, fallback: Options) -> Options:
    own = _set_values(options)
    inherited = _set_values(fallback)
    overruled = _overruled(own)
    loses_its_file = any(name in inherited and (name in overruled or name in own) for name in FILES_WITH_COLUMNS)
    if loses_its_file:
        overruled.add("column")
    inherited = {name: value for name, value in inherited.items() if name not in overruled}
    filled = Options(**(inherited | own))
    return structs.replace(filled, tag=listed(fallback.tag) + listed(options.tag))


def with_defaults(options: Options, *fallbacks: Options | None) -> Options:
    """Each option from the first that sets it. Prompts come from one place only, and tags add up."""
    for fallback in fallbacks:
        if fallback is not None:
            options = _fill_in(options, fallback)
    return options


def parse_budget(text: str, config: Config) -> Budget:
    if entry := config.budgets.get(text):
        limit_ns = parse_duration(entry.within, f"budgets.{text}") if entry.within else None
        return Budget(name=text, metric=entry.metric, limit_ns=limit_ns, keep_pace=entry.keep_pace)
    starts_like_a_number = re.match(r"[\d.-]", text)
    if not starts_like_a_number:
        raise UsageError(f"Unknown budget '{text}'. {suggest(text, config.budgets)} A duration works too.")
    return Budget(name=text, metric="ttft", limit_ns=positive_duration(text, "--budget"))


def parse_tags(values: Strings | None) -> dict[str, str]:
    tags = {}
    for value in listed(values):
        name, equals, text = well_formed(value).partition("=")
        if not equals or not re.fullmatch(r"\w[\w.-]*", name):
            raise UsageError(f"--tag '{value}' is not NAME=VALUE. Write it like region=eu.")
        tags[name] = text
    return tags


def _check_lengths(lengths: list[int], options: Options) -> None:
    if not lengths:
        return
    if max(lengths) > limits.PROMPT_TOKENS:
        raise UsageError(f"--lengths: {max(lengths):,} is over the limit of 2 million tokens. Lower it.")
    if options.prompt or options.prompts:
        raise UsageError("--lengths makes its own prompts. Leave out -p and --prompts, or use --corpus.")


def is_from_config(name: str, options: Options, config: Config) -> bool:
    """A config file may set an option for the runs that have a use for it, so only a flag must have one."""
    return config.defaults is not None and getattr(options, name) == getattr(config.defaults, name)


def _check_columns(options: Options, config: Config) -> None:
    Columns.parse(listed(options.column))
    has_file = options.prompts or options.conversations
    if options.column and not has_file and not is_from_config("column", options, config):
        raise UsageError("--column names a column of a prompt file. Add --prompts FILE.")


def _has_conversations(options: Options) -> bool:
    return bool(options.turns or options.conversations)


def _check_conversations(options: Options, config: Config) -> None:
    if not _has_conversations(options):
        if options.history and not is_from_config("history", options, config):
            raise UsageError("--history is for conversations. Add --turns N or --conversations FILE.")
        return
    flag = "--conversations" if options.conversations else "--turns"
    if options.prompts and not options.conversations:
        raise UsageError("--prompts sends each item as one request. To hold its turns, write --conversations instead.")
    if options.prompt or options.prompts or options.lengths:
        raise UsageError(
            f"{flag} holds conversations, in place of single prompts. Leave out -p, --prompts and --lengths."
        )


def _check_baseline(baseline: str, endpoints: list[Endpoint]) -> None:
    choose("--baseline target", baseline, [endpoint.target.label for endpoint in endpoints])
    if len(endpoints) < 2:
        raise UsageError("--baseline needs a second target to set against it.")


def _usual_workers(streams: int, arrivals_per_s: float) -> int:
    """As many as the load needs, and more for a heavy one where the machine has cores to spare."""
    needed = divide_up(streams, limits.STREAMS)
    comfortable = max(divide_up(streams, COMFORTABLE_STREAMS), math.ceil(arrivals_per_s / COMFORTABLE_ARRIVALS))
    spare = (os.cpu_count() or 1) // CORES_PER_WORKER
    return min(limits.WORKERS, max(needed, min(comfortable, spare)))


def workers_for(options: Options, streams: int, arrivals_per_s: float, flag: str) -> int:
    """On a cluster, their number is not known yet."""
    if options.cluster:
        return 1
    workers = options.workers or _usual_workers(streams, arrivals_per_s)
    if streams > workers * limits.STREAMS:
        mend = f"Lower {flag}." if workers == limits.WORKERS else f"Raise --workers, or lower {flag}."
        room = f"{limits.STREAMS:,} for each of {plural(workers, 'worker')}"
        raise UsageError(f"{streams:,} streams in flight is over the limit of {room}. {mend}")
    return workers


def _hardware(endpoint: Endpoint) -> str:
    """Local models share this machine whoever serves them, and elsewhere they are taken to share by provider."""
    return "" if is_loopback(urlsplit(endpoint.url).hostname or "") else endpoint.target.provider


def _is_serial(options: Options, endpoints: list[Endpoint]) -> bool:
    if options.baseline:
        return True
    if options.serial is not None:
        return options.serial
    models_by_hardware = Counter(_hardware(endpoint) for endpoint in endpoints if endpoint.local)
    return any(models > 1 for models in models_by_hardware.values())


def _concurrency(options: Options, settings: Settings) -> list[int]:
    """Arrivals at a rate have no cap on their streams, unless one is given."""
    if settings.rate and not words_in(options.concurrency):
        return []
    return settings.concurrency


def _requests(options: Options, settings: Settings, check: bool) -> int:
    """Unless -n is given, there are enough to pass a check and to fill every stream."""
    if options.n is not None:
        return options.n
    usual = N_FOR_CHECK if check else settings.n
    if _has_conversations(options):
        usual = N_CONVERSATIONS  # what a check needs depends on their turns, which are not known yet
    return max([usual, *settings.concurrency])


def parse(options: Options, config: Config, endpoints: list[Endpoint], check: bool = False) -> Settings:
    settings = read_settings(options)
    _check_lengths(settings.lengths, options)
    _check_columns(options, config)
    _check_conversations(options, config)
    if options.baseline:
        _check_baseline(options.baseline, endpoints)
    serial = _is_serial(options, endpoints)
    at_once = 1 if serial else max(1, len(endpoints))
    streams = at_once * max(settings.concurrency, default=1)
    arrivals_per_s = at_once * max(settings.all_rates, default=0)
    workers = workers_for(options, streams, arrivals_per_s, flag="--concurrency")
    return structs.replace(
        settings,
        n=_requests(options, settings, check),
        concurrency=_concurrency(options, settings),
        serial=serial,
        workers=workers,
        seed=random.SystemRandom().randrange(DRAWN_SEEDS) if options.seed is None else options.seed,
        budget=parse_budget(options.budget or DEFAULT_BUDGET, config),
        keep_text=not options.no_text,
        history=settings.history if _has_conversations(options) else None,
    )


def enough_to_check(settings: Settings, cases: Sequence[Case]) -> Settings:
    """With so many conversations that each case has the turns to pass a check."""
    n = settings.n
    while any(case.rounds(range(n)) < N_FOR_CHECK for case in cases):
        n += 1
    return structs.replace(settings, n=n)


def check_option(name: str, value: Any, config: Config) -> None:
    """Refuses a value that is bad whatever the targets and the other options are."""
    if name == "baseline":  # it names a target, and there are none here
        return
    alone = Options(**{name: value})
    parse(alone, config, endpoints=[])
    parse_tags(alone.tag)


def check_defaults(loaded: Loaded) -> None:
    """Tries each default alone, so that a bad one is blamed on its file and not on a flag."""
    for name, path in loaded.default_files.items():
        try:
            check_option(name, getattr(loaded.config.defaults, name), loaded.config)
        except UsageError as error:
            raise UsageError(f"{path}: defaults.{name}: {error}") from None
