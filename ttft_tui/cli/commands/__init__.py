"""A module per command.

`--help` imports them all. So each imports what does its work, and the libraries behind that, only when it runs.
"""

# Each command's module, in the order of `--help`.
MODULES = {
    "run": "run",
    "demo": "demo",
    "tap": "tap",
    "rerun": "rerun",
    "replay": "replay",
    "export": "export",
    "report": "report",
    "list": "list_",
    "audit": "audit",
    "capacity": "capacity",
    "compare": "compare",
    "watch": "watch",
    "import": "import_",
    "models": "models",
    "config": "config",
}
