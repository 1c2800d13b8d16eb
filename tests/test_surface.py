"""All that outside scripts may rely on. A line may be added to surface.txt, and never taken out."""

import inspect
import json
import os
import re
import subprocess
from typing import get_args

import click
import httpx

import ttft_tui
from tests.analysis.runs import KINDS
from tests.helpers import COMMAND, ROOT, documented_findings, record, save
from tests.real.servers import free_port
from ttft_tui.analysis.answer import statement
from ttft_tui.analysis.checks import Check, CheckName
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.api import Recording, RunOptions
from ttft_tui.cli import root
from ttft_tui.cli.commands import MODULES
from ttft_tui.config import load, schema, themes
from ttft_tui.core.allotment import Allotment
from ttft_tui.core.budget import Budget
from ttft_tui.core.options import Options, Settings
from ttft_tui.core.record import FLAGS, Price, RunInfo, Status, Target
from ttft_tui.drift.alert import Alert
from ttft_tui.drift.memory import Memory, Watched
from ttft_tui.output import documents
from ttft_tui.output.reporting import Report
from ttft_tui.recording import parquet
from ttft_tui.recording.importers.mapping import NAMES
from ttft_tui.sim.profile import DEMOS, Profile
from ttft_tui.ui.bindings import ACTIONS
from ttft_tui.watch.exporter import Exporter
from ttft_tui.watch.monitor import Monitor

# Where a reader looks each kind of name up.
KINDS_BY_PAGE = {
    "reference.md": ["command", "variable", "value of --sort", *(f"flag of {command}" for command in MODULES)],
    "configuration.md": [
        "key of Config",
        "key of Options",
        "key of TargetEntry",
        "key of Provider",
        "key of ModelRule",
        "key of MarkerEntry",
        "key of BudgetEntry",
        "key of Price",
        "action",
    ],
    "budgets.md": ["budget"],
    "export.md": ["value of --format", "value of --table", "python name", "python method", "python argument"],
    "ci.md": ["report key", "answer kind", "check"],
    "figures.md": ["status", "request flag", "summary column", "requests column", "chunks column", "turns column"],
    "findings.md": ["finding kind", "finding figure"],
    "import.md": ["import field", "value of --decimal"],
    "providers.md": ["provider"],
    "recordings.md": ["stored column", "metadata key"],
    "replay.md": ["value of --view"],
    "simulator.md": ["demo", "sim setting"],
    "themes.md": ["theme", "key of Theme", "key of Colors"],
    "watch.md": ["key of Alert", "status key", "metric"],
}


def watch_names():
    """The keys of the status file, and the metrics that Prometheus is served."""
    memory, target = Memory(1, {"a": Watched("")}), Target(label="a", model="a")
    status = Monitor(memory, Settings(), {}).status(0)
    port = free_port()
    exporter = Exporter(str(port), [target], {})
    served = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    exporter.close()
    return {"status key": [*status, *status["targets"]["a"]], "metric": re.findall(r"# TYPE (\w+)", served)}


def report_names():
    """Of a report in JSON. The tests of findings hold each kind to the figures in the manual."""
    keys = set()
    for make in KINDS.values():
        told = json.loads(documents.render(Report.of(Dataset(make()), checks=[Check("budget", [])]), "json"))
        chart = told["chart"] or {"points": []}
        keys.update(told, told["answer"], chart, *chart["points"], *told["checks"], *told["findings"], *told["runs"])
    source = "".join(path.read_text("utf-8") for path in (ROOT / "ttft_tui/analysis").rglob("*.py"))
    return {
        "report key": keys,
        "answer kind": get_args(statement.Kind),
        "check": get_args(CheckName),
        "finding kind": [*re.findall(r'Finding\(\s*"(\w+)"', source), *documented_findings()],
        "finding figure": [name for names in documented_findings().values() for name in names],
    }


def surface():
    """Each public name, with its kind."""
    for name in MODULES:
        for option in root.get_command(None, name).params:
            if isinstance(option, click.Option):
                yield from ((f"flag of {name}", spelling) for spelling in option.opts + option.secondary_opts)
                yield from ((f"value of {option.opts[-1]}", word) for word in getattr(option.type, "choices", ()))
    tables = schema.Config, Options, schema.TargetEntry, schema.Provider, schema.ModelRule, schema.BudgetEntry, Price
    for struct in (*tables, schema.MarkerEntry, themes.Theme, themes.Colors, Alert):
        yield from ((f"key of {struct.__name__}", field) for field in struct.__struct_fields__)
    config, run = load.load().config, ttft_tui.load(save("run.parquet", [record()]).path)
    source = "".join(path.read_text("utf-8") for path in (ROOT / "ttft_tui").rglob("*.py"))
    stored_with_a_run = RunInfo, Settings, Target, Budget, Allotment
    named = {
        "command": MODULES,
        "provider": config.providers,
        "budget": config.budgets,
        "theme": themes.available(),
        "demo": DEMOS,
        "sim setting": Profile.__dataclass_fields__,
        "action": [action.id for action in ACTIONS],
        "import field": NAMES,
        "status": get_args(Status),
        "request flag": FLAGS,
        "stored column": parquet.SCHEMA,
        "summary column": run.summary().columns,
        "requests column": run.requests(text=True).columns,
        "chunks column": run.chunks().columns,
        "turns column": run.turns().columns,
        **watch_names(),
        **report_names(),
        "metadata key": [name for struct in stored_with_a_run for name in struct.__struct_fields__],
        "variable": re.findall(r"TTFT_TUI_\w+", source),
        "python name": ttft_tui.__all__,
        "python method": [name for name in dir(run) if name[0] != "_" and isinstance(run, Recording)],
        "python argument": [*list(inspect.signature(ttft_tui.measure).parameters)[:-1], *RunOptions.__annotations__],
    }
    yield from ((kind, name) for kind, names in named.items() for name in names)


def test_the_surface_is_as_pinned():
    lines = (ROOT / "tests/surface.txt").read_text().splitlines()
    pinned = {(kind, name) for kind, _, names in (line.partition(": ") for line in lines) for name in names.split()}
    assert set(surface()) == pinned


def words_in_code(page):
    """The whole words that a page has in backticks. An example in a fenced block explains nothing, so none counts."""
    prose = re.sub(r"```.*?```", "", (ROOT / "docs" / page).read_text("utf-8"), flags=re.DOTALL)
    spans = re.findall(r"`([^`]+)`", prose)
    return {*spans, *re.findall(r"[\w-]+", " ".join(spans))}


def test_each_name_is_documented_as_code_on_its_own_page():
    page_of = {kind: page for page, kinds in KINDS_BY_PAGE.items() for kind in kinds}
    words = {page: words_in_code(page) for page in KINDS_BY_PAGE}
    # The page on Python links to the options, and does not list them again.
    names = set(surface()) - {("python argument", name) for name in Options.__struct_fields__}
    missing = {(page_of[kind], kind, name) for kind, name in names if name not in words[page_of[kind]]}
    assert sorted(missing) == []


def test_the_shell_completes_commands_flags_and_values(home):
    def complete(line):
        env = {"_TTFT_TUI_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return subprocess.run(COMMAND, env=os.environ | env, capture_output=True, text=True).stdout.split()

    assert complete("ttft-tui rep") == ["plain,replay", "plain,report"]
    assert complete("ttft-tui export last --table r") == ["plain,requests"]
    assert complete("ttft-tui openai:x --max-t") == ["plain,--max-tokens"]
    assert complete("ttft-tui --no-u") == ["plain,--no-ui"]
    assert complete("ttft-tui run --budget v") == ["plain,voice"]
    assert complete("ttft-tui replay nothing-like") == ["file,nothing-like"]
    save(home / "library/monday.parquet", [record()])
    (home / "config.toml").write_text('[targets.ours]\nmodel = "m"')
    assert (complete("ttft-tui compare last mon"), complete("ttft-tui ou")) == (["plain,monday"], ["plain,ours"])
    (home / "config.toml").write_text("not toml")
    assert complete("ttft-tui ou") == []
