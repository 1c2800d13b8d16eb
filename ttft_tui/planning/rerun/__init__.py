"""A recording's requests, made ready to be sent again. Nothing in the file chooses where a key goes."""

from dataclasses import replace

from msgspec import structs

from ttft_tui.config import grammar
from ttft_tui.config.load import Loaded
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Options
from ttft_tui.planning import review
from ttft_tui.planning.rerun.inherited import inherited_options
from ttft_tui.planning.rerun.same_targets import same_targets
from ttft_tui.planning.rerun.work import Work
from ttft_tui.planning.settings import with_defaults
from ttft_tui.planning.setup import Setup, resolve_all
from ttft_tui.recording.store import Stored
from ttft_tui.wire.blocks import recorded_prompts


def _check_it_has_requests(parts: list[Stored]) -> None:
    part = parts[-1]
    name, info = part.name, part.info
    if info.settings.is_watch:
        raise UsageError(f"{name} is a watch, whose probes are not rerun. Race its targets with `ttft-tui run`.")
    if len(parts) > 1:
        raise UsageError("That folder holds several recordings. Name one of them.")
    if "imported_from" in info.environment:
        raise UsageError(f"{name} was imported, so it has timings and no requests. Rerun a race or a tap.")
    if not info.settings.keep_text:
        raise UsageError(f"{name} was made with --no-text, so it has only its requests' sizes. Record it with --text.")
    if not part.requests.blocks:
        raise UsageError(
            f"{name} is from an older ttft-tui, which kept each last question, "
            "but no system prompt, tools or history. To ask those questions again: "
            f"ttft-tui export {name} --table requests --text -o old.csv, then --prompts old.csv."
        )


def prepare(
    parts: list[Stored], targets: list[str], given: Options, loaded: Loaded, check: bool, strict: bool
) -> Setup:
    """With no targets, those of the recording are taken where that is safe."""
    _check_it_has_requests(parts)
    part = parts[0]
    recorded = part.info.settings
    notices = list(loaded.notices)
    entries = grammar.parse_all(targets, loaded.config) if targets else same_targets(part, loaded.config, notices)

    work = Work(part, given.turns, notices)
    inherited = inherited_options(recorded, work.size, list(entries))
    options = with_defaults(structs.replace(given, turns=None), inherited, _that_still_apply(loaded.config.defaults))
    setup = resolve_all(entries, options, loaded, check, strict)
    chosen = structs.replace(
        setup.settings,
        lengths=recorded.lengths,
        history="recorded" if recorded.has_conversations else None,
        turns=given.turns or recorded.turns,
        budget=setup.settings.budget if given.budget else recorded.budget,
    )

    originals = work.originals(taken=list(entries))
    cases = work.cases(chosen, originals, setup.system, keeps_caps=given.max_tokens is None)
    notices += dict.fromkeys(notice for endpoint in setup.endpoints for notice in review.about_target(endpoint))
    prompts = [prompt for case in cases for prompt in recorded_prompts(case, chosen.n)]
    notices += review.lost_in_translation(setup.endpoints, prompts)
    if left_out := sorted({name for prompt in prompts for name in prompt.left_out}):
        notices.append(f"Not sent again, as the recording does not hold them: {'; '.join(left_out)}.")

    if chosen.n > work.size and chosen.cache == ["reuse"]:
        notices.append(f"Past the first {work.size:,}, the requests repeat and may be cached. Add --cache prefix.")

    shown = {one.label for case in cases for item in case.recorded for one in item.originals}
    playing = tuple(target for target in originals.values() if target.label in shown)
    return replace(setup, settings=chosen, cases=tuple(cases), originals=playing, notices=tuple(notices))


def _that_still_apply(defaults: Options | None) -> Options | None:
    """Of the config file's defaults, those about targets and spending. The recording says what is sent, and how."""
    if defaults is None:
        return None
    return Options(
        warmup=defaults.warmup,
        reasoning=defaults.reasoning,
        body=defaults.body,
        header=defaults.header,
        key_env=defaults.key_env,
        max_cost=defaults.max_cost,
        tag=defaults.tag,
        no_text=defaults.no_text,
    )
