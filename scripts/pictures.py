"""Makes the pictures in the docs from simulated recordings. With a folder, it puts every screen there instead."""

import asyncio
import io
import os
import sys
import tempfile
from itertools import product
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.segment import Segment, Segments

from scripts.camera import photograph
from tests.helpers import ROOT
from tests.ui import driving
from tests.ui.scenes import SCENES, calls, demo
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.config import discovery, editing, themes
from ttft_tui.output import exporting
from ttft_tui.recording.store import Stored
from ttft_tui.ui.app import TtftApp

Size = tuple[int, int]

GALLERY_SIZES = ((80, 24), (200, 50))
STILLS = {
    "race": (126, 39),
    "stats": (140, 42),
    "settings": (126, 30),
    "four_views": (126, 24),
    "watch": (126, 32),
    "conversation": (140, 42),
    "spoken": (140, 36),
    "tap": (126, 36),
    "load": (140, 36),
}
# Enough for a theme and the soft edges of its letters, and it keeps the files small.
COLORS = 128


def picture(app: TtftApp) -> Image.Image:
    ansi = io.StringIO()
    console = Console(file=ansi, force_terminal=True, color_system="truecolor", width=app.size.width)
    for row in driving.screen(app):
        console.print(Segments([*row, Segment.line()]))
    return photograph(ansi.getvalue(), app.size.width)


def fresh_home(folder: str, theme: str = "dark") -> None:
    home = tempfile.mkdtemp(dir=folder)
    os.environ["TTFT_TUI_HOME"] = home
    os.chdir(home)
    editing.save(theme, "theme")


async def still(name: str, size: Size) -> Image.Image:
    scene = SCENES[name]
    app = scene.make()
    async with app.run_test(size=size) as pilot:
        await scene.arrange(pilot)
        return picture(app)


def export(part: Stored, out: Path) -> None:
    form = exporting.format_of(out)
    out.write_bytes(b"".join(exporting.render(Dataset([part]), "summary", form)))


async def draw_gallery(out: Path, scratch: str) -> None:
    for theme, name, (width, height) in product(themes.available(), SCENES, GALLERY_SIZES):
        fresh_home(scratch, theme)
        image = await still(name, (width, height))
        image.save(out / f"{theme}-{name}-{width}.png")


async def draw_for_docs(out: Path, scratch: str) -> None:
    out.mkdir(exist_ok=True)
    for name, size in STILLS.items():
        fresh_home(scratch)
        image = await still(name, size)
        image.quantize(COLORS).save(out / f"{name}.png", optimize=True)
    fresh_home(scratch)
    export(demo(), out / "race.gif")
    export(calls(), out / "card.png")


def main() -> None:
    # The pictures must not show what runs on this machine.
    ollama = discovery.Reach("ollama", host="localhost:11434", ready=True, note="running", models=("a:1b", "b:8b"))
    discovery.survey = lambda _: [ollama]
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) > 1:
            asyncio.run(draw_gallery(Path(sys.argv[1]).absolute(), scratch))
        else:
            asyncio.run(draw_for_docs(ROOT / "docs/pictures", scratch))


if __name__ == "__main__":
    main()
