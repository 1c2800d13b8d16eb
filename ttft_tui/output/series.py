"""What gets a colour of its own in a report. Charts, bars and panes all follow this."""

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.group import Group
from ttft_tui.core.text import one_line


def _name(data: Dataset, target: str, recording: str) -> str:
    is_in_several = len(data.recordings_with.get(target, ())) > 1 and not data.by
    return one_line(f"{target} · {recording}" if is_in_several else target)


def series_name(data: Dataset, group: Group) -> str:
    """Its target, and its recording too where that target is in several. A replay names its panes alike."""
    return _name(data, group.target, group.key["recording"])


def series_places(data: Dataset) -> dict[str, int]:
    """Each series' place among the colours, in the order of a replay's panes."""
    measured = dict.fromkeys(series_name(data, group) for group in data.groups)
    listed = [_name(data, target.label, part.name) for part in data.parts for target in part.info.targets]
    names = dict.fromkeys([*(name for name in listed if name in measured), *measured])
    return {name: place for place, name in enumerate(names)}
