import asyncio
import signal
from pathlib import Path

import polars as pl
import pytest

import ttft_tui


async def test_measure_works_inside_a_running_loop_and_leaves_signals_alone(serve):
    assert asyncio.get_running_loop()
    server, handlers = serve(), [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    Path("p.txt").write_text("Hi")
    run = ttft_tui.measure(f"m@{server.url}", n=2, concurrency=(1, 2), prompts=Path("p.txt"), tag=["a=b"], name="mine")
    assert handlers == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    assert run.summary().select("concurrency", "n", "tag_a").rows() == [(1, 2, "b"), (2, 2, "b")]
    assert run.requests(text=True)["answer"].to_list() == ["Hello there"] * 4
    assert isinstance(run.chunks(), pl.DataFrame) and len(run.chunks()) == 8
    for reference in ("mine", "last", run.path):
        assert ttft_tui.load(reference).requests().equals(run.requests())


def test_errors_are_ours():
    with pytest.raises(ttft_tui.UsageError, match="'timeout'"):
        ttft_tui.measure(["sim:wren"], timout="1s")
    with pytest.raises(ttft_tui.UsageError, match="openai"):
        ttft_tui.measure(["opnai:x"])
    with pytest.raises(ttft_tui.FileError, match="no recording"):
        ttft_tui.load("absent")


@pytest.mark.parametrize("given", [None, 5, [None], b"sim:swift"])
def test_what_is_no_target_or_name_is_a_usage_error(given):
    for call in (ttft_tui.measure, ttft_tui.load):
        with pytest.raises(ttft_tui.UsageError, match=f"^{call.__name__}.. takes"):
            call(given)
