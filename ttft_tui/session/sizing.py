"""Fills a run's length cases with prompts: by tokenizer, or by probing the server off the record."""

from collections.abc import Callable

from msgspec.structs import replace

from ttft_tui.core.choices import Cache
from ttft_tui.core.files.disk import typed_path
from ttft_tui.core.plan import Case, Endpoint, Prompt
from ttft_tui.planning import lengths, prompts
from ttft_tui.planning.filler import Filler
from ttft_tui.planning.lengths import Layout, Ruler
from ttft_tui.planning.setup import Setup
from ttft_tui.session.calibration import Gauge, calibrate
from ttft_tui.wire.messages import MARKER_LETTERS

Built = dict[tuple[int, Cache], list[Prompt]]


def _by_tokenizer(setup: Setup, endpoint: Endpoint, ruler: Ruler, notices: list[str]) -> Built:
    built: Built = {}
    for case in setup.cases:
        assert case.length
        built[case.length, case.cache], count = ruler.prompts(case.length, case.cache, setup.settings.n)
        notice = f"{endpoint.target.label}: the nearest prompt to {case.length:,} tokens has {count:,}."
        if count != case.length and notice not in notices:
            notices.append(notice)
    return built


def size_prompts(
    setup: Setup, say: Callable[[str], None], stopped: Callable[[], bool]
) -> tuple[tuple[Case, ...], list[str]]:
    """The cases with their prompts, and notices about them.

    All of this happens before the run's engine has its plan, so none of it is on the clock.
    """
    notices: list[str] = []
    corpus = setup.options.corpus
    filler = Filler(setup.settings.seed, typed_path(corpus) if corpus else None)
    layout = Layout(setup.system, prefix=setup.settings.cache != ["bust"])
    built: dict[str, Built] = {}
    shared: dict[str, Built] = {}
    gauges: dict[str, Gauge] = {}
    letters = set(lengths.LETTERS)
    for endpoint in setup.endpoints:
        label, name = endpoint.target.label, endpoint.target.tokenizer
        if not name:
            gauges[label] = Gauge(filler, layout)
        elif name not in shared:
            say(f"Building prompts with the tokenizer {name}")
            ruler = Ruler(lengths.load_tokenizer(name), filler, layout)
            letters &= set(ruler.letters)
            shared[name] = _by_tokenizer(setup, endpoint, ruler, notices)
        built |= {label: shared[name]} if name else {}
    if gauges:
        say("Calibrating prompt lengths on the servers' own counts")
        calibrate(setup, gauges, stopped)
    for label, gauge in gauges.items():
        if gauge.silent:
            notices.append(f"{label} gave no token counts, so its prompt lengths are estimates. Name a --tokenizer.")
        unmarked = MARKER_LETTERS + 1  # the probes had a marker, and `reuse` has none
        built[label] = {
            (case.length, case.cache): [gauge.prompt(gauge.best(case.length + unmarked * (case.cache == "reuse")))]
            for case in setup.cases
            if case.length
        }
    for found in built.values():
        for (length, _), made in found.items():
            prompts.check_size(made[0], f"--lengths {length}", tokens=length)
    cases = [
        replace(
            case,
            marker_letters="".join(sorted(letters)),
            by_target={label: found[case.length or 0, case.cache] for label, found in built.items()},
        )
        for case in setup.cases
    ]
    return tuple(cases), notices
