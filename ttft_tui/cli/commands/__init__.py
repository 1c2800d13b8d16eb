"""A module per command."""

# Each command's module, in the order of `--help`.
MODULES = {
    "run": "run",
    "demo": "demo",
    "replay": "replay",
    "export": "export",
    "report": "report",
    "list": "list_",
    "audit": "audit",
    "compare": "compare",
    "watch": "watch",
    "import": "import_",
    "models": "models",
    "config": "config",
}
