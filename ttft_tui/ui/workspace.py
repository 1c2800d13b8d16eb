"""What the app has open: perhaps a feed, and replays on top of it. New runs start here and nowhere else."""

import dataclasses
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ttft_tui.config import grammar
from ttft_tui.config.load import Loaded
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.config.shaping import shape
from ttft_tui.core.choices import VIEWS
from ttft_tui.core.option_kinds import listed
from ttft_tui.core.options import Options
from ttft_tui.core.record import STARTED_BY_US
from ttft_tui.planning.settings import with_defaults
from ttft_tui.planning.setup import Setup, prepare
from ttft_tui.recording import placing
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.source import Feed, Source, Steerable

if TYPE_CHECKING:
    from ttft_tui.replay.player import Player

Entries = dict[str, TargetEntry]
Picked = list[tuple[str, TargetEntry]]


@dataclass
class Workspace:
    """`runs` are all the live runs of this sitting, to be saved at the end. Only the last goes on.

    `followed` is a feed that the app does not steer. It is shown for as long as there is no run.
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
    def is_tapping(self) -> bool:
        """Whether the first page shows a live tap."""
        return bool(self.addresses) and self.source is self.followed

    @property
    def awaits_a_call(self) -> bool:
        return self.is_tapping and self.followed is not None and not self.followed.board.lanes

    @property
    def secrets(self) -> list[str]:
        return [*self.hidden, *(secret for run in self.runs for secret in run.setup.secrets)]

    def next_view(self) -> None:
        place = VIEWS.index(self.view) + 1
        self.view = VIEWS[place % len(VIEWS)]

    def add(self, picked: Picked) -> None:
        """Lets the models join the race, or starts a new one with them. They replace a demo's."""
        run = self._run
        if run is None or self.demo:
            options = self.config.defaults or Options()
            self._open_run(self._newcomers(picked, options, taken={}), options)
        elif self._can_join(run, picked):
            for label, entry in self._newcomers(picked, run.setup.options, taken=dict(run.setup.entries)).items():
                run.add(label, entry)
        else:
            kept = _still_racing(run)
            newcomers = self._newcomers(picked, run.setup.options, taken=kept)
            self._open_run(kept | newcomers, run.setup.options, carries_on=True)
        self.demo = False
        self.players.clear()

    def restart(self) -> None:
        """The same race as a new run, after this one has stopped for good."""
        if run := self._run:
            self._open_run(_still_racing(run), run.setup.options, carries_on=True)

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

    def _open_run(self, entries: Entries, options: Options, carries_on: bool = False) -> None:
        setup = self._prepare(entries, options)
        previous = self._run
        if previous and carries_on and (previous.setup.is_rerun or previous.setup.settings.is_search):
            setup = setup.with_work_of(previous.setup)
        if previous and not previous.started and not self.demo:
            # The race is held: nothing has been sent, and nothing is until the user says so.
            self.runs[-1] = LiveRun(setup, previous.path, interactive=True)
            return
        path = placing.destination(None, None, False, setup.kind())
        run = LiveRun(setup, path, interactive=True)
        if previous:
            previous.close()
        self.runs.append(run)
        run.start()


def _still_racing(run: LiveRun) -> Entries:
    """The run's targets, without those that the user has removed."""
    return {label: run.setup.entries[label] for label in run.board.lanes if label in run.setup.entries}
