"""The paths that only macOS and Windows take, as far as they can be run here."""

import asyncio
import selectors
import socket
import sys
import types
from pathlib import Path

from tests.helpers import record, save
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
    save("ränking 1.parquet", [record(target="通义")])
    report, export = (launch(command, "ränking 1.parquet", text=False) for command in ("report", "export"))
    assert (b"likely pass" in report.communicate(timeout=60)[0], report.returncode) == (True, 0)
    assert "通义" in export.communicate(timeout=60)[0].decode()
