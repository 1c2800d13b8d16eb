"""The paths that only macOS and Windows take, as far as they can be run here."""

import asyncio
import contextlib
import select
import selectors
import socket
import subprocess
import sys
import types
from pathlib import Path

import pytest

from tests.helpers import record, save
from ttft_tui.core import process
from ttft_tui.net import loop
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.recording import journal


async def test_a_selector_that_cannot_be_waited_on_as_on_windows(monkeypatch):
    monkeypatch.setenv("TTFT_TUI_CLOCK", "portable")
    monkeypatch.setattr(selectors, "DefaultSelector", selectors.SelectSelector)
    sweeper, (ours, theirs) = Sweeper(), socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        packets = asyncio.Queue()
        sweeper.listen(sweeper.adopt(ours), packets.put_nowait)
        theirs.send(b"hello")
        (packet,) = await asyncio.wait_for(packets.get(), 30)
        theirs.close()
        (end,) = await asyncio.wait_for(packets.get(), 30)
        assert (packet.data, packet.by_kernel, end.data) == (b"hello", False, b"")
    sweeper.close()


def test_the_windows_lock_is_past_the_end_and_leaves_the_position_alone(monkeypatch):
    held = []

    def locking(fd, mode, size):
        if file.tell() in held:
            raise PermissionError
        held.append(file.tell())

    Path("j").write_text("data")
    with Path("j").open("rb", buffering=0) as file, monkeypatch.context() as patch:
        patch.setattr(journal, "msvcrt", types.SimpleNamespace(locking=locking, LK_NBLCK=2), raising=False)
        patch.setattr(sys, "platform", "win32")
        assert [journal.try_lock(file), journal.try_lock(file), file.read()] == [True, False, b"data"]
    assert held[0] > 2**32


def test_a_console_that_is_not_utf_8(launch, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    save("ränking 1.parquet", [record(target="通义"), record(target="通义", round=2)])
    report, export = (launch(command, "ränking 1.parquet", text=False) for command in ("report", "export"))
    assert (b"likely pass" in report.communicate(timeout=60)[0], report.returncode) == (True, 0)
    assert "通义" in export.communicate(timeout=60)[0].decode()


@pytest.fixture
def windows_select(monkeypatch):
    """Only `select`, for a few sockets at a time and never for none. Returns the timeouts that it was given."""
    most, timeouts = 8, []

    def limited(_, readers, writers, errors, timeout):
        if not 0 < max(len(readers), len(writers)) <= most:
            raise ValueError("too many file descriptors in select(), or none")
        timeouts.append(timeout)
        return select.select(readers, writers, errors, timeout)

    monkeypatch.setenv("TTFT_TUI_CLOCK", "portable")
    monkeypatch.setattr(loop, "GROUP_SOCKETS", most)
    monkeypatch.setattr(selectors, "DefaultSelector", selectors.SelectSelector)
    monkeypatch.setattr(selectors.SelectSelector, "_select", limited)
    return timeouts


def test_more_sockets_than_one_select_takes(windows_select):
    async def main(pairs):
        sweeper, heard = Sweeper(), asyncio.Queue()
        for ours, _ in pairs:
            ours.setblocking(False)
            sweeper.listen(sweeper.adopt(ours), heard.put_nowait)
        for number, (_, theirs) in enumerate(pairs):
            theirs.send(b"%d" % number)
            assert [packet.data for packet in await heard.get()] == [b"%d" % number]
        for _, theirs in pairs:
            theirs.close()
            assert [packet.data for packet in await heard.get()] == [b""]
        sweeper.sweep()
        sweeper.close()

    with contextlib.ExitStack() as stack, asyncio.Runner(loop_factory=loop.ExactLoop) as runner:
        pairs = [[stack.enter_context(end) for end in socket.socketpair()] for _ in range(30)]
        runner.run(asyncio.wait_for(main(pairs), 60))


def test_no_wait_is_left_to_a_tick_that_could_overshoot_it(windows_select):
    with asyncio.Runner(loop_factory=loop.ExactLoop) as runner:
        runner.run(asyncio.sleep(0.002))
        assert set(windows_select) == {0}
        runner.run(asyncio.sleep(0.3))
        assert max(windows_select) <= 0.3 - loop.TICK_S


def test_a_helper_waits_for_its_parent_without_holding_stdin():
    program = (
        "import sys, time; from ttft_tui.core.process import exit_with_parent; exit_with_parent();"
        "print(repr(sys.stdin.read()), flush=True); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as helper:
        answered, _, _ = select.select([helper.stdout], [], [], 60)
        said = helper.stdout.readline() if answered else None
        process.end(helper, patience_s=60)
        assert (said, helper.returncode) == (b"''\n", 0)
