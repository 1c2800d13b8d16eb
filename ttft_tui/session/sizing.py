"""Fills a run's length cases with prompts: by tokenizer, or by probing the server off the record."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from ttft_tui.core.choices import Cache
from ttft_tui.core.files.disk import typed_path
from ttft_tui.core.plan import Case, Prompt
from ttft_tui.planning import lengths, prompts
from ttft_tui.planning.filler import Filler
from ttft_tui.planning.lengths import Layout, Ruler
from ttft_tui.planning.setup import Setup
from ttft_tui.session.calibration import Gauge, calibrate
from ttft_tui.wire.messages import MARKER_LETTERS

# A token for each letter, and one for the line break after them.
MARKER_TOKENS = MARKER_LETTERS + 1


class _Size(NamedTuple):
    """All that a case's prompts depend on."""

    length: int
    cache: Cache


Built = dict[_Size, list[Prompt]]


def _size_of(case: Case) -> _Size:
    assert case.length
    return _Size(case.length, case.cache)


class _Sizer:
    """Gathers each target's prompts, the letters that suit every tokenizer, and notices."""

    def __init__(self, setup: Setup, say: Callable[[str], None]) -> None:
        self.notices: list[str] = []
        self._setup = setup
        self._say = say
        self._sizes = [_size_of(case) for case in setup.cases]
        corpus = setup.options.corpus
        self._filler = Filler(setup.settings.seed, typed_path(corpus) if corpus else None)
        self._layout = Layout(setup.system, prefix=setup.settings.cache != ["bust"])
        self._by_target: dict[str, Built] = {}
        self._letters = set(lengths.LETTERS)

    def build_by_tokenizers(self) -> None:
        by_tokenizer: dict[str, Built] = {}
        for target in self._setup.targets:
            if not target.tokenizer:
                continue
            if target.tokenizer not in by_tokenizer:
                by_tokenizer[target.tokenizer] = self._build_exactly(target.tokenizer, target.label)
            self._by_target[target.label] = by_tokenizer[target.tokenizer]

    def _build_exactly(self, tokenizer: str, label: str) -> Built:
        self._say(f"Building prompts with the tokenizer {tokenizer}")
        ruler = Ruler(lengths.load_tokenizer(tokenizer), self._filler, self._layout)
        self._letters &= set(ruler.letters)
        built: Built = {}
        for size in self._sizes:
            made, count = ruler.prompts(size.length, size.cache, self._setup.settings.n)
            built[size] = made
            notice = f"{label}: the nearest prompt to {size.length:,} tokens has {count:,}."
            if count != size.length and notice not in self.notices:
                self.notices.append(notice)
        return built

    def build_by_probing(self, stopped: Callable[[], bool]) -> None:
        labels = [target.label for target in self._setup.targets if not target.tokenizer]
        if not labels:
            return
        self._say("Calibrating prompt lengths on the servers' own counts")
        gauges = {label: Gauge(self._filler, self._layout) for label in labels}
        calibrate(self._setup, gauges, stopped)
        for label, gauge in gauges.items():
            if notice := _why_estimated(label, gauge):
                self.notices.append(notice)
            self._by_target[label] = {size: [_gauged_prompt(gauge, size)] for size in self._sizes}

    def check_limits(self) -> None:
        for built in self._by_target.values():
            for size, made in built.items():
                prompts.check_size(made[0], f"--lengths {size.length}", tokens=size.length)

    def filled(self, case: Case) -> Case:
        by_target = {label: built[_size_of(case)] for label, built in self._by_target.items()}
        return replace(case, marker_letters="".join(sorted(self._letters)), by_target=by_target)


def _why_estimated(label: str, gauge: Gauge) -> str | None:
    if gauge.failure:
        which = "longer prompts'" if gauge.has_counts else "prompts'"
        return f"A calibration probe of {label} failed, so its {which} lengths are estimates. {gauge.failure.error}"
    if gauge.silent:
        return f"{label} gave no token counts, so its prompt lengths are estimates. Name a --tokenizer."
    return None


def _gauged_prompt(gauge: Gauge, size: _Size) -> Prompt:
    length = size.length
    if size.cache == "reuse":
        length += MARKER_TOKENS  # the probes had a marker, and this prompt will have none
    return gauge.prompt(gauge.best(length))


def size_prompts(
    setup: Setup, say: Callable[[str], None], stopped: Callable[[], bool]
) -> tuple[tuple[Case, ...], list[str]]:
    """The cases with their prompts, and notices about them.

    All of this happens before the run's engine has its plan, so none of it is on the clock.
    """
    sizer = _Sizer(setup, say)
    sizer.build_by_tokenizers()
    sizer.build_by_probing(stopped)
    sizer.check_limits()
    return tuple(sizer.filled(case) for case in setup.cases), sizer.notices
