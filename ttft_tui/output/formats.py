"""The choices that commands and dialogs offer. It imports nothing, so that `--help` stays quick."""

TABLES = ("summary", "requests", "chunks")
FORMATS = ("csv", "json", "parquet", "md", "html")
VIEWS = ("reasoning", "placeholder", "blank", "buffered")
