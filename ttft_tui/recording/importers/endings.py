"""How each request ended, from its status, its error and whether a token came."""

from pathlib import Path

import polars as pl

from ttft_tui.core.record import KNOWN_STATUSES
from ttft_tui.core.units import plural
from ttft_tui.recording.importers import statuses
from ttft_tui.recording.importers.found import with_defaults
from ttft_tui.recording.importers.mapping import DURATIONS
from ttft_tui.recording.importers.values import HTTP_FAILURES

ERROR_CHARS = 600
# An error column may be a yes or a no.
NO_ERROR = {"", *statuses.NO, *statuses.WELL}

_STATUS = pl.col("status")
_ERROR = pl.col("error")
_HAD_TOKEN = pl.col("first_token_ns").is_not_null()
# A failure that only the column of an error's code, or of success, tells of.
_OTHER_SIGN = pl.col("other_sign")


def _other_sign(columns: list[str]) -> pl.Expr:
    signs = [pl.lit(None, pl.String)]
    if "error_code" in columns:
        code = pl.col("error_code").str.strip_suffix(".0")
        is_fine = code.str.to_lowercase().is_in(NO_ERROR) | code.str.contains("^2[0-9]{2}$")
        signs.append(pl.when(~is_fine).then("Error code " + code))
    if "success" in columns:
        is_no = pl.col("success").str.to_lowercase().is_in(statuses.NO)
        signs.append(pl.when(is_no).then(pl.lit("Logged as unsuccessful.")))
    return pl.coalesce(signs)


def _http_status_in_code(columns: list[str]) -> pl.Expr:
    if "error_code" not in columns:
        return pl.lit(None, pl.Int64)
    code = pl.col("error_code").str.strip_suffix(".0").cast(pl.Int64, strict=False)
    return pl.when(code.is_in(HTTP_FAILURES)).then(code)


def _as_measured(requests: pl.DataFrame) -> pl.LazyFrame:
    """Tools start each timing at 0, and leave it so if the token never comes."""
    timings = [*DURATIONS.values(), "tpot_ns"]
    rows = with_defaults(requests, status="", error=None, http_status=None, end_ns=0, **dict.fromkeys(timings))
    rows = rows.with_columns(
        *[pl.when(pl.col(name) > 0).then(name) for name in timings],
        status=_STATUS.fill_null(""),
        error=pl.when(~_ERROR.str.to_lowercase().is_in(NO_ERROR)).then(_ERROR),
        other_sign=_other_sign(requests.columns),
        http_status=pl.coalesce("http_status", _http_status_in_code(requests.columns)),
    )
    return rows.drop("error_code", "success", strict=False)


def _usages(rows: pl.LazyFrame) -> list[statuses.Usage]:
    has_no_error = _ERROR.is_null() & _OTHER_SIGN.is_null()
    counts = rows.group_by("status").agg(rows=has_no_error.sum(), timed=(has_no_error & _HAD_TOKEN).sum())
    commonest_first = counts.sort("rows", "status", descending=[True, False]).collect(engine="streaming")
    return [statuses.Usage(*usage) for usage in commonest_first.iter_rows()]


def _failure_in_words(text: str, meaning: str) -> str | None:
    """A word that only names one of our statuses says nothing about the cause."""
    says_nothing = meaning == "ok" or statuses.word_of(text) in KNOWN_STATUSES
    return None if says_nothing else text


def _with_meanings(rows: pl.LazyFrame, texts: list[str], meanings: dict[str, str]) -> pl.LazyFrame:
    meant = {text: meanings[statuses.word_of(text)] for text in texts}
    codes = {text: statuses.http_code(text) for text in texts}
    causes = {text: _failure_in_words(text, meant[text]) for text in texts}
    return rows.with_columns(
        status=_STATUS.replace_strict(meant, return_dtype=pl.String),
        http_status=pl.coalesce(_STATUS.replace_strict(codes, return_dtype=pl.Int64), "http_status"),
        error=pl.coalesce(_ERROR, _STATUS.replace_strict(causes, return_dtype=pl.String), _OTHER_SIGN),
    ).drop("other_sign")


def _with_final_status(rows: pl.LazyFrame) -> pl.LazyFrame:
    timed_out = _ERROR.str.contains(statuses.TIMED_OUT).fill_null(False)
    status = (
        pl.when(_STATUS.is_in(statuses.TAKEN_AS_GIVEN))
        .then(_STATUS)
        .when(timed_out)
        .then(pl.lit("timeout"))
        .when(_ERROR.is_not_null() | (_STATUS == "error"))
        .then(pl.lit("error"))
        .when(_HAD_TOKEN)
        .then(pl.lit("ok"))
        .otherwise(pl.lit("empty"))
    )
    # With no token, the log's total time is how long the request waited.
    rows = rows.with_columns(
        status=status,
        end_ns=pl.when(_HAD_TOKEN).then("end_ns").otherwise(pl.coalesce("last_token_ns", "end_ns")),
        last_token_ns=pl.when(_HAD_TOKEN).then("last_token_ns"),
    )
    # A timeout with no time waited cannot enter the percentiles.
    waited_no_time = (_STATUS == "timeout") & ~_HAD_TOKEN & (pl.col("end_ns") == 0)
    return rows.with_columns(status=pl.when(waited_no_time).then(pl.lit("error")).otherwise(_STATUS))


def failed() -> pl.Expr:
    return ~_STATUS.is_in(["ok", "cancelled"])


def _zeros_notice(requests: pl.DataFrame, settled: pl.DataFrame) -> list[str]:
    if "first_token_ns" not in requests.columns:
        return []
    unexplained = int(((requests["first_token_ns"] == 0) & (settled["status"] == "empty")).sum())
    if not unexplained:
        return []
    return [f"Counted {plural(unexplained, 'request')} as empty: a first token of 0 means that none was timed."]


def settle(requests: pl.DataFrame, told: dict[str, str], path: Path) -> tuple[pl.DataFrame, list[str]]:
    """The requests with our own statuses, and notices of what was assumed. `told` is what the user said of words."""
    rows = _as_measured(requests)
    usages = _usages(rows)
    meanings, notices = statuses.meanings(usages, told, path)
    rows = _with_final_status(_with_meanings(rows, [usage.text for usage in usages], meanings))
    cause = pl.coalesce(_ERROR.str.head(ERROR_CHARS), "Logged as " + _STATUS + ".")
    rows = rows.with_columns(
        error=pl.when(failed()).then(cause),
        end_ns=pl.max_horizontal("end_ns", "first_token_ns", "last_token_ns"),
    )
    settled = rows.collect(engine="streaming")
    return settled, notices + _zeros_notice(requests, settled)
