"""See how long language models keep people waiting.

Only the names in `__all__` are public. The modules inside the package may change in any release.
"""

import typing as _typing

from ttft_tui.core.errors import FileError, TtftError, UsageError

if _typing.TYPE_CHECKING:
    from ttft_tui.api import load, measure
else:

    def __getattr__(name: str) -> object:
        """Loads polars only on first use, as the engine and `--help` import this package too."""
        if name not in ("load", "measure"):
            raise AttributeError(f"module 'ttft_tui' has no attribute '{name}'")
        from ttft_tui import api

        return getattr(api, name)


__all__ = ["FileError", "TtftError", "UsageError", "load", "measure"]
