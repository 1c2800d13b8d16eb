"""One word for what a run was."""

from ttft_tui.core.record import RunInfo


def kind_of(info: RunInfo) -> str:
    """The first that fits."""
    settings = info.settings
    fits = {
        "import": info.is_imported,
        "tap": settings.tapped,
        "watch": settings.is_watch,
        "capacity": settings.is_search,
        "rerun": any(target.original for target in info.targets),
        "load": settings.is_load,
        "conversation": settings.has_conversations,
        "lengths": bool(settings.lengths),
        "cache": len(settings.cache) > 1,
    }
    return next((kind for kind, does in fits.items() if does), "race")
