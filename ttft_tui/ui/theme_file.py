"""The file of the chosen theme, which is read again whenever it is saved."""

from pathlib import Path
from typing import NamedTuple

from ttft_tui.config import themes


class ThemeFile(NamedTuple):
    path: Path
    saved_at: float

    @classmethod
    def find(cls, name: str) -> "ThemeFile | None":
        try:
            path = themes.available()[name]
            return cls(path, saved_at=path.stat().st_mtime)
        except (KeyError, OSError):
            return None

    @property
    def name(self) -> str:
        return self.path.stem

    def was_saved_again(self) -> bool:
        return self.path.stat().st_mtime != self.saved_at
