"""The choices that commands and dialogs offer. It imports next to nothing, so that `--help` stays quick."""

from typing import Literal

TABLES = ("summary", "requests", "chunks", "turns")
CARD_FORMATS = ("png", "svg")
CLIP_FORMATS = ("gif", "cast")
FORMATS = ("csv", "json", "parquet", "md", "html", *CARD_FORMATS, *CLIP_FORMATS)
BINARY_FORMATS = ("parquet", "png", "gif")
REPORT_FORMATS = ("text", "md", "html", "json")
VIEWS_OF_TEXT = ("reasoning", "placeholder", "blank", "buffered")
VIEWS = (*VIEWS_OF_TEXT, "spoken")
LEVELS = ("off", "low", "medium", "high")
Cache = Literal["bust", "prefix", "reuse"]
Connection = Literal["reuse", "new"]
History = Literal["live", "recorded"]
