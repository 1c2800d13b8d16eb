"""What the app asks of the thing that it shows. Each protocol adds to the one before.

Source      can be drawn       a replay
Feed        is still going     traffic that the app only looks on at
Steerable   takes commands     a race or a watch
"""

from typing import TYPE_CHECKING, Protocol

from ttft_tui.core import events
from ttft_tui.figures.state import Board
from ttft_tui.planning.setup import Setup
from ttft_tui.planning.typed_chat import TypedChat

if TYPE_CHECKING:
    from ttft_tui.recording.store import Stored


class Source(Protocol):
    @property
    def board(self) -> Board:
        """What the panes show."""

    @property
    def now_ns(self) -> int:
        """The present, on the clock of the board's events."""

    @property
    def finished_requests(self) -> int:
        """The pages read `parts` again whenever this changes."""

    def parts(self) -> "list[Stored]":
        """The recording so far. It is called off the event loop, and may read files."""


class Feed(Source, Protocol):
    @property
    def started(self) -> bool:
        """False while it waits for the user's word."""

    @property
    def activity(self) -> str | None:
        """What it is doing to get ready, in words for the user."""

    @property
    def running(self) -> bool:
        """It is ready, and not over."""

    @property
    def paused(self) -> bool: ...

    @property
    def over(self) -> bool: ...

    @property
    def expired(self) -> bool:
        """Its time is up, so the app closes."""

    def drain(self) -> list[events.Event]:
        """The events since the last call, which the board has followed. Raises a `TtftError` if it cannot go on."""


class Steerable(Feed, Protocol):
    @property
    def setup(self) -> Setup: ...

    @property
    def chat(self) -> TypedChat: ...

    @property
    def has_only_chatted(self) -> bool:
        """Its rounds have yet to be asked for."""

    def start(self) -> None: ...

    def pause(self, paused: bool) -> None: ...

    def again(self) -> None:
        """Runs the plan once more."""

    def ask(self, text: str) -> None:
        """Sends the next turn of the chat to every target."""

    def new_chat(self) -> None: ...

    def remove(self, label: str) -> None: ...
