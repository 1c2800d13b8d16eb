"""Reads a fleet's plan from stdin, runs it, and exits when it is done or stdin closes."""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from functools import partial
from typing import BinaryIO

from ttft_tui.core import events
from ttft_tui.core.errors import TtftError
from ttft_tui.core.process import raise_file_limit, take_stdin
from ttft_tui.engine import json_lines
from ttft_tui.engine.crash import exit_code_of
from ttft_tui.figures import stats
from ttft_tui.fleet.coordinator import Coordinator
from ttft_tui.fleet.fleet_plan import FleetPlan
from ttft_tui.fleet.members import LocalMember, Member
from ttft_tui.fleet.viewer import Viewer

# A viewer that was stopped, as by Ctrl-Z, must still learn what was sent. One that has gone breaks the pipe.
VIEWER_PATIENCE_S = 24 * 3600


def _members(fleet: FleetPlan) -> Sequence[Member]:
    if fleet.cluster is None:
        return [LocalMember(str(number + 1)) for number in range(fleet.plan.info.settings.workers)]
    from ttft_tui.fleet import cluster  # loads Dask

    return cluster.members(fleet, fleet.cluster)


def _listen(stdin: BinaryIO, coordinator: Coordinator) -> None:
    for command in json_lines.commands_in(stdin):
        coordinator.post(partial(coordinator.obey, command))
    coordinator.post(coordinator.dismiss)


def _run(stdin: BinaryIO, viewer: Viewer, secrets: list[str]) -> None:
    fleet = json_lines.read_plan(stdin, FleetPlan)
    if fleet is None:
        return
    secrets += [secret for endpoint in fleet.plan.endpoints for secret in endpoint.secrets]
    raise_file_limit()
    try:
        members = _members(fleet)
    except TtftError as error:
        viewer.emit(events.Halted(str(error), fatal=True))
        return
    if fleet.plan.info.settings.is_search:
        stats.verdict(1, 1)  # loading scipy takes a core, which a level must not have to share

    coordinator = Coordinator(fleet, members, viewer)
    signal.signal(signal.SIGTERM, lambda *_: coordinator.post(coordinator.dismiss))
    threading.Thread(target=_listen, args=[stdin, coordinator], daemon=True).start()
    coordinator.run()


def main() -> int:
    viewer = Viewer(sys.stdout.fileno())
    try:
        return exit_code_of(lambda secrets: _run(take_stdin(), viewer, secrets))
    finally:
        viewer.close(VIEWER_PATIENCE_S)


if __name__ == "__main__":
    os._exit(main())  # as the engine does, and for its reasons
