"""See how long language models keep people waiting.

Only the names in `__all__` are public. The modules inside the package may change in any release.
"""

from ttft_tui.core.errors import FileError, TtftError, UsageError

__all__ = ["FileError", "TtftError", "UsageError"]
