"""Which column of a log holds each field: by its usual names, or as the user says."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.files.rows import normal
from ttft_tui.core.record import KNOWN_STATUSES
from ttft_tui.recording.importers.statuses import word_of
from ttft_tui.recording.importers.values import TIME_UNITS, UNITS_IN_NAMES, UNITS_IN_VALUES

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
    "error": ("error", "error_message", "error_msg"),
    "flags": ("flags",),
    "error_code": ("error_code",),
    "success": ("success", "succeeded", "ok"),
}
# Other tools' names for a field. A log is whole without such a column, so one that cannot be read is only left out.
SPARE_NAMES = {
    "total": ("end_to_end_latency", "e2e_latency"),
    "input_tokens": ("number_input_tokens", "num_input_tokens"),
    "output_tokens": ("number_output_tokens", "num_output_tokens"),
    "error": ("is_error", "has_error", "errored", "err", "failed", "is_failed", "failure", "exception", "error_type"),
    "success": ("is_success", "successful", "is_successful", "is_ok"),
}
# Each duration, and its name in a record. The other fields have the same name in both.
DURATIONS = {"ttft": "first_token_ns", "first_answer": "first_answer_ns", "total": "last_token_ns"}
COUNTS = ("length", "concurrency", "input_tokens", "output_tokens")
LABELS = ("target", "model", "prompt_label")


def _spelt_out(name: str, stems: Iterable[str]) -> list[str]:
    endings = [""]
    if name in DURATIONS:
        for unit in TIME_UNITS:
            endings += [f"_{unit}", f"_in_{unit}"]
    return [stem + ending for stem in stems for ending in endings]


@dataclass
class Mapping:
    """What the user said about the file. A unit is given as the nanoseconds in it.

    `label_parts` are the columns that together make a prompt's label. `statuses` has our status for a word of the log.
    """

    columns: dict[str, str] = field(default_factory=dict)
    units: dict[str, int] = field(default_factory=dict)
    default_unit: int | None = None
    decimal: str | None = None
    label_parts: list[str] = field(default_factory=list)
    statuses: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(
        cls, columns: Iterable[str], units: Iterable[str], decimal: str | None, statuses: Iterable[str]
    ) -> "Mapping":
        """From `FIELD=COLUMN` pairs, `[FIELD=]UNIT`s, the decimal mark and `WORD=STATUS` pairs."""
        mapping = cls(decimal=decimal)
        for pair in columns:
            mapping._add_column(pair)
        for pair in units:
            mapping._add_unit(pair)
        for pair in statuses:
            mapping._add_status(pair)
        return mapping

    def _add_column(self, pair: str) -> None:
        name, equals, column = pair.partition("=")
        if not equals:
            raise UsageError(f"--column '{pair}' is not FIELD=COLUMN. Write it like ttft=first_byte.")
        name = choose("--column field", name.removesuffix("_ms"), NAMES)
        self.columns[name] = normal(column)
        if name == "prompt_label" and "+" in column:
            self.label_parts = [normal(part) for part in column.split("+")]

    def _add_status(self, pair: str) -> None:
        word, equals, status = pair.rpartition("=")
        if not equals:
            raise UsageError(f"--status '{pair}' is not WORD=STATUS. Write it like served=ok.")
        self.statuses[word_of(word.strip())] = choose("--status", status.strip().lower(), KNOWN_STATUSES)

    def _add_unit(self, pair: str) -> None:
        name, _, unit = pair.rpartition("=")
        unit = choose("--unit", unit.lower(), UNITS_IN_VALUES)
        if name:
            name = choose("--unit field", name, DURATIONS)
            self.units[name] = UNITS_IN_VALUES[unit]
        else:
            self.default_unit = UNITS_IN_VALUES[unit]

    def spellings(self, name: str) -> list[str]:
        """The columns that may hold this field, the likeliest first."""
        if name in self.columns:
            return [self.columns[name]]
        return _spelt_out(name, NAMES[name]) + self.spare_spellings(name)

    def spare_spellings(self, name: str) -> list[str]:
        if name in self.columns:
            return []
        return _spelt_out(name, SPARE_NAMES.get(name, ()))

    @property
    def wanted(self) -> set[str]:
        """Every column that may hold a field."""
        return {spelling for name in NAMES for spelling in self.spellings(name)} | set(self.label_parts)

    def unit_of(self, name: str, column: str) -> int | None:
        """A unit given for this field comes first, then the one that ends the column's name."""
        _, _, ending = column.rpartition("_")
        return self.units.get(name) or UNITS_IN_NAMES.get(ending) or self.default_unit
