"""Records the samples in recordings/ again, from real models served on this machine."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import msgspec
import polars as pl

from tests.helpers import COMMAND, ROOT
from tests.real import servers

# The table that says how each was made is also what makes it.
SAMPLES = re.findall(r"\| `(.+?)` \| `ttft-tui (.+?)` \|", (ROOT / "recordings/README.md").read_text())


def without_host_name(path: Path) -> None:
    info = msgspec.json.decode(pl.read_parquet_metadata(path)["ttft_tui"])
    info["environment"]["host"] = f"a {info['environment']['cores']}-core machine with no GPU"
    pl.read_parquet(path).write_parquet(path, metadata={"ttft_tui": msgspec.json.encode(info).decode()})


def main() -> None:
    with servers.ollama() as url:
        for name, flags in SAMPLES:
            path = ROOT / "recordings" / f"{name}.parquet"
            env = os.environ | {"OLLAMA_HOST": url, "TTFT_TUI_HOME": str(ROOT / ".cache/home")}
            subprocess.run([*COMMAND, *shlex.split(flags), "--no-ui", "-o", path, "--force"], env=env, check=True)
            without_host_name(path)


if __name__ == "__main__":
    main()
