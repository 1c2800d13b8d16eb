"""A fault in the engine's own code ends the run with its cause, and without a key."""

import pytest

KEY = "sk-test-4f9a1c7be2d0"
# Python runs a `sitecustomize` that it finds on its path, and so does the engine.
FAULT = """
import sys
from {module} import {owner}

def broken(*arguments):
    raise LookupError("no luck\\nwith {key} " + "." * 5000)

if "ttft_tui.engine" in sys.orig_argv:
    {owner}.{method} = broken
"""


@pytest.mark.parametrize(
    ("module", "owner", "method"),
    [
        ("ttft_tui.engine.scribe", "Scribe", "__init__"),
        ("ttft_tui.recording.recorder", "Recorder", "on_head"),
        ("ttft_tui.net.sweeper", "Sweeper", "_beat"),
        ("ttft_tui.engine.scribe", "Scribe", "end"),
    ],
)
def test_a_crash_is_told_with_its_cause(cli, serve, tmp_path, monkeypatch, module, owner, method):
    (tmp_path / "sitecustomize.py").write_text(FAULT.format(module=module, owner=owner, method=method, key=KEY))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = cli(f"m@{serve().url}", "-n", 1, "--header", f"X-Key: {KEY}")
    (line,) = [line for line in result.err.splitlines() if "LookupError" in line]
    assert (result.code, "LookupError: no luck with [hidden] ..." in line, len(line) < 500) == (1, True, True)
    assert "at sitecustomize.py:6" in line and KEY not in result.err + result.out
