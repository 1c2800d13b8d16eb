"""A live tap: its relay, the board that follows it and the recording that it leaves."""

import os
import time
from collections import Counter
from pathlib import Path

from ttft_tui.core import events, secrets
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Settings
from ttft_tui.core.record import RunInfo
from ttft_tui.figures.calls import CallLog
from ttft_tui.figures.state import Board
from ttft_tui.planning.setup import this_machine
from ttft_tui.recording import journal
from ttft_tui.session.engine_process import Engine
from ttft_tui.session.recording_run import RecordingRun, give_back_name
from ttft_tui.tap import keys
from ttft_tui.tap.tap_plan import CATCH_UP_S, TapPlan
from ttft_tui.tap.upstreams import Wiring

POLL_S = 0.05
# A path may hold an id, so there is no end to their kinds.
UNTIMED_KINDS_KEPT = 20


class TapRun(RecordingRun):
    """`untimed` counts what passed through and was not recorded, by its first few kinds."""

    _patience_s = 2 * CATCH_UP_S

    def __init__(self, wiring: Wiring, settings: Settings, tags: dict[str, str], path: Path, interactive: bool) -> None:
        calls = CallLog() if interactive else None
        super().__init__(path, Board(settings.budget, targets=[], rounds=0, tallied=interactive, calls=calls))
        self.wiring = wiring
        self.ports: list[int] = []
        self.untimed: Counter[str] = Counter()
        self.secrets = secrets.spellings([*wiring.secrets, *keys.in_environment(os.environ)])
        self._plan = TapPlan(
            info=RunInfo(started_at=time.time_ns(), settings=settings, tags=tags, environment=this_machine()),
            upstreams=wiring.upstreams,
            journal=str(journal.beside(path)),
            interactive=interactive,
            secrets=self.secrets,
        )

    def listen(self) -> None:
        """Returns once every port takes connections."""
        self._engine = Engine(self.secrets, module="ttft_tui.tap")
        self._engine.send(self._plan)
        self.started = True
        while not (self.ports or self.over):
            self._follow(POLL_S)
        if not self.ports:
            give_back_name(self.path)
            raise UsageError(self.board.halted.message if self.board.halted else "The tap did not start. Try again.")

    @property
    def addresses(self) -> list[tuple[str, str]]:
        """Each base URL to give an application, with the one that it stands for."""
        pairs = [(self.wiring.through_tap(base, self.ports), base) for base in self.wiring.bases]
        return [(secrets.public_url(ours), secrets.public_url(theirs)) for ours, theirs in pairs]

    def drain(self, wait_s: float = 0) -> list[events.Event]:
        """The events since the last call, which the board has followed."""
        return self._follow(wait_s)

    def _note(self, event: events.Event) -> None:
        if isinstance(event, events.Listening):
            self.ports = event.ports
        elif isinstance(event, events.Passed):
            has_room = event.what in self.untimed or len(self.untimed) < UNTIMED_KINDS_KEPT
            self.untimed[event.what if has_room else "others"] += 1
