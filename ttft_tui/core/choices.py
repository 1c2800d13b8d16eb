"""The choices that commands and dialogs offer. It imports next to nothing, so that `--help` stays quick."""

from typing import Literal

TABLES = ("summary", "requests", "chunks")
FORMATS = ("csv", "json", "parquet", "md", "html")
VIEWS = ("reasoning", "placeholder", "blank", "buffered")
LEVELS = ("off", "low", "medium", "high")
Cache = Literal["bust", "prefix", "reuse"]
Connection = Literal["reuse", "new"]
