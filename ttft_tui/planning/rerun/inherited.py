"""A recording's settings as options, so that they are checked as flags are, and a flag can overrule each."""

from ttft_tui.core.options import Options, Settings
from ttft_tui.core.units import MS


def _duration(ns: int) -> str:
    return f"{ns // MS}ms"


def _pause(settings: Settings) -> str:
    if settings.pause_max_ns is None:
        return _duration(settings.pause_ns)
    return f"{_duration(settings.pause_ns)}..{_duration(settings.pause_max_ns)}"


def inherited_options(settings: Settings, n: int, labels: list[str]) -> Options:
    """The cap on cost is never the file's. An application sent no marker, so its calls get none."""
    has_its_baseline = settings.baseline in labels and len(labels) > 1
    return Options(
        n=n,
        max_tokens=settings.max_tokens,
        concurrency=list(settings.concurrency) or None,
        rate=list(settings.all_rates) or None,
        serial=settings.serial or None,
        pause=_pause(settings),
        cache=list(settings.cache) or "reuse",
        connection=settings.connection,
        timeout=_duration(settings.timeout_ns),
        baseline=settings.baseline if has_its_baseline else None,
        expect=settings.expect,
        seed=settings.seed,
    )
