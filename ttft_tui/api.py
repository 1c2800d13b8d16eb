"""The Python interface: `measure` and `load`."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

import polars as pl

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import shortfalls
from ttft_tui.config import load as configs
from ttft_tui.config import toml
from ttft_tui.core import events, examples
from ttft_tui.core.errors import TtftError, UsageError
from ttft_tui.core.options import Options, PathLike, RunOptions
from ttft_tui.planning.settings import with_defaults
from ttft_tui.planning.setup import prepare
from ttft_tui.recording import library, names, placing
from ttft_tui.recording.store import Stored
from ttft_tui.session.live import LiveRun

__all__ = ["Recording", "RunOptions", "load", "measure"]

# The longest that one wait for the run's events lasts, so that an interrupt is soon noticed.
POLL_S = 0.1


class Recording:
    """A run on disk. Its tables have the columns of `ttft-tui export`."""

    def __init__(self, path: Path, parts: list[Stored]) -> None:
        self.path = path
        self._data = Dataset(parts)

    def __repr__(self) -> str:
        return f"<Recording {self.path}>"

    def summary(self) -> pl.DataFrame:
        """A row per target and case."""
        return tables.table("summary", self._data)

    def requests(self, *, text: bool = False) -> pl.DataFrame:
        """A row per request. With `text`, also its prompt, reasoning and answer."""
        return tables.table("requests", self._data, text)

    def turns(self) -> pl.DataFrame:
        """A row per turn of a conversation."""
        return tables.table("turns", self._data)

    def chunks(self) -> pl.DataFrame:
        """A row per piece of a reply, with its time."""
        return tables.table("chunks", self._data)


def load(path: PathLike) -> Recording:
    """Opens a recording by its path, its name in the library, or "last"."""
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"load() takes a path or a name, not {type(path).__name__}. Try load('last').")
    found = names.find(os.fspath(path))
    return Recording(found, library.open_parts(found))


def measure(
    targets: str | Sequence[str],
    *,
    out: PathLike | None = None,
    name: str | None = None,
    force: bool = False,
    config: PathLike | None = None,
    **options: Unpack[RunOptions],
) -> Recording:
    """Races the targets and returns the recording, once the run is over.

    It uses no event loop and no signal handler, so it works in a notebook. A request that fails is a
    row of the recording, not an exception, and a run that fell short of its plan gives a warning. If it is
    interrupted, `load("last")` has what was finished.
    """
    given = _as_options(options)
    loaded = configs.load(Path(config) if config else None)
    setup = prepare(_as_targets(targets), with_defaults(given, loaded.config.defaults), loaded)
    path = placing.destination(Path(out) if out else None, name, force, setup.kind())
    live = LiveRun(setup, path)
    try:
        notices = _run_to_the_end(live)
    finally:
        parts = live.seal()

    halted = live.board.halted
    if halted and (halted.fatal or not parts):
        raise TtftError(halted.message)
    if not parts:
        raise TtftError("The run ended before any request did. Run it again.")
    if halted:
        notices.append(halted.message)
    recording = Recording(live.path, parts)
    notices += [finding.text for finding in shortfalls.fell_short(recording._data)]
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return recording


def _as_targets(targets: object) -> list[str]:
    given = [targets]
    if isinstance(targets, Iterable) and not isinstance(targets, str):
        given = list(targets)
    for target in given:
        if not isinstance(target, str):
            mend = f"Pass a list such as ['{examples.HOSTED}']."
            raise UsageError(f"measure() takes targets as text, not {type(target).__name__}. {mend}")
    return [str(target) for target in given]


def _as_options(keywords: RunOptions) -> Options:
    """Keywords are checked as a config file's [defaults] are."""
    values = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in keywords.items()}
    tidied = toml.tidy(values, Options, "measure()")
    return toml.convert(tidied, Options, "measure()")


def _run_to_the_end(live: LiveRun) -> list[str]:
    """Returns the run's notices."""
    notices = []
    live.start()
    while not live.over:
        for event in live.drain(wait_s=POLL_S):
            if isinstance(event, events.Noticed):
                notices.append(event.text)
    return notices
