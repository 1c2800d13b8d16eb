"""The choices that commands and dialogs offer. It imports next to nothing, so that `--help` stays quick."""

from typing import Literal

TABLES = ("summary", "requests", "chunks", "turns")
FORMATS = ("csv", "json", "parquet", "md", "html")
REPORT_FORMATS = ("text", "md", "html", "json")
VIEWS_OF_TEXT = ("reasoning", "placeholder", "blank", "buffered")
VIEWS = (*VIEWS_OF_TEXT, "spoken")
LEVELS = ("off", "low", "medium", "high")
Cache = Literal["bust", "prefix", "reuse"]
Connection = Literal["reuse", "new"]
History = Literal["live", "recorded"]
