"""A run, checked and ready to start: nothing has been sent and no server started."""

import os
import platform
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from ttft_tui.config import endpoints, grammar
from ttft_tui.config.load import Loaded
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.config.shaping import shape
from ttft_tui.core import examples
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Options, Settings
from ttft_tui.core.plan import Case, Endpoint, Plan, Stage
from ttft_tui.core.record import RunInfo, Target
from ttft_tui.core.secrets import in_url, spellings
from ttft_tui.core.version import VERSION
from ttft_tui.fleet.fleet_plan import FleetPlan
from ttft_tui.planning import conversations, forecast, prompts, review, settings, spreading, staging
from ttft_tui.planning.forecast import Forecast
from ttft_tui.recording.default_names import what_was_run
from ttft_tui.sim import profile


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
    originals: tuple[Target, ...] = ()
    # What a rerun takes its requests from: a recording, and perhaps only one of its targets.
    recording: str | None = None
    only: str | None = None

    @property
    def targets(self) -> list[Target]:
        return [endpoint.target for endpoint in self.endpoints]

    @property
    def is_rerun(self) -> bool:
        return any(case.recorded for case in self.cases)

    @property
    def simulated(self) -> bool:
        """Whether any target is."""
        return any(target.simulated for target in self.targets)

    @property
    def secrets(self) -> list[str]:
        return [secret for endpoint in self.endpoints for secret in endpoint.secrets] + self._in_pages

    @property
    def _in_pages(self) -> list[str]:
        pages = spreading.metrics_pages(self.options, self.settings, self.endpoints)
        return spellings(secret for page in pages for secret in in_url(page.url))

    def with_target(self, entry: TargetEntry, endpoint: Endpoint) -> "Setup":
        entries = {**self.entries, endpoint.target.label: entry}
        return replace(self, entries=entries, endpoints=(*self.endpoints, endpoint))

    def without_target(self, label: str) -> "Setup":
        others = tuple(endpoint for endpoint in self.endpoints if endpoint.target.label != label)
        originals = tuple(target for target in self.originals if target.label != label)
        return replace(self, endpoints=others, originals=originals)

    def with_work_of(self, other: "Setup") -> "Setup":
        """These targets, with the requests and the settings of that rerun or search."""
        chosen = structs.replace(other.settings, serial=self.settings.serial, baseline=self.settings.baseline)
        return replace(
            self,
            settings=chosen,
            cases=other.cases,
            originals=other.originals,
            recording=other.recording,
            only=other.only,
        )

    def kind(self, command: str = "") -> str:
        """The end of the recording's default name."""
        return what_was_run(self.plan().info, command, self.secrets)

    def stages(self) -> list[Stage]:
        return staging.stages(self.settings, self.cases)

    def plan(self) -> Plan:
        info = RunInfo(
            started_at=time.time_ns(),
            settings=self.settings,
            targets=[*self.originals, *self.targets],
            tags=self.tags,
            environment=this_machine(),
        )
        policy = staging.policy(self.settings)
        return Plan(info=info, endpoints=list(self.endpoints), stages=self.stages(), policy=policy)

    @property
    def _is_spread(self) -> bool:
        return self.settings.workers > 1 or bool(self.options.cluster)

    @property
    def needs_fleet(self) -> bool:
        """One engine by itself is quicker to start, and is all that a race needs."""
        if self.settings.is_watch:
            return False
        reads_metrics = bool(spreading.metrics_pages(self.options, self.settings, self.endpoints))
        return self._is_spread or reads_metrics or self.settings.is_search

    def fleet_plan(self, plan: Plan) -> FleetPlan:
        cluster = self.options.cluster or None
        return FleetPlan(
            plan=plan,
            cluster=cluster,
            recipes=spreading.recipes(self.entries, self.endpoints, self.config) if cluster else {},
            pages=spreading.metrics_pages(self.options, self.settings, self.endpoints),
        )

    def forecast(self, endpoint: Endpoint) -> Forecast:
        return forecast.for_target(endpoint, self.settings, self.stages())

    def cost_line(self) -> str | None:
        """None when every target is simulated or on this machine. A search says what load it may send."""
        if self.settings.is_search:
            return forecast.search_line(self.endpoints, self.settings)
        line = forecast.cost_line(self.endpoints, self.settings, self.stages())
        is_run_by_each = self._is_spread and not self.settings.is_load
        return f"{line} That is for each worker, and they share the cap." if line and is_run_by_each else line


def this_machine() -> dict[str, str]:
    return {
        "version": VERSION,
        "host": platform.node(),
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "python": platform.python_version(),
        "cores": str(os.cpu_count()),
    }


def _cases(chosen: Settings, options: Options, system: str | None, notices: list[str]) -> tuple[Case, ...]:
    if chosen.has_conversations:
        held = conversations.gather(options, chosen, system, notices)
        return tuple(
            Case(conversations=found, prompt_label=label, cache=cache)
            for cache in chosen.cache
            for label, found in held.items()
        )
    labelled = prompts.gather(options, system, chosen.seed, notices)
    lengths: Sequence[int | None] = chosen.lengths or [None]
    return tuple(
        Case(prompts=found, prompt_label=label, cache=cache, length=length)
        for cache in chosen.cache
        for label, found in labelled.items()
        for length in lengths
    )


def resolve(
    label: str,
    entry: TargetEntry,
    config: Config,
    warmup: int | None,
    strict: bool = True,
    priced: bool = True,
) -> Endpoint:
    if entry.provider == "sim":
        profile.parse(entry.model)  # a bad profile is refused here, before the simulator starts
    return endpoints.resolve(label, entry, config, warmup, strict, priced)


def resolve_all(entries: dict[str, TargetEntry], options: Options, loaded: Loaded, check: bool, strict: bool) -> Setup:
    """The targets and the settings, with nothing to send yet."""
    config = loaded.config
    settings.check_defaults(loaded)
    entries = shape(entries, options, config)
    spreading.check_cluster(options)
    needs_keys_here = strict and not options.cluster
    resolved = [resolve(label, entry, config, options.warmup, needs_keys_here) for label, entry in entries.items()]
    chosen = settings.parse(options, config, resolved, check)
    review.check_cost_cap(chosen, resolved)
    review.check_thinking_budgets(chosen, resolved)
    setup = Setup(
        config=config,
        options=options,
        settings=chosen,
        entries=entries,
        endpoints=tuple(resolved),
        cases=(),
        system=prompts.system_text(options.system),
        tags=settings.parse_tags(options.tag),
    )
    setup.fleet_plan(setup.plan())  # so that what is wrong with it is refused now
    return setup


def prepare(targets: list[str], options: Options, loaded: Loaded, check: bool = False, strict: bool = True) -> Setup:
    if not targets:
        raise UsageError(f"Name at least one target, such as {examples.HOSTED} or llama-3@http://localhost:8000.")
    setup = resolve_all(grammar.parse_all(targets, loaded.config), options, loaded, check, strict)
    chosen = setup.settings
    system = setup.system

    notices = list(loaded.notices)
    notices.extend(prompts.system_notices(options))
    cases = _cases(chosen, options, system, notices)
    if check and options.n is None:
        chosen = settings.enough_to_check(chosen, cases)
    notices.extend(review.notices(chosen, setup.endpoints, cases, system))
    review.check_length_options(options, chosen, loaded.config)
    return replace(setup, settings=chosen, cases=cases, notices=tuple(notices))
