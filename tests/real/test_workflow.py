import subprocess

import pytest

from tests.helpers import ROOT
from tests.real.servers import program

pytestmark = pytest.mark.real


def test_the_example_workflow_passes_actionlint():
    actionlint = program("actionlint")
    result = subprocess.run([actionlint, ROOT / "docs/examples/latency.yml"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
