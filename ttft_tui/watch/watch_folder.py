"""A watch's folder: the lock that keeps a second watch out, and the parts of its recording."""

import contextlib
import subprocess
from pathlib import Path

from ttft_tui.core import process
from ttft_tui.core.errors import FileError, file_error
from ttft_tui.recording import journal, names

# A sealer that is cut short loses nothing, as the next reader seals its journal.
SEALER_PATIENCE_S = 0.2


class WatchFolder:
    """It is ours from when this is made until `release`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sealers: list[subprocess.Popen[bytes]] = []
        try:
            path.mkdir(exist_ok=True)
            self._lock = (path / names.WATCH_LOCK).open("ab")
        except OSError as error:
            raise file_error("write to", path, error) from None
        if not journal.try_lock(self._lock):
            self._lock.close()
            raise FileError(f"Another watch is already writing {path}. Stop it, or give this one another --name.")

    @property
    def released(self) -> bool:
        return self._lock.closed

    def next_journal(self) -> Path:
        stems = [path.name.partition(".")[0] for path in self._path.glob(f"{journal.PART_PREFIX}*")]
        last = max(stems, default=f"{journal.PART_PREFIX}0")
        return journal.next_part(journal.beside(self._path / f"{last}{names.SUFFIX}"))

    def seal_leftovers(self) -> None:
        """Seals the journals that an earlier start left behind."""
        for part in names.files_in(self._path):
            if journal.beside(part).exists():
                self.seal_aside(part)

    def seal_aside(self, part: Path) -> None:
        """In a process of its own, so that ours never holds a day's rows or even loads polars."""
        self._forget_finished_sealers()
        self._sealers.append(process.spawn("ttft_tui.recording", str(part), stderr=subprocess.DEVNULL))

    def _forget_finished_sealers(self) -> None:
        finished = [sealer for sealer in self._sealers if sealer.poll() is not None]
        for sealer in finished:
            process.end(sealer)
            assert sealer.stdout
            sealer.stdout.close()
            self._sealers.remove(sealer)

    def release(self) -> None:
        for sealer in self._sealers:
            process.end(sealer, patience_s=SEALER_PATIENCE_S)
        self._lock.close()

    def seal_last_part(self) -> None:
        from ttft_tui.recording.store import seal  # loads polars

        parts = names.files_in(self._path)
        if parts:
            with contextlib.suppress(FileError):  # the journal stays, and opens just as well
                seal(parts[-1])
