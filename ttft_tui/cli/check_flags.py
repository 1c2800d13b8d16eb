"""`--check` and `--max-overhead`, for a run and for a report alike."""

from typing import NamedTuple

from ttft_tui.cli.flags import Flags
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Settings
from ttft_tui.core.units import parse_duration


class Checks(NamedTuple):
    budget: bool = False
    max_overhead_ns: int | None = None

    @classmethod
    def of(cls, flags: Flags, settings: Settings) -> "Checks":
        if not flags.max_overhead:
            return cls(budget=flags.check)
        if not settings.baseline:
            raise UsageError("--max-overhead needs a run with --baseline LABEL, the target that has no extra hop.")
        return cls(budget=flags.check, max_overhead_ns=parse_duration(flags.max_overhead, "--max-overhead"))
