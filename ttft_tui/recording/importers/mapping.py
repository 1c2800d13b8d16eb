"""Which column of a log holds each field: by its usual names, or as the user says."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.files.rows import normal
from ttft_tui.recording.importers.values import TIME_UNITS

# Each field, and the columns that hold it without being told. A duration's may end in its unit.
NAMES = {
    "ttft": ("ttft", "time_to_first_token", "first_token"),
    "first_answer": ("first_answer", "time_to_first_answer"),
    "total": ("total", "total_time", "latency", "duration", "e2e"),
    "started_at": ("started_at", "timestamp", "start_time", "time", "datetime", "date", "ts"),
    "target": ("target",),
    "model": ("model", "model_name"),
    "prompt_label": ("prompt_label", "prompt_size_label", "label"),
    "length": ("length",),
    "concurrency": ("concurrency",),
    "cache": ("cache",),
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "response_id": ("response_id",),
    "status": ("status", "status_code", "http_status"),
    "error": ("error", "error_message"),
    "flags": ("flags",),
}
# Each duration, and its name in a record. The other fields have the same name in both.
DURATIONS = {"ttft": "first_token_ns", "first_answer": "first_answer_ns", "total": "last_token_ns"}
COUNTS = ("length", "concurrency", "input_tokens", "output_tokens")
LABELS = ("target", "model", "prompt_label")


@dataclass
class Mapping:
    """What the user said about the file. A unit is given as the nanoseconds in it."""

    columns: dict[str, str] = field(default_factory=dict)
    units: dict[str, int] = field(default_factory=dict)
    default_unit: int | None = None
    decimal: str | None = None

    @classmethod
    def parse(cls, columns: Iterable[str], units: Iterable[str], decimal: str | None) -> "Mapping":
        """From `FIELD=COLUMN` pairs, `[FIELD=]UNIT`s and the decimal mark."""
        mapping = cls(decimal=decimal)
        for pair in columns:
            mapping._add_column(pair)
        for pair in units:
            mapping._add_unit(pair)
        return mapping

    def _add_column(self, pair: str) -> None:
        name, equals, column = pair.partition("=")
        if not equals:
            raise UsageError(f"--column '{pair}' is not FIELD=COLUMN. Write it like ttft=first_byte.")
        name = choose("--column field", name.removesuffix("_ms"), NAMES)
        self.columns[name] = normal(column)

    def _add_unit(self, pair: str) -> None:
        name, _, unit = pair.rpartition("=")
        unit = choose("--unit", unit.lower(), TIME_UNITS)
        if name:
            name = choose("--unit field", name, DURATIONS)
            self.units[name] = TIME_UNITS[unit]
        else:
            self.default_unit = TIME_UNITS[unit]

    def spellings(self, name: str) -> list[str]:
        """The columns that may hold this field, the likeliest first."""
        if name in self.columns:
            return [self.columns[name]]
        endings = [""]
        if name in DURATIONS:
            for unit in TIME_UNITS:
                endings += [f"_{unit}", f"_in_{unit}"]
        return [stem + ending for stem in NAMES[name] for ending in endings]

    def unit_of(self, name: str, column: str) -> int | None:
        """A unit given for this field comes first, then the one that ends the column's name."""
        _, _, ending = column.rpartition("_")
        return self.units.get(name) or TIME_UNITS.get(ending) or self.default_unit
