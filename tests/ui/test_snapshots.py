"""Each screen at both sizes. After a change that is meant, run pytest with --snapshot-update and look."""

import pytest

from tests.ui.scenes import SCENES


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["80x24", "200x50"])
@pytest.mark.parametrize("name", SCENES)
def test_screen(snap_compare, name, size):
    scene = SCENES[name]
    assert snap_compare(scene.make(), terminal_size=size, run_before=scene.arrange)
