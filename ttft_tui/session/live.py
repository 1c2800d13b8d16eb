"""A live run: its servers, its engine, the board that follows it and the recording that it leaves."""

import contextlib
import dataclasses
import threading
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ttft_tui.config.schema import TargetEntry
from ttft_tui.core import events, limits
from ttft_tui.core.errors import FileError, UsageError
from ttft_tui.core.plan import Add, Again, Ask, Case, Command, Pause, Plan, Remove
from ttft_tui.core.units import clock_ns
from ttft_tui.figures.state import Board
from ttft_tui.planning import prompts
from ttft_tui.planning.setup import Setup, resolve
from ttft_tui.recording import journal, names
from ttft_tui.session.engine_process import Engine
from ttft_tui.session.servers import Servers, check_installed

if TYPE_CHECKING:
    from ttft_tui.recording.store import Stored

TYPED = "typed"


class LiveRun:
    """Nothing is sent before `start`. It has `expired` when its time is up."""

    expired = False

    def __init__(self, setup: Setup, path: Path, interactive: bool = False) -> None:
        check_installed(setup.endpoints)
        self.setup, self.path = setup, path
        self.board = Board(setup.settings.budget, [e.target for e in setup.endpoints], setup.plan().rounds, interactive)
        self.activity: str | None = None
        self.started = self.paused = self.closed = False
        self.finished_requests = 0
        self._interactive = interactive
        self._servers = Servers(setup.settings.seed, self._say)
        self._engine: Engine | None = None
        self._origin_ns: int | None = None
        self._unsent: list[Command] = []
        self._failure: Exception | None = None
        self._notices: deque[events.Event] = deque(events.Noticed(text) for text in setup.notices)

    def notify(self, text: str) -> None:
        """Any thread may call it. The notice comes out of `drain`."""
        self._notices.append(events.Noticed(text))

    def take_notices(self) -> list[events.Event]:
        return [self._notices.popleft() for _ in range(len(self._notices))]

    def _say(self, activity: str) -> None:
        self.activity = activity

    def warm(self) -> Engine:
        """Starts the engine's process, which sends nothing until `start` gives it the plan."""
        self._engine = self._engine or Engine(self.setup.secrets)
        return self._engine

    def start(self) -> None:
        """Returns at once. If servers or prompts cannot be made ready, `drain` raises why."""
        self.started = True
        # A daemon, so that a download under way cannot keep the process alive.
        threading.Thread(target=self._launch, args=[self.warm()], daemon=True).start()

    def _plan(self) -> Plan:
        return replace(self.setup.plan(), journal=str(journal.beside(self.path)), interactive=self._interactive)

    def _launch(self, engine: Engine) -> None:
        try:
            served = tuple(self._servers.serve(endpoint) for endpoint in self.setup.endpoints)
            self.setup = dataclasses.replace(self.setup, endpoints=served)
            if self.setup.settings.lengths:
                from ttft_tui.session.sizing import size_prompts

                cases, notices = size_prompts(self.setup, self._say, lambda: self.closed)
                self.setup = dataclasses.replace(self.setup, cases=cases)
                for text in notices:
                    self.notify(text)
            engine.send(self._plan())
        except Exception as error:
            self._failure = error
        self.activity = None
        if self.closed:
            self._servers.close()

    @property
    def running(self) -> bool:
        return self._origin_ns is not None and not self.over

    @property
    def over(self) -> bool:
        return self.closed or bool(self._engine and self._engine.gone)

    @property
    def now_ns(self) -> int:
        return 0 if self._origin_ns is None else clock_ns() - self._origin_ns

    def drain(self, wait_s: float = 0) -> list[events.Event]:
        """The events since the last call, notices first. The board has followed them."""
        taken = self._follow(wait_s)
        return self.take_notices() + taken

    def _follow(self, wait_s: float = 0) -> list[events.Event]:
        """Folds the engine's events into the board, and returns them."""
        if self._failure and not self.closed:
            self.seal()
            raise self._failure
        taken = self._engine.take(wait_s) if self._engine else []
        for event in taken:
            self.board.apply(event)
            if isinstance(event, events.Ended):
                self.finished_requests += 1
            elif isinstance(event, events.Opened):
                self._origin_ns = event.origin_ns
                names.remember(self.path)
                for command in self._unsent[:]:
                    self.send(command)
        return taken

    def send(self, command: Command) -> None:
        if self._engine and self.running:
            self._engine.send(command)
        elif self.started:
            self._unsent.append(command)

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self.send(Pause(paused))

    def again(self) -> None:
        self.pause(False)
        self.send(Again())

    def ask(self, text: str) -> None:
        prompt = prompts.check_size(prompts.simple(text, self.setup.system), "The box")
        self.send(Ask(Case(prompts=[prompt], prompt_label=TYPED, cache=self.setup.settings.cache[0])))

    def add(self, label: str, entry: TargetEntry) -> None:
        setup = self.setup
        count = len(self.board.lanes) + 1
        if count > limits.TARGETS or count * max(setup.settings.concurrency, default=1) > limits.STREAMS:
            raise UsageError("That would be over the limit of 64 targets or 1,024 streams. Remove one first.")
        endpoint = self._servers.serve(resolve(label, entry, setup.config, setup.options.warmup))
        self.setup = setup.with_target(entry, endpoint)
        self.send(Add(endpoint))

    def remove(self, label: str) -> None:
        if not self.started:
            self.setup = self.setup.without_target(label)
        self.board.apply(events.Left(label))
        self.send(Remove(label))

    def parts(self) -> "list[Stored]":
        from ttft_tui.recording.library import open_parts

        return open_parts(self.path) if self.finished_requests else []

    def close(self) -> None:
        """Cancels what is open, and ends every process. The journal stays until `seal`."""
        self.closed = True
        if self._engine:
            self._engine.close()
        self._servers.close()

    def seal(self) -> "list[Stored]":
        """Closes the run and writes its recording. A run without requests leaves none."""
        self.close()
        self._follow()
        source = journal.beside(self.path)
        if self._origin_ns is None:  # the engine never began, so a journal with content is someone else's
            with contextlib.suppress(OSError):
                if not source.stat().st_size:
                    source.unlink()
            return []
        from ttft_tui.recording.store import seal

        try:
            seal(self.path, wait_s=5)
        except FileError as error:
            raise FileError(f"{error} The requests are safe in {source}, which replays and exports.") from None
        return self.parts()
