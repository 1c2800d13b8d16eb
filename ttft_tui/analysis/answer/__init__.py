"""The answer that a report opens with: one or two sentences on what the run asked, made from its findings."""

from ttft_tui.analysis.answer import loads, over_time, races, studies
from ttft_tui.analysis.answer.doubts import doubts_of
from ttft_tui.analysis.answer.over_time import answer_of_comparison
from ttft_tui.analysis.answer.statement import Answer, View, of_kinds
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.analysis.findings.caveats import is_only_simulated
from ttft_tui.analysis.findings.finding import Finding

__all__ = ["Answer", "View", "answer", "answer_of_comparison"]

# Each is silent unless the run asked its question. The first that speaks is the answer.
ANSWERERS = (
    races.nothing_measured,
    over_time.watch,
    over_time.several_runs,
    studies.tap,
    loads.search,
    studies.rerun,
    studies.gateway,
    studies.cache,
    studies.lengths,
    loads.levels,
    races.by_model,
    races.race,
    races.every_race,
    races.alone,
)


def _first_to_speak(data: Dataset, found: list[Finding]) -> Answer:
    for answerer in ANSWERERS:
        if given := answerer(data, found):
            return given
    return races.cases(data, found)


def answer(data: Dataset, found: list[Finding] | None = None) -> Answer:
    """`found` are the dataset's findings, for a caller that has them already."""
    if found is None:
        found = findings(data)
    given = _first_to_speak(data.whole, found).doubting(doubts_of(data))
    if is_only_simulated(data):  # which its doubts have said
        return given._replace(told=(*given.told, *of_kinds(found, "caveats")))
    return given
