"""Where a run fell short of what a sure verdict takes."""

from collections.abc import Iterator

from ttft_tui.analysis import standing
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, commonest_failure, listing
from ttft_tui.analysis.group import Group
from ttft_tui.figures import metrics, shortfalls

MOST_NAMED = 4


def _names(short: list[Group], own: list[Group]) -> list[str]:
    """Just the target, where all its cases fell short."""
    others = [group for group in own if group not in short and group.counted]
    return [group.name for group in short] if others else [short[0].target]


def _cause(groups: list[Group]) -> str:
    """The error that stopped a target or a conversation, or that was our fault."""
    records = [record for group in groups for record in group.records]
    to_blame = [one for one in records if one.stopped or one.turns_unreached or metrics.is_our_fault(one)]
    broke_off_at = [one.turn for one in to_blame if one.turn and one.turns_unreached]
    if not broke_off_at:
        return commonest_failure(to_blame)
    return f"The earliest broke off at turn {min(broke_off_at):,}. {commonest_failure(to_blame)}"


def _finding(names: list[str], groups: list[Group], reasons: str, run: str) -> Finding:
    who = listing(names, MOST_NAMED)
    for_each = "for each, " if len(names) > 1 else ""
    if all(shortfalls.is_only_under_way(group.shortfalls) for group in groups):
        return Finding("under_way", f"No pass is sure yet for {who}: {for_each}{reasons}.")
    mends = dict.fromkeys(one.advice for group in groups for one in group.shortfalls if one.advice)
    text = f"{run} fell short for {who}: {for_each}{reasons}."
    return Finding("shortfall", text, _cause(groups), "bad", advice=" ".join(mends))


def of_groups(groups: list[Group], run: str = "The run") -> Iterator[Finding]:
    """Once per target, and once for all the targets that fell short alike."""
    by_target: dict[str, list[Group]] = {}
    for group in groups:
        by_target.setdefault(group.target, []).append(group)

    alike: dict[str, tuple[list[str], list[Group]]] = {}
    for own in by_target.values():
        short = [group for group in own if group.shortfalls]
        if not short:
            continue
        pooled = standing.shortfalls(piece for group in short for piece in group.pieces)
        pooled = pooled or [shortfall for group in short for shortfall in group.shortfalls]
        names, affected = alike.setdefault(shortfalls.show(pooled), ([], []))
        names.append(listing(_names(short, own), MOST_NAMED))
        affected += short
    for reasons, (names, affected) in alike.items():
        yield _finding(names, affected, reasons, run)


def fell_short(data: Dataset) -> Iterator[Finding]:
    return of_groups(data.groups)
