"""CSV and JSON Lines as people really save them, as rows that know their line."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from ttft_tui.core import jsontext, limits
from ttft_tui.core.errors import UsageError, suggest
from ttft_tui.core.jsontext import Json

Row = tuple[int, Json]
TITLE_ROWS = 30
NO_DELIMITER = "\x1f"


def normal(name: str) -> str:
    """`Prompt Label`, `prompt-label` and `prompt_label` are one name."""
    return re.sub(r"[\W_]+", "_", name.strip().lower()).strip("_")


class Spellings(dict[str, str]):
    """Names that differ only in case, Unicode form or a last full stop are one name, as first spelt."""

    def of(self, name: str) -> str:
        return self.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)


def looks_like_json(text: str) -> bool:
    return bool(re.match(r"\s*(\{|\[\s*\{)", text))


def json_rows(text: str, path: Path) -> Iterator[Row]:
    """An object per line, or one document that is an array of them."""
    if re.match(r"\s*(\[|\{\s*\n)", text):
        try:
            whole = jsontext.loads(text)
        except ValueError as error:
            raise _bad_json(path, getattr(error, "lineno", 1), error) from None
        values = enumerate(whole if isinstance(whole, list) else [whole], 1)
        yield from ((number, _object(value, path, number)) for number, value in values)
        return
    for number, line in enumerate(io.StringIO(text, newline="\n"), 1):
        if (line := line.strip().lstrip("\ufeff").rstrip(",")) and not line.startswith(("#", "//")):
            try:
                yield number, _object(jsontext.loads(line), path, number)
            except ValueError as error:
                raise _bad_json(path, number, error) from None


def _bad_json(path: Path, line: int, error: ValueError) -> UsageError:
    cause = getattr(error, "msg", error)
    return UsageError(f"{path}, line {line}: not valid JSON ({cause}). Write one JSON object per line.")


def _object(value: object, path: Path, line: int) -> Json:
    if not isinstance(value, dict):
        raise UsageError(f"{path}, line {line}: expected a JSON object, in braces.")
    return value


def _find_header(text: str, path: Path, wanted: Collection[str], mend: str = "") -> tuple[int, str, list[str]]:
    """The widest early line that names a wanted column: titles and `sep=` lines come before it."""
    best: tuple[int, str, list[str]] | None = None
    seen: list[str] = []
    for index, line in enumerate(itertools.islice(io.StringIO(text, newline="\n"), TITLE_ROWS)):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:100_000].rstrip("\n")], delimiter=delimiter, skipinitialspace=True), [])
            names = [normal(cell) for cell in cells]
            seen = max(seen, [name for name in names if name], key=len) if index < 5 else seen
            wider = best is None or len(list(filter(None, names))) > len(list(filter(None, best[2])))
            if set(names) & set(wanted) and (wider or (best and best[0] == index and len(names) > len(best[2]))):
                best = index, delimiter if len(names) > 1 else NO_DELIMITER, names
    if best is None:
        name = next(iter(wanted))
        found = suggest(name, [cell[:30] for cell in seen[:12]], "It has")
        raise UsageError(f"{path}, line 1: no header row names a '{name}' column. {found}{mend}")
    return best


def csv_rows(text: str, path: Path, wanted: Collection[str], mend: str = "") -> Iterator[Row]:
    """Rows by normalised column name. The header is the row that has one of `wanted`."""
    csv.field_size_limit(limits.PROMPT_BYTES)
    skipped, delimiter, names = _find_header(text, path, wanted, mend)
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise UsageError(f"{path}, line {skipped + 1}: two columns are called '{twice[0]}'. Rename one.")
    lines = itertools.islice(io.StringIO(text, newline="\n"), skipped + 1, None)
    # Spaces after a closing quote are harmless, and the strict reader would refuse them.
    tidy = (line.rstrip(" \n") + "\n" if line.rstrip(" \n").endswith('"') else line for line in lines)
    reader = csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 2
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells[len(names) :]):
                raise UsageError(
                    f"{path}, line {line}: {len(cells)} cells under {len(names)} headers. "
                    f"Put quotes round text that holds {delimiter!r}."
                )
            if any(cells) and [normal(cell[:60]) for cell in cells] != names:
                yield line, dict(zip(names, cells, strict=False))
            line = skipped + 2 + reader.line_num
    except csv.Error as error:
        cause = "a cell is over the limit of 16 MiB" if "limit" in str(error) else "a quote is unclosed or stray"
        raise UsageError(f'{path}, line {line}: {cause}. Inside a quoted cell, write a quote as "".') from None
