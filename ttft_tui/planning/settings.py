"""Options as users write them, checked and turned into a run's settings."""

import math
import random
import re
from collections import Counter
from typing import Any, cast, get_args
from urllib.parse import urlsplit

from msgspec import structs

from ttft_tui.config.load import Loaded
from ttft_tui.config.schema import Config, listed
from ttft_tui.core import limits
from ttft_tui.core.budget import Budget
from ttft_tui.core.choices import Cache, Connection
from ttft_tui.core.errors import UsageError, choose, suggest
from ttft_tui.core.options import Options, Settings
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.text import well_formed
from ttft_tui.core.units import parse_duration
from ttft_tui.net.proxy import is_loopback

PROMPT_SOURCES = ("prompt", "prompts", "lengths")
# The fewest clean requests that can pass are 59.
N_FOR_CHECK = 60


def with_defaults(options: Options, *fallbacks: Options | None) -> Options:
    """Each option from the first that sets it. Prompts come from one place only, and tags add up."""
    given = {name: value for name, value in structs.asdict(options).items() if value is not None}
    for fallback in filter(None, fallbacks):
        values = {name: value for name, value in structs.asdict(fallback).items() if value is not None}
        if given.keys() & set(PROMPT_SOURCES):
            values = {name: value for name, value in values.items() if name not in PROMPT_SOURCES}
        given = values | given | {"tag": listed(values.get("tag")) + listed(given.get("tag"))}
    return Options(**given)


def parse_budget(text: str, config: Config) -> Budget:
    if entry := config.budgets.get(text):
        limit = parse_duration(entry.within, f"budgets.{text}") if entry.within else None
        return Budget(text, entry.metric, limit, entry.keep_pace)
    if not re.match(r"[\d.-]", text):
        raise UsageError(f"Unknown budget '{text}'. {suggest(text, config.budgets)} A duration works too.")
    return Budget(text, "ttft", _positive(parse_duration(text, "--budget"), "--budget"))


def parse_tags(values: Any) -> dict[str, str]:
    tags = {}
    for value in listed(values):
        name, equals, text = well_formed(value).partition("=")
        if not equals or not re.fullmatch(r"\w[\w.-]*", name):
            raise UsageError(f"--tag '{value}' is not NAME=VALUE. Write it like region=eu.")
        tags[name] = text
    return tags


def _words(value: Any) -> list[str]:
    words = [word.strip().lower() for item in listed(value) for word in str(item).split(",")]
    return list(dict.fromkeys(filter(None, words)))


def _counts(value: Any, flag: str, example: str) -> list[int]:
    counts = []
    for word in _words(value):
        found = re.fullmatch(r"(\d{1,12})|(\d{1,9}(?:\.\d{1,3})?)([km])", word)
        count = found and (int(found[1]) if found[1] else round(float(found[2]) * 1000 ** " km".index(found[3])))
        if not count:
            raise UsageError(f"{flag}: '{word}' is not a whole number above 0. Write it like {example}.")
        counts.append(count)
    return list(dict.fromkeys(counts))


def _positive(ns: int, flag: str) -> int:
    if not ns:
        raise UsageError(f"{flag} must be longer than 0. Write it like 2s.")
    return ns


def _check_ranges(options: Options) -> None:
    for flag, value, low, high in (
        ("-n", options.n, 1, 10**9),
        ("--max-tokens", options.max_tokens, 1, 10**9),
        ("--warmup", options.warmup, 0, 10**6),
        ("--rate", options.rate, 0.0001, 10**5),
        ("--max-cost", options.max_cost, 0, 10**9),
        ("--seed", options.seed, 0, 2**63 - 1),
    ):
        if value is not None and not (math.isfinite(min(value, 1e300)) and low <= value <= high):
            raise UsageError(f"{flag} cannot be {value}. Give a number from {low} to {high:,}.")


def _hardware(endpoint: Endpoint) -> str:
    """Local models share this machine whoever serves them, and elsewhere they are taken to share by provider."""
    return "" if is_loopback(urlsplit(endpoint.url).hostname or "") else endpoint.target.provider


def parse(options: Options, config: Config, endpoints: list[Endpoint], check: bool = False) -> Settings:
    _check_ranges(options)
    defaults = Settings()
    concurrency = _counts(options.concurrency, "--concurrency", "1,4,16") or ([] if options.rate else [1])
    lengths = _counts(options.lengths, "--lengths", "30,500,10k")
    if max(lengths, default=0) > limits.PROMPT_TOKENS:
        raise UsageError(f"--lengths: {max(lengths):,} is over the limit of 2 million tokens. Lower it.")
    if lengths and (options.prompt or options.prompts):
        raise UsageError("--lengths makes its own prompts. Leave out -p and --prompts, or use --corpus.")
    labels = [endpoint.target.label for endpoint in endpoints]
    if options.baseline:
        choose("--baseline target", options.baseline, labels)
        if len(labels) < 2:
            raise UsageError("--baseline needs a second target to set against it.")
    sharing = Counter(_hardware(endpoint) for endpoint in endpoints if endpoint.local)
    serial = max(sharing.values(), default=0) > 1 if options.serial is None else options.serial
    serial = serial or bool(options.baseline)
    streams = max(concurrency, default=1) * (1 if serial else len(endpoints))
    if streams > limits.STREAMS:
        raise UsageError(f"{streams:,} streams in flight is over the limit of 1,024. Lower --concurrency.")
    timeout = parse_duration(options.timeout, "--timeout") if options.timeout else defaults.timeout_ns
    connection = choose("--connection", (options.connection or "reuse").lower(), get_args(Connection))
    return Settings(
        n=options.n or max([N_FOR_CHECK if check else defaults.n, *concurrency]),
        max_tokens=options.max_tokens or defaults.max_tokens,
        timeout_ns=_positive(timeout, "--timeout"),
        concurrency=concurrency,
        rate=options.rate,
        cache=[cast(Cache, choose("--cache mode", m, get_args(Cache))) for m in _words(options.cache) or ["bust"]],
        lengths=lengths,
        connection=cast(Connection, connection),
        serial=serial,
        pause_ns=parse_duration(options.pause or "0", "--pause"),
        seed=random.SystemRandom().randrange(10**6) if options.seed is None else options.seed,
        budget=parse_budget(options.budget or "chat", config),
        baseline=options.baseline,
        max_cost=defaults.max_cost if options.max_cost is None else options.max_cost,
        keep_text=not options.no_text,
    )


def check_defaults(loaded: Loaded) -> None:
    """Tries each default alone, so that a bad one is blamed on its file and not on a flag."""
    for name, path in loaded.default_files.items():
        try:
            alone = Options(**{name: getattr(loaded.config.defaults, name)} if name != "baseline" else {})
            parse(alone, loaded.config, [])
            parse_tags(alone.tag)
        except UsageError as error:
            raise UsageError(f"{path}: defaults.{name}: {error}") from None
