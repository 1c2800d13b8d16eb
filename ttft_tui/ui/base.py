"""What widgets and pages may ask of the app, without importing it."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar, cast

from textual.app import App
from textual.message_pump import MessagePump
from textual.notifications import SeverityLevel

from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import TtftError
from ttft_tui.core.text import one_line
from ttft_tui.figures.words import show_budget
from ttft_tui.ui.app_clock import AppClock
from ttft_tui.ui.bindings import Action, show_key
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.workspace import Workspace

T = TypeVar("T")
# Trouble stays up longer, as it says what to do next.
TOAST_S: dict[SeverityLevel, float] = {"information": 4, "warning": 10, "error": 10}


class Host(App[int | None]):
    """`busy` counts the jobs that are running aside."""

    palette: Palette
    actions: dict[str, Action]
    work: Workspace
    clock: AppClock
    busy = 0

    def wake(self) -> None:
        """Draws a frame now, and goes on drawing for as long as anything moves."""
        raise NotImplementedError

    def show_page(self, name: str) -> None:
        raise NotImplementedError

    def next_theme(self) -> None:
        raise NotImplementedError

    def choose_theme(self, name: str) -> None:
        raise NotImplementedError

    def open_settings(self, field: str = "", kind: str = "", recording: Path | None = None) -> None:
        """Those of what is open, or else of a rerun of this recording."""
        raise NotImplementedError

    def rejudge(self, budget: Budget) -> None:
        def done(put_into_effect: Callable[[], None]) -> None:
            put_into_effect()
            self.clear_notifications()
            self.tell(f"The same requests, judged by {show_budget(budget, long=True)}.")
            self.wake()

        self.aside(self.work.rejudging(budget), done)

    def key_for(self, action: str) -> str:
        return show_key(self.actions[action].keys)

    def tell(self, message: object, severity: SeverityLevel = "information") -> None:
        """A toast, whose words may come from outside and so are never markup."""
        timeout = self.clock.real_seconds(TOAST_S[severity])
        self.notify(one_line(str(message)), severity=severity, markup=False, timeout=timeout)

    def aside(
        self, job: Callable[[], T], done: Callable[[T], object], failed: Callable[[TtftError], object] | None = None
    ) -> None:
        """Runs slow work off the event loop. Unlike Textual's workers, it cannot delay quitting."""
        self.busy += 1
        outcome: Future[T] = Future()

        def finish() -> None:
            self.busy -= 1
            if not self.is_running:
                return
            try:
                done(outcome.result())
            except TtftError as error:
                if failed:
                    failed(error)
                else:
                    self.tell(error, "error")

        def work() -> None:
            try:
                outcome.set_result(job())
            except Exception as error:
                outcome.set_exception(error)
            with contextlib.suppress(RuntimeError):  # the app has closed
                self.call_later(finish)

        threading.Thread(target=work, daemon=True).start()


def host(node: MessagePump) -> Host:
    return cast(Host, node.app)
