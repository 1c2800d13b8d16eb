"""What is said, before a run and in its report, of a model that lacks the reasoning level asked for."""

from ttft_tui.core.record import Target


def other_level(target: Target) -> str | None:
    asked = target.reasoning_asked
    if asked == target.reasoning_sent:
        return None
    if target.reasoning_sent is None:
        return f"{target.label} has no reasoning switch, so '{asked}' is not sent."
    return f"{target.label} has no reasoning level '{asked}', so it gets the nearest, '{target.reasoning_sent}'."
