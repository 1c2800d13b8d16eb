"""The most that we accept of anything. Each is refused at once, by name."""

MIB = 1024 * 1024

TARGETS = 64
STREAMS = 1024  # for each engine
WORKERS = 64  # on one machine
PROMPT_TOKENS = 2_000_000
PROMPT_BYTES = 16 * MIB
EVENT_BYTES = 16 * MIB
REPLY_BYTES = 64 * MIB
FILE_BYTES = 1024 * MIB
JSON_DEPTH = 100


class LimitError(ValueError):
    """Input went over a limit. The message names the limit, and callers add where it happened."""
