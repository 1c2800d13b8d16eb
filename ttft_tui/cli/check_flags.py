"""`--check` and `--max-overhead`, for a run and for a report alike."""

from typing import TYPE_CHECKING, Any, NamedTuple

from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Settings
from ttft_tui.core.units import parse_duration

if TYPE_CHECKING:
    from ttft_tui.analysis.dataset import Dataset


class Checks(NamedTuple):
    budget: bool = False
    max_overhead_ns: int | None = None

    @classmethod
    def of(cls, given: dict[str, Any], settings: Settings) -> "Checks":
        overhead = given.get("max_overhead")
        if overhead and not settings.baseline:
            raise UsageError("--max-overhead needs a run with --baseline LABEL, the target that has no extra hop.")
        return cls(bool(given.get("check")), parse_duration(overhead, "--max-overhead") if overhead else None)

    def judge(self, data: "Dataset") -> int:
        from ttft_tui.analysis import checks
        from ttft_tui.cli import printing

        outcomes = checks.budget(data) if self.budget else []
        outcomes += [] if self.max_overhead_ns is None else checks.overhead(data, self.max_overhead_ns)
        return printing.judge(outcomes)
