"""The run that another is best compared with."""

from ttft_tui.browsing.item import Item


def _targets(item: Item) -> set[tuple[str, str]]:
    """A comparison pairs targets by label. The same label on another model is not the same target."""
    return {(target.label, target.model) for target in item.named}


def _cases(item: Item) -> set[tuple[object, ...]]:
    return {(result.label, result.case) for gist in item.gists for result in gist.results}


def previous_run(item: Item, items: list[Item]) -> Item | None:
    """The latest earlier run that shares a target and a case, best of the same kind. Simulated never meets real."""
    earlier = [other for other in items if other.started_at < item.started_at and other.simulated == item.simulated]
    targets = _targets(item)
    cases = _cases(item)

    def may_share_a_case(other: Item) -> bool:
        other_cases = _cases(other)
        is_unknown = not (cases and other_cases)
        return is_unknown or not cases.isdisjoint(other_cases)

    sharing = [other for other in earlier if not targets.isdisjoint(_targets(other)) and may_share_a_case(other)]
    return max(sharing, key=lambda other: (other.kind == item.kind, other.started_at), default=None)
