"""Every benchmark, each in a process of its own, so that one that fails does not cost the hour of the others."""

import subprocess
import sys

BENCHMARKS = (
    "clock",
    "cost",
    "app",
    "library",
    "scale",
    "importing",
    "sharing",
    "tap",
    "crowds",
    "conversations",
    "planted",
    "detector",
    "spells",
)

if __name__ == "__main__":
    failed = []
    for name in BENCHMARKS:
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"These benchmarks failed: {', '.join(failed)}.")
