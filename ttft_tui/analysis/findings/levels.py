"""Models that ran at another reasoning level than the one asked for."""

from collections.abc import Iterator

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.figures.levels import other_level


def other_levels(data: Dataset) -> Iterator[Finding]:
    sentences = [other_level(target) for part in data.parts for target in part.info.targets]
    for sentence in dict.fromkeys(sentences):
        if sentence:
            yield Finding("other_level", sentence, "Its waits are not those of the level that was asked for.", "warn")
