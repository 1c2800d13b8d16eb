"""What the app has open: perhaps a live run, and replays on top of it."""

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
from ttft_tui.planning.setup import prepare
from ttft_tui.recording import placing
from ttft_tui.session.live import LiveRun

if TYPE_CHECKING:
    from ttft_tui.replay.player import Player


@dataclass
class Workspace:
    """`runs` are all the live runs of this sitting, to be saved at the end. Only the last goes on."""

    config: Config
    runs: list[LiveRun] = field(default_factory=list)
    players: "list[Player]" = field(default_factory=list)
    view: str = "reasoning"
    demo: bool = False
    offer: str = ""

    @property
    def live(self) -> LiveRun | None:
        return self.runs[-1] if self.runs else None

    @property
    def player(self) -> "Player | None":
        return self.players[-1] if self.players else None

    @property
    def source(self) -> "LiveRun | Player | None":
        return self.player or self.live

    @property
    def watching(self) -> bool:
        """Whether the first page shows a watch, and not a race or a replay."""
        return bool(self.live and self.live.setup.settings.is_watch and not self.players)

    def next_view(self) -> None:
        self.view = VIEWS[(VIEWS.index(self.view) + 1) % len(VIEWS)]

    def _can_join(self, live: LiveRun, entries: list[TargetEntry]) -> bool:
        """A model that needs a server, prompts of its own or turns with others needs a fresh run."""
        providers = [self.config.providers[entry.provider] for entry in entries]
        settings = live.setup.settings
        shares = any(provider.local for provider in providers) and not settings.serial
        ours = any(entry.provider in STARTED_BY_US for entry in entries)
        return live.running and not (self.demo or shares or ours or settings.lengths or not settings.in_rounds)

    def add(self, picked: list[tuple[str, TargetEntry]]) -> None:
        """Lets the models join the race, or starts a new one with them. They replace a demo's."""
        live = None if self.demo else self.live
        kept = {label: live.setup.entries[label] for label in live.board.lanes} if live else {}
        added: dict[str, TargetEntry] = {}
        joining = live is not None and self._can_join(live, [entry for _, entry in picked])
        for label, entry in picked:
            added[grammar.unique(label, [*(live.setup.entries if live and joining else kept), *added])] = entry
        options = (live.setup.options if live else self.config.defaults) or Options()
        # A level that was set for every target holds for newcomers too, or the race would be unfair.
        levels = [level for level in listed(options.reasoning) if "=" not in level]
        added = shape(added, Options(reasoning=levels), self.config)
        if live and joining:
            for label, entry in added.items():
                live.add(label, entry)
        else:
            self._restart(kept | added, options)
        self.players.clear()

    def restart(self) -> None:
        """The same race as a new run, after this one has stopped for good."""
        if live := self.live:
            demo = self.demo
            self._restart({label: live.setup.entries[label] for label in live.board.lanes}, live.setup.options)
            self.demo = demo

    def _restart(self, entries: dict[str, TargetEntry], options: Options | None) -> None:
        levels = options.reasoning if options else None
        # The kept entries are shaped already, and a key given for them must not reach the newcomers.
        options = replace(
            with_defaults(Options(), options), reasoning=None, body=None, header=None, key_env=None, tokenizer=None
        )
        if options.baseline not in entries:
            options = replace(options, baseline=None)
        setup = prepare(list(entries), options, Loaded(replace(self.config, targets=entries)))
        setup = dataclasses.replace(setup, options=replace(options, reasoning=levels))
        held = self.live if self.live and not self.live.started and not self.demo else None
        run = LiveRun(
            setup, held.path if held else placing.destination(None, None, False, setup.kind()), interactive=True
        )
        if held:  # nothing has been sent, and nothing is until the user says so
            self.runs.pop()
        elif self.live:
            self.live.close()
        self.demo = False
        self.runs.append(run)
        if not held:
            run.start()
