import subprocess
import sys
from pathlib import Path

from ttft_tui.config import api_keys


def test_a_value_in_dotenv_is_taken_as_written(monkeypatch):
    monkeypatch.setenv("OTHER", "filled")
    Path(".env").write_text("OUR_KEY=a${OTHER}b\nBARE_KEY\n")
    assert api_keys.find("OUR_KEY") == "a${OTHER}b"
    assert api_keys.find("BARE_KEY") is None


def test_a_bad_line_in_dotenv_is_skipped_in_silence():
    Path(".env").write_text("this is no setting\nOUR_KEY=found\n")
    # In a process of its own, as pytest would catch what is logged.
    probe = "from ttft_tui.config import api_keys; print(api_keys.find('OUR_KEY'))"
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("found\n", "")
