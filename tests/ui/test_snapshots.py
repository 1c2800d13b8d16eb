"""Each screen at both sizes. After a change that is meant, run pytest with --snapshot-update and look."""

import pytest

from tests.ui.scenes import SCENES
from ttft_tui.planning import settings


@pytest.fixture(autouse=True)
def one_seed(monkeypatch):
    """The seed picks the question that the settings' preview shows."""
    monkeypatch.setattr(settings, "DRAWN_SEEDS", 1)


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["80x24", "200x50"])
@pytest.mark.parametrize("name", SCENES)
def test_screen(snap_compare, name, size):
    scene = SCENES[name]
    assert snap_compare(scene.make(), terminal_size=size, run_before=scene.arrange)
