"""What a race, a watch and a tap share: a process that measures, a board that follows it, and a recording."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ttft_tui.core import events, process
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import FileError
from ttft_tui.core.record import Record
from ttft_tui.core.units import clock_ns
from ttft_tui.figures.shortfalls import RUNNING
from ttft_tui.figures.state import Board
from ttft_tui.recording import journal, names
from ttft_tui.session.engine_process import Engine

if TYPE_CHECKING:
    from ttft_tui.recording.store import Stored

# An engine that has just been ended may hold its journal a moment longer.
SEAL_PATIENCE_S = 5


def give_back_name(path: Path) -> None:
    """An empty journal only reserves a name. One with content is someone else's."""
    source = journal.beside(path)
    with contextlib.suppress(OSError):
        if source.stat().st_size == 0:
            source.unlink()


class RecordingRun:
    """It has `expired` when its time is up. `activity` is what is being made ready, before the first request."""

    expired = False
    _patience_s = process.PATIENCE_S

    def __init__(self, path: Path, board: Board) -> None:
        self.path = path
        self.board = board
        self.activity: str | None = None
        self.started = False
        self.paused = False
        self.closed = False
        self.finished_requests = 0
        self._engine: Engine | None = None
        self._origin_ns: int | None = None
        self._ended_meanwhile: list[Record] | None = None

    @property
    def running(self) -> bool:
        return self._origin_ns is not None and not self.over

    @property
    def over(self) -> bool:
        engine_gone = self._engine is not None and self._engine.gone
        return self.closed or engine_gone

    @property
    def now_ns(self) -> int:
        return 0 if self._origin_ns is None else clock_ns() - self._origin_ns

    def _follow(self, wait_s: float = 0) -> list[events.Event]:
        """Folds the engine's events into the board, and returns them."""
        taken = self._engine.take(wait_s) if self._engine else []
        for event in taken:
            self.board.apply(event)
            if isinstance(event, events.Ended):
                self.finished_requests += 1
                if self._ended_meanwhile is not None:
                    self._ended_meanwhile.append(event.record)
            elif isinstance(event, events.Opened):
                self._origin_ns = event.origin_ns
                names.remember(self.path)
            self._note(event)
        return taken

    def _note(self, event: events.Event) -> None:
        """Hears of each event once the board has."""

    def _has_requests(self) -> bool:
        return self.finished_requests > 0

    def parts(self) -> "list[Stored]":
        from ttft_tui.recording.library import open_parts  # loads polars

        ending = self.board.ending  # taken first, so that the journal holds all that came before it
        parts = open_parts(self.path) if self._has_requests() and names.exists(self.path) else []
        for part in parts:
            if part.live and ending != RUNNING:  # the engine stays for commands, so its journal has no end yet
                part.info = replace(part.info, ended=ending)
        return parts

    def begin_rejudging(self) -> Callable[[], list[Record]]:
        """Returns the slow job of reading what has ended so far, for `rejudge`. The run goes on meanwhile."""
        heard = self.finished_requests  # the journal may be ahead of the board
        self._ended_meanwhile = []
        return lambda: [record for part in self.parts() for record in part.records][:heard]

    def rejudge(self, budget: Budget, read: list[Record]) -> None:
        self.board.rejudge(budget, [*read, *(self._ended_meanwhile or [])])
        self._ended_meanwhile = None
        self._store_budget(budget)

    def _store_budget(self, budget: Budget) -> None:
        """Hears of a new budget once the board has."""

    def close(self) -> None:
        """Cancels what is open, and ends every process. The journal stays until `seal`."""
        self.closed = True
        if self._engine:
            self._engine.close(self._patience_s)

    def seal(self) -> "list[Stored]":
        """Closes the run and writes its recording. A run without requests leaves none."""
        self.close()
        self._follow()
        if self._origin_ns is None:
            give_back_name(self.path)
            return []

        from ttft_tui.recording.store import seal  # loads polars

        try:
            seal(self.path, wait_s=SEAL_PATIENCE_S)
        except FileError as error:
            source = journal.beside(self.path)
            raise FileError(f"{error} The requests are safe in {source}, which replays and exports.") from None
        return self.parts()
