"""What the app has open: perhaps a feed, and replays on top of it. New runs start here and nowhere else."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ttft_tui.config import grammar
from ttft_tui.config.load import Loaded
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.config.shaping import shape
from ttft_tui.core.budget import Budget
from ttft_tui.core.choices import VIEWS
from ttft_tui.core.errors import UsageError
from ttft_tui.core.option_kinds import listed
from ttft_tui.core.options import Options
from ttft_tui.core.record import STARTED_BY_US
from ttft_tui.planning.settings import with_defaults
from ttft_tui.planning.setup import Setup, prepare
from ttft_tui.recording import placing
from ttft_tui.session.live import LiveRun
from ttft_tui.session.recording_run import RecordingRun
from ttft_tui.ui.source import Feed, Source, Steerable

if TYPE_CHECKING:
    from ttft_tui.planning.drafts.draft import Draft
    from ttft_tui.replay.player import Player

Entries = dict[str, TargetEntry]
Picked = list[tuple[str, TargetEntry]]


@dataclass
class Workspace:
    """`runs` are all the live runs of this sitting, to be saved at the end. Only the last goes on.

    `followed` is a feed that the app does not steer. It is shown for as long as there is no run.
    The first run that starts goes to the `named_path`, if the command line gave one.
    `earlier` is the recording that the last run took the place of. `unsent` is a draft that was left, with the one
    that it began as. The `commands` that were copied are printed at the end.
    A tap has `addresses`, each with the one that it stands for, and secrets that must stay `hidden`.
    """

    config: Config
    runs: list[LiveRun] = field(default_factory=list)
    players: "list[Player]" = field(default_factory=list)
    view: str = "reasoning"
    demo: bool = False
    offer: str = ""
    followed: Feed | None = None
    addresses: list[tuple[str, str]] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    named_path: Path | None = None
    earlier: Path | None = None
    unsent: tuple["Draft", "Draft"] | None = None
    commands: list[str] = field(default_factory=list)

    @property
    def _run(self) -> LiveRun | None:
        return self.runs[-1] if self.runs else None

    @property
    def live(self) -> Steerable | None:
        return self._run

    @property
    def feed(self) -> Feed | None:
        return self.live or self.followed

    @property
    def player(self) -> "Player | None":
        return self.players[-1] if self.players else None

    @property
    def source(self) -> Source | None:
        """What the pages are about."""
        return self.player or self.feed

    @property
    def watching(self) -> bool:
        """Whether the first page shows a watch, and not a race or a replay."""
        return self.live is not None and self.live.setup.settings.is_watch and not self.players

    @property
    def reopened_watch(self) -> Path | None:
        """Where it is, if all that is open is one recorded watch. That is shown as its history, in the Library."""
        player = self.player
        if player is None or player.is_following or self.feed:
            return None
        parts = player.parts()
        if len({part.name for part in parts}) > 1 or not parts[-1].info.settings.is_watch:
            return None
        first = parts[0]
        is_in_a_folder = first.name != first.path.stem
        return (first.path.parent if is_in_a_folder else first.path).absolute()

    @property
    def is_tapping(self) -> bool:
        """Whether the first page shows a live tap."""
        return bool(self.addresses) and self.source is self.followed

    @property
    def awaits_a_call(self) -> bool:
        return self.is_tapping and self.followed is not None and not self.followed.board.lanes

    @property
    def can_chat(self) -> bool:
        return self.player is None and self.live is not None and not self.live.board.load

    @property
    def secrets(self) -> list[str]:
        return [*self.hidden, *(secret for run in self.runs for secret in run.setup.secrets)]

    def next_view(self) -> None:
        place = VIEWS.index(self.view) + 1
        self.view = VIEWS[place % len(VIEWS)]

    def add(self, picked: Picked) -> None:
        """Lets the models join the race, or makes a new one with them. Those that replace a demo's wait to start."""
        run = self._run
        if run is None or self.demo:
            options = self.config.defaults or Options()
            self.open(self._prepare(self._newcomers(picked, options, taken={}), options), held=True)
        elif self._can_join(run, picked):
            for label, entry in self._newcomers(picked, run.setup.options, taken=dict(run.setup.entries)).items():
                run.add(label, entry)
        else:
            kept = _still_racing(run)
            newcomers = self._newcomers(picked, run.setup.options, taken=kept)
            self._carry_on(run, kept | newcomers)
        self.players.clear()

    def restart(self) -> None:
        """The same race as a new run, after this one has stopped for good."""
        if run := self._run:
            self._carry_on(run, _still_racing(run))

    def _can_join(self, run: LiveRun, picked: Picked) -> bool:
        """A model that needs a server, prompts of its own or turns with others needs a fresh run."""
        settings = run.setup.settings
        providers = [entry.provider for _, entry in picked]
        needs_server = any(provider in STARTED_BY_US for provider in providers)
        needs_own_prompts = bool(settings.lengths) or run.setup.is_rerun
        needs_turns = not settings.serial and any(self.config.providers[provider].local for provider in providers)
        return (
            run.running
            and settings.in_rounds
            and not run.setup.needs_fleet
            and not (needs_server or needs_own_prompts or needs_turns)
        )

    def _newcomers(self, picked: Picked, options: Options, taken: Entries) -> Entries:
        """The picked models, under labels that are not taken."""
        newcomers: Entries = {}
        for label, entry in picked:
            free_label = grammar.unique(label, [*taken, *newcomers])
            newcomers[free_label] = entry
        # A level that was set for every target holds for newcomers too, or the race would be unfair.
        shared_levels = [level for level in listed(options.reasoning) if "=" not in level]
        return shape(newcomers, Options(reasoning=shared_levels), self.config)

    def _prepare(self, entries: Entries, given: Options) -> Setup:
        # The entries are shaped already, and a key given for the kept ones must not reach the newcomers.
        options = replace(
            with_defaults(Options(), given), reasoning=None, body=None, header=None, key_env=None, tokenizer=None
        )
        if options.baseline not in entries:
            options = replace(options, baseline=None)
        config = replace(self.config, targets=entries)
        setup = prepare(list(entries), options, Loaded(config))
        # The levels are put back for whichever models are added next.
        return dataclasses.replace(setup, options=replace(options, reasoning=given.reasoning))

    def _carry_on(self, run: LiveRun, entries: Entries) -> None:
        setup = self._prepare(entries, run.setup.options)
        if run.setup.is_rerun or run.setup.settings.is_search:
            setup = setup.with_work_of(run.setup)
        self.open(setup, held=not run.started)

    def open(self, setup: Setup, held: bool = False) -> None:
        """A new run in place of the last, which is saved. Nothing is sent while it is `held`."""
        if self.addresses:
            raise UsageError("No other run can start while a tap is open. Quit the tap first.")
        previous = self._run
        if previous and previous.setup.settings.is_watch:
            previous.seal()  # the new one may need its folder
        run = self._new_run(setup)
        if self.player:
            self.earlier = self.player.parts()[-1].path
        elif previous and previous.finished_requests:
            self.earlier = previous.path
        if previous and not previous.started:
            self.runs.pop().seal()
        elif previous:
            previous.close()
        self.runs.append(run)
        self.players.clear()
        self.demo = self.demo and all(target.simulated for target in setup.targets)
        if not held:
            run.start()

    def _new_run(self, setup: Setup) -> LiveRun:
        if setup.settings.is_watch:
            from ttft_tui.watch.live import Outlets, WatchRun  # a race does not wait for these
            from ttft_tui.watch.watch_names import folder_for

            return WatchRun(setup, folder_for(setup), Outlets())
        path = self.named_path if self._is_first_to_start else None
        return LiveRun(setup, path or placing.destination(None, None, False, setup.kind()), interactive=True)

    @property
    def _is_first_to_start(self) -> bool:
        return not any(run.started for run in self.runs)

    def draft(self) -> "Draft":
        """The settings of what is open. For a replay it reads files, so call it off the event loop."""
        from ttft_tui.planning.drafts.draft import Draft

        source, run = self.source, self._run
        if run and source is run:
            return Draft.of(run.setup, _still_racing(run), self.config)
        if source and (parts := source.parts()):
            from ttft_tui.planning.drafts.of_recording import draft_of  # loads polars

            return draft_of(parts, source.board.budget, self.config)
        return Draft(self.config)

    @property
    def can_rejudge(self) -> bool:
        """A live search or watch goes by its budget, so another one means another run."""
        run = self._run
        if self.player or run is None:
            return self.source is not None
        return run.started and not (run.setup.settings.is_search or run.setup.settings.is_watch)

    def rejudging(self, budget: Budget) -> Callable[[], Callable[[], None]]:
        """A slow job, whose result puts the new budget into effect."""
        if player := self.player:
            from ttft_tui.replay.timeline import rejudged  # loads polars

            return lambda: partial(player.rejudge, rejudged(player.timeline, budget))
        feed = self.feed
        assert isinstance(feed, RecordingRun)
        read = feed.begin_rejudging()
        return lambda: partial(feed.rejudge, budget, read())


def _still_racing(run: LiveRun) -> Entries:
    """The run's targets, without those that the user has removed."""
    return {label: run.setup.entries[label] for label in run.board.lanes if label in run.setup.entries}
