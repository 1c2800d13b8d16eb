"""A live run: its servers, its engine, the board that follows it and the recording that it leaves."""

import dataclasses
import threading
from collections import deque
from pathlib import Path

from msgspec.structs import replace

from ttft_tui.config.schema import TargetEntry
from ttft_tui.core import events, limits
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import UsageError
from ttft_tui.core.plan import Add, Again, Ask, Command, Pause, Plan, Rejudge, Remove
from ttft_tui.figures.state import Board
from ttft_tui.fleet.fleet_plan import LAST_RECORDS_S
from ttft_tui.planning import review
from ttft_tui.planning.setup import Setup, resolve
from ttft_tui.planning.typed_chat import TypedChat
from ttft_tui.recording import journal
from ttft_tui.session.engine_process import Engine
from ttft_tui.session.file_limit import make_room
from ttft_tui.session.misnamed import Misnamed
from ttft_tui.session.recording_run import RecordingRun, give_back_name
from ttft_tui.session.servers import Servers, check_installed
from ttft_tui.session.sizing import size_prompts

FLEET = "ttft_tui.fleet"


def _make_room(setup: Setup, plan: Plan) -> str | None:
    """A cluster's workers have limits of their own."""
    if setup.options.cluster:
        return None
    return make_room(plan.stages, setup.settings.n, len(setup.endpoints), setup.settings.workers)


class LiveRun(RecordingRun):
    """Nothing is sent before `start`."""

    def __init__(self, setup: Setup, path: Path, interactive: bool = False) -> None:
        plan = setup.plan()
        try:
            check_installed(setup.endpoints)
            shortage = _make_room(setup, plan)
        except UsageError:
            give_back_name(path)
            raise
        settings = setup.settings
        load = settings if settings.is_load else None
        super().__init__(path, Board(settings.budget, plan.info.targets, plan.rounds, interactive, load=load))
        self.setup = setup
        self._has_fleet = setup.needs_fleet
        if self._has_fleet:
            self._patience_s = 2 * LAST_RECORDS_S
        self.chat = TypedChat(setup.system)
        self.has_only_chatted = False
        self._chat_first = False
        self._interactive = interactive
        self._servers = Servers(setup.settings.seed, self._say)
        self._misnamed = Misnamed()
        self._unsent: list[Command] = []  # given after `start`, but before the engine opened
        self._failure: Exception | None = None
        self._notices: deque[events.Event] = deque(events.Noticed(text) for text in setup.notices)
        if shortage:
            self.notify(shortage)

    def notify(self, text: str) -> None:
        """Any thread may call it. The notice comes out of `drain`."""
        self._notices.append(events.Noticed(text))

    def take_notices(self) -> list[events.Event]:
        taken = []
        while self._notices:
            taken.append(self._notices.popleft())
        return taken

    def _say(self, activity: str) -> None:
        self.activity = activity

    def warm(self) -> Engine:
        """Starts the engine's process, which sends nothing until `start` gives it the plan."""
        if self._engine is None:
            self._engine = Engine(self.setup.secrets, FLEET) if self._has_fleet else Engine(self.setup.secrets)
        return self._engine

    def start(self) -> None:
        """Returns at once. If servers or prompts cannot be made ready, `drain` raises why."""
        self.started = True
        # A daemon, so that a download under way cannot keep the process alive.
        threading.Thread(target=self._launch, args=[self.warm()], daemon=True).start()

    def _plan(self) -> Plan:
        written_to = str(journal.beside(self.path))
        return replace(
            self.setup.plan(), journal=written_to, interactive=self._interactive, chat_first=self._chat_first
        )

    def _launch(self, engine: Engine) -> None:
        try:
            self._start_servers()
            if self.setup.settings.lengths and not self.setup.is_rerun:
                self._size_prompts()
            plan = self._plan()
            engine.send(self.setup.fleet_plan(plan) if self._has_fleet else plan)
        except Exception as error:
            self._failure = error
        self.activity = None
        if self.closed:  # `close` may have come before a server had started
            self._servers.close()

    def _start_servers(self) -> None:
        served = tuple(self._servers.serve(endpoint) for endpoint in self.setup.endpoints)
        self.setup = dataclasses.replace(self.setup, endpoints=served)

    def _size_prompts(self) -> None:
        cases, notices = size_prompts(self.setup, self._say, stopped=lambda: self.closed)
        self.setup = dataclasses.replace(self.setup, cases=cases)
        for text in notices:
            self.notify(text)

    def drain(self, wait_s: float = 0) -> list[events.Event]:
        """The events since the last call, with the run's notices. The board has followed them."""
        taken = self._follow(wait_s)
        if self._engine and self._engine.gone:  # nothing drains a run that is over
            self._misnamed.wait()
        return self.take_notices() + taken + self._misnamed.take_notices()

    def _follow(self, wait_s: float = 0) -> list[events.Event]:
        if self._failure and not self.closed:
            self.seal()
            raise self._failure
        return super()._follow(wait_s)

    def _note(self, event: events.Event) -> None:
        if isinstance(event, events.Ended):
            self._misnamed.observe(event.record, self.setup.endpoints)
        elif isinstance(event, events.Opened):
            self._send_what_waited()

    def _send_what_waited(self) -> None:
        waiting = self._unsent
        self._unsent = []
        for command in waiting:
            self.send(command)

    def send(self, command: Command) -> None:
        if self._engine and self.running:
            self._engine.send(command)
        elif self.started:
            self._unsent.append(command)

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self.send(Pause(paused))

    def again(self) -> None:
        self.has_only_chatted = False
        self.pause(False)
        self.send(Again())

    def ask(self, text: str) -> None:
        """The next turn of the chat. A run that has not started sends this alone, and its rounds wait for `again`."""
        self.chat = self.chat.with_turn(text)
        if not self.started:
            self._chat_first = True
            self.has_only_chatted = True
            self.board.rounds = 0
            self.start()
        self.send(Ask(self.chat.case(self.setup.settings.cache[0])))

    def new_chat(self) -> None:
        self.chat = TypedChat(self.setup.system)

    def _store_budget(self, budget: Budget) -> None:
        options = replace(self.setup.options, budget=budget.name)
        settings = replace(self.setup.settings, budget=budget)
        self.setup = dataclasses.replace(self.setup, options=options, settings=settings)
        self.send(Rejudge(budget))

    def add(self, label: str, entry: TargetEntry) -> None:
        setup = self.setup
        targets = len(self.board.lanes) + 1
        streams = targets * max(setup.settings.concurrency, default=1)
        if targets > limits.TARGETS or streams > limits.STREAMS:
            limit = f"{limits.TARGETS} targets or {limits.STREAMS:,} streams"
            raise UsageError(f"That would be over the limit of {limit}. Remove one first.")
        make_room(setup.plan().stages, setup.settings.n, targets)
        endpoint = self._servers.serve(resolve(label, entry, setup.config, setup.options.warmup))
        self.setup = setup.with_target(entry, endpoint)
        self.send(Add(endpoint))
        for text in review.about_target(endpoint):
            self.notify(text)

    def remove(self, label: str) -> None:
        if not self.started:
            self.setup = self.setup.without_target(label)
        self.board.apply(events.Left(label))
        self.send(Remove(label))

    def close(self) -> None:
        super().close()
        self._servers.close()
