"""Driving the app on a clock that stands still until a test moves it, and reading its screen."""

import asyncio
import time

from ttft_tui.core.units import MS, UNITS
from ttft_tui.ui.app_clock import AppClock
from ttft_tui.ui.frames import COAST_FRAMES

# How often to look for what a thread or a process has done, and when to call it hung.
POLL_S = 0.02
HUNG_S = 120


class HandTicker:
    def __init__(self, owner, callback):
        self._owner = owner
        self._callback = callback
        self._paused = False

    def pause(self):
        self._paused = True

    def resume(self):
        self._paused = False

    def reset(self):
        self.resume()

    def fire(self):
        if not self._paused and self._owner.is_attached:
            self._owner.call_later(self._callback)


class HandClock(AppClock):
    def __init__(self):
        self._now_ns = UNITS["h"]  # a clock's zero means nothing
        self._tickers = []

    def now_ns(self):
        return self._now_ns

    def every(self, seconds, owner, callback):
        self._tickers.append(HandTicker(owner, callback))
        return self._tickers[-1]

    def real_seconds(self, seconds):
        """A toast stays up for the whole test."""
        return seconds + HUNG_S

    def advance(self, ms):
        """Moves on, and fires each ticker that is not paused once, whatever its interval."""
        self._now_ns += ms * MS
        for ticker in self._tickers:
            ticker.fire()


def screen(app):
    """What is on the screen, as rows of segments."""
    return [list(strip) for strip in app.screen._compositor.render_strips()]


def text(app):
    return "\n".join("".join(segment.text for segment in row) for row in screen(app))


def assert_shows(app, *texts):
    shown = text(app)
    missing = [words for words in texts if words not in shown]
    assert not missing, f"{missing} is not on:\n{shown}"


def _tasks_can_run():
    return bool(asyncio.get_running_loop()._ready)


def _paint(app):
    """Does at once the layout and painting that each screen has put off until its next update."""
    for open_screen in app.screen_stack:
        if open_screen._update_timer._active.is_set():
            open_screen._on_timer_update()


def _awaits_something(app):
    """A job on a thread, a search in the command palette, or a step that Textual puts off for a moment."""
    searching = any(not worker.is_finished for worker in app.workers)
    put_off = app._resize_event is not None or app._batch_count > 0
    return app.busy > 0 or searching or put_off


async def _finish_work(app):
    """Returns when every message is handled, every job is done, and the screen is laid out and painted."""
    deadline = time.monotonic() + HUNG_S
    while app.is_running and app._exception is None:
        assert time.monotonic() < deadline, "the app never came to rest"
        if not _tasks_can_run():
            _paint(app)
        if _tasks_can_run():
            await asyncio.sleep(0)
        elif _awaits_something(app):
            await asyncio.sleep(POLL_S)
        else:
            return


async def _frame(app, after_ms):
    await _finish_work(app)
    app.clock.advance(after_ms)
    await _finish_work(app)


async def settle(pilot):
    """Lets the app draw the frames that it draws after any change. No time passes."""
    for _ in range(COAST_FRAMES):
        await _frame(pilot.app, after_ms=0)


async def press(pilot, *keys):
    """One at a time, each when the app has done all that the last one asked."""
    await settle(pilot)
    for key in keys:
        await pilot.press(key)
        await _frame(pilot.app, after_ms=0)
    await settle(pilot)


async def let_pass(pilot, ms):
    await settle(pilot)
    await _frame(pilot.app, after_ms=ms)
    await settle(pilot)


async def seek(pilot, at_ns):
    """Moves the replay as the seek bar would."""
    pilot.app.work.player.seek(at_ns)
    pilot.app.wake()
    await settle(pilot)


async def until(pilot, condition):
    """For what an engine does, in its own time. The app's clock runs meanwhile."""
    deadline = time.monotonic() + HUNG_S
    while not condition():
        assert pilot.app.is_running and time.monotonic() < deadline, f"It never happened on:\n{text(pilot.app)}"
        await asyncio.sleep(POLL_S)
        await _frame(pilot.app, after_ms=100)


async def until_shown(pilot, *texts):
    def all_shown():
        shown = text(pilot.app)
        return all(words in shown for words in texts)

    await until(pilot, all_shown)
