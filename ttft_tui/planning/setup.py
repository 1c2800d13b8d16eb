"""A run, checked and ready to start: nothing has been sent and no server started."""

import os
import platform
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ttft_tui.config import endpoints, grammar
from ttft_tui.config.load import Loaded
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.config.shaping import shape
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Options, Settings
from ttft_tui.core.plan import Case, Endpoint, Plan, Stage
from ttft_tui.core.record import RunInfo
from ttft_tui.core.text import estimate_tokens
from ttft_tui.core.units import show_cost
from ttft_tui.core.version import VERSION
from ttft_tui.figures import metrics
from ttft_tui.planning import prompts, settings, staging
from ttft_tui.sim import profile
from ttft_tui.wire.messages import fresh_marker, marked, whole_text
from ttft_tui.wire.protocols import request_body

# The most calibration probes per length, for a target with no tokenizer.
PROBES = 3


@dataclass
class Forecast:
    """The most that one target can cost: every reply runs to the cap."""

    requests: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class Setup:
    """Nothing changes a set-up. What needs another one makes it with `dataclasses.replace`."""

    config: Config
    options: Options
    settings: Settings
    entries: Mapping[str, TargetEntry]
    endpoints: tuple[Endpoint, ...]
    cases: tuple[Case, ...]
    system: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    notices: tuple[str, ...] = ()

    @property
    def secrets(self) -> list[str]:
        return [secret for endpoint in self.endpoints for secret in endpoint.secrets]

    def with_target(self, entry: TargetEntry, endpoint: Endpoint) -> "Setup":
        entries = {**self.entries, endpoint.target.label: entry}
        return replace(self, entries=entries, endpoints=(*self.endpoints, endpoint))

    def without_target(self, label: str) -> "Setup":
        others = tuple(endpoint for endpoint in self.endpoints if endpoint.target.label != label)
        return replace(self, endpoints=others)

    def kind(self, command: str = "") -> str:
        """The end of the recording's default name."""
        return "-".join(filter(None, [command, "simulated" * any(e.target.simulated for e in self.endpoints)]))

    def stages(self) -> list[Stage]:
        return staging.stages(self.settings, self.cases)

    def plan(self) -> Plan:
        environment = {
            "version": VERSION,
            "host": platform.node(),
            "system": f"{platform.system()} {platform.release()} {platform.machine()}",
            "python": platform.python_version(),
            "cores": str(os.cpu_count()),
        }
        targets = [endpoint.target for endpoint in self.endpoints]
        info = RunInfo(
            started_at=time.time_ns(),
            settings=self.settings,
            targets=targets,
            tags=self.tags,
            environment=environment,
        )
        policy = staging.policy(self.settings)
        return Plan(info=info, endpoints=list(self.endpoints), stages=self.stages(), policy=policy)

    def forecast(self, endpoint: Endpoint) -> Forecast:
        target, n = endpoint.target, self.settings.n
        stages = self.stages()
        requests, read = 0, 0.0
        for number, stage in enumerate(stages):
            warm = max(stage.prime, 0 if number else target.warmup)
            for index, case in enumerate(stage.cases):
                count = n + (0 if index else warm)
                texts = [whole_text(marked(p, case.cache, fresh_marker())) for p in case.prompts[: min(n, 500)]]
                requests += count
                read += count * (case.length or sum(map(estimate_tokens, texts)) / len(texts))
        read += 0 if target.tokenizer else PROBES * sum(self.settings.lengths)
        written = requests * self.settings.max_tokens
        cost = metrics.cost(target.price, round(read), written) if target.price else None
        return Forecast(requests, round(read), written, cost)

    def cost_line(self) -> str | None:
        """None when every target is simulated or on this machine."""
        paid = [e for e in self.endpoints if e.target.price or not (e.local or e.target.simulated)]
        costs = [cost for e in paid if (cost := self.forecast(e).cost_usd) is not None]
        unknown = ", ".join(e.target.label for e in paid if not e.target.price)
        parts, cap, daily = [], show_cost(self.settings.max_cost), " a day" if self.settings.is_watch else ""
        if costs:
            parts.append(f"This costs at most {show_cost(sum(costs))}{daily}, and stops at {cap}{daily}.")
        if unknown:
            parts.append(f"No price is known for {unknown}, so --max-cost leaves that out.")
        return " ".join(parts) or None


def resolve(
    label: str,
    entry: TargetEntry,
    config: Config,
    warmup: int | None,
    strict: bool = True,
    priced: bool = True,
) -> Endpoint:
    if entry.provider == "sim":
        profile.parse(entry.model)
    return endpoints.resolve(label, entry, config, warmup, strict, priced)


def prepare(targets: list[str], options: Options, loaded: Loaded, check: bool = False, strict: bool = True) -> Setup:
    config, notices = loaded.config, list(loaded.notices)
    if not targets:
        raise UsageError("Name at least one target, such as openai:gpt-5 or llama-3@http://localhost:8000.")
    settings.check_defaults(loaded)
    entries = grammar.parse_all(targets, config)
    entries = shape(entries, options, config)
    resolved = [resolve(label, entry, config, options.warmup, strict) for label, entry in entries.items()]
    chosen = settings.parse(options, config, resolved, check)
    if chosen.max_cost == 0 and any(endpoint.target.price for endpoint in resolved):
        raise UsageError("--max-cost 0 allows no request to a target with a price. Raise it.")
    system = prompts.system_text(options.system)
    labelled = prompts.gather(options, system, chosen.seed, notices)
    cases = [
        Case(prompts=found, prompt_label=label, cache=cache, length=length)
        for cache in chosen.cache
        for label, found in labelled.items()
        for length in chosen.lengths or [None]  # type: ignore[list-item]
    ]
    everything = [prompt for found in labelled.values() for prompt in found]
    rich = [p for p in everything if p.fields or not all(isinstance(m.get("content"), str) for m in p.messages)]
    for endpoint in resolved:
        if lost := {name for prompt in rich for name in request_body(endpoint, prompt, 1, "bust")[1]}:
            notices.append(
                f"Not sent to {endpoint.target.label}, whose protocol lacks them: {', '.join(sorted(lost))}."
            )
    if chosen.n * len(labelled) * max(1, len(chosen.lengths)) < max(chosen.concurrency, default=1):
        notices.append(f"-n {chosen.n} is too few to fill {max(chosen.concurrency)} streams; raise it.")
    shared_start = system or chosen.lengths or any(p.fields.get("tools") or len(p.messages) > 1 for p in everything)
    if "prefix" in chosen.cache and not shared_start:
        notices.append("--cache prefix has no prefix to cache. Add --system, or --lengths to make one.")
    for flag in ("tokenizer", "corpus"):
        if getattr(options, flag) and not chosen.lengths and flag not in loaded.default_files:
            raise UsageError(f"--{flag} is for generated prompts. Add --lengths, such as --lengths 30,500,10k.")
    return Setup(
        config=config,
        options=options,
        settings=chosen,
        entries=entries,
        endpoints=tuple(resolved),
        cases=tuple(cases),
        system=system,
        tags=settings.parse_tags(options.tag),
        notices=tuple(notices),
    )
