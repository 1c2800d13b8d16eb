"""A run's set-up, turned into a search for capacity."""

from dataclasses import replace

from msgspec import structs

from ttft_tui.config.load import Loaded
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Options
from ttft_tui.core.plan import Case
from ttft_tui.planning import setup as setups
from ttft_tui.planning.settings import with_defaults, workers_for
from ttft_tui.planning.setup import Setup

USUAL_UP_TO = 256


def _as_one(cases: tuple[Case, ...]) -> Case:
    """Users mix a file's labels as they come."""
    return structs.replace(
        cases[0],
        prompts=[prompt for case in cases for prompt in case.prompts],
        conversations=[conversation for case in cases for conversation in case.conversations],
        recorded=[structs.replace(one, originals=[]) for one in cases[0].recorded],
        prompt_label=cases[0].prompt_label if len(cases) == 1 else None,
    )


def as_search(setup: Setup, up_to: int) -> Setup:
    settings = setup.settings
    if settings.budget.limit_ns is None:
        raise UsageError(f"The budget '{settings.budget.name}' has no limit to search for. Give one, such as 1s.")
    reruns_several_cases = setup.is_rerun and len(setup.cases) > 1
    if len(settings.lengths) > 1 or len(settings.cache) > 1 or reruns_several_cases:
        raise UsageError("A capacity holds for one kind of work. Give one length and one cache mode at a time.")
    searching = structs.replace(
        settings,
        up_to=up_to,
        workers=workers_for(setup.options, up_to, arrivals_per_s=0, flag="--up-to"),
        concurrency=[],
        rate=None,
        rates=[],
        serial=True,
        baseline=None,
    )
    return replace(setup, settings=searching, cases=(_as_one(setup.cases),), originals=())


def _with_requests_of(recording: str, targets: list[str], options: Options, loaded: Loaded, strict: bool) -> Setup:
    """Many users send the same few requests, so only the system prompt may be cached between them."""
    from ttft_tui.planning import rerun  # these load polars
    from ttft_tui.recording import library

    if options.prompt or options.prompts or options.conversations or options.lengths:
        raise UsageError("--recording gives the requests. Leave out -p, --prompts, --conversations and --lengths.")
    options = structs.replace(options, cache=options.cache or "prefix")
    return rerun.prepare(library.open_all([recording]), targets, options, loaded, check=False, strict=strict)


def prepare(
    targets: list[str], options: Options, loaded: Loaded, up_to: int | None, recording: str | None, strict: bool
) -> Setup:
    options = structs.replace(options, concurrency=1)  # not that of the config file
    if recording:
        work = _with_requests_of(recording, targets, options, loaded, strict)
    else:
        work = setups.prepare(targets, with_defaults(options, loaded.config.defaults), loaded, strict=strict)
    return as_search(work, up_to or USUAL_UP_TO)
