"""A recording's requests, made ready to be sent again. Nothing in the file chooses where a key goes."""

from dataclasses import replace

from msgspec import structs

from ttft_tui.config import grammar
from ttft_tui.config.load import Loaded
from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.options import Options
from ttft_tui.planning.rerun.inherited import inherited_options
from ttft_tui.planning.rerun.notices import notices_for
from ttft_tui.planning.rerun.same_targets import same_targets
from ttft_tui.planning.rerun.work import Work
from ttft_tui.planning.settings import with_defaults
from ttft_tui.planning.setup import Setup, resolve_all
from ttft_tui.recording.store import Stored


def _check_it_has_requests(parts: list[Stored]) -> None:
    part = parts[-1]
    name = part.name
    info = part.info
    if info.settings.is_watch:
        raise UsageError(f"{name} is a watch, whose probes are not rerun. Race its targets with `ttft-tui run`.")
    if info.settings.is_search:
        raise UsageError(f"{name} is a search, which chose its own load. Run `ttft-tui capacity` on the new target.")
    if len(parts) > 1:
        raise UsageError("That folder holds several recordings. Name one of them.")
    if info.is_imported:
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
    parts: list[Stored],
    targets: list[str],
    given: Options,
    loaded: Loaded,
    check: bool,
    strict: bool,
    only: str | None = None,
) -> Setup:
    """With no targets, those of the recording are taken where that is safe. `only` is one of its targets' labels."""
    _check_it_has_requests(parts)
    part = parts[0]
    recorded = part.info.settings
    own_targets = [target for target in part.info.targets if not target.original]
    if only is not None:
        choose("--only model", only, [target.label for target in own_targets])
        own_targets = [target for target in own_targets if target.label == only]
    notices = list(loaded.notices)
    if targets:
        entries = grammar.parse_all(targets, loaded.config)
    else:
        entries = same_targets(part, own_targets, loaded.config, notices)

    work = Work(part, own_targets, given.turns, notices)
    inherited = inherited_options(recorded, work.size, list(entries))
    options = with_defaults(structs.replace(given, turns=None), inherited, _that_still_apply(loaded.config.defaults))
    setup = resolve_all(entries, options, loaded, check, strict)
    chosen = structs.replace(
        setup.settings,
        lengths=recorded.lengths,
        history="recorded" if work.has_conversations else None,
        turns=given.turns or recorded.turns,
        budget=setup.settings.budget if given.budget else recorded.budget,
    )

    originals = work.originals(taken=list(entries))
    cases = work.cases(chosen, originals, setup.system, keeps_caps=given.max_tokens is None)
    shown = {one.label for case in cases for item in case.recorded for one in item.originals}
    playing = tuple(target for target in originals.values() if target.label in shown)
    setup = replace(setup, settings=chosen, cases=tuple(cases), originals=playing, recording=str(part.path), only=only)
    return replace(setup, notices=(*notices, *notices_for(setup, part, own_targets, work.size)))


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
