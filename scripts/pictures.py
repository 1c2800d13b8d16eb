"""Makes the README's pictures from a simulated recording. With a folder, it puts every screen there instead."""

import asyncio
import io
import os
import sys
import tempfile
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.segment import Segment, Segments

from scripts.camera import photograph
from tests.helpers import ROOT
from tests.ui import scenes
from tests.ui.test_snapshots import SCENES, arrange
from ttft_tui.config import discovery, editing, themes
from ttft_tui.core.units import MS

FRAME_MS = 80


def picture(app) -> Image.Image:
    console = Console(file=io.StringIO(), force_terminal=True, color_system="truecolor", width=app.size.width)
    console.print(Segments(segment for row in scenes.screen(app) for segment in (*row, Segment.line())))
    return photograph(console.file.getvalue(), app.size.width)


def fresh_home(folder: str, theme: str = "dark") -> None:
    os.environ["TTFT_TUI_HOME"] = home = tempfile.mkdtemp(dir=folder)
    os.chdir(home)
    editing.save(theme, "theme")


async def still(name: str, size: tuple[int, int]) -> Image.Image:
    async with (app := SCENES[name][0]()).run_test(size=size) as pilot:
        await arrange(pilot, name)
        return picture(app)


async def moving(path: Path) -> None:
    async with (app := SCENES["race"][0]()).run_test(size=(126, 39)) as pilot:
        player, frames = app.work.player, []
        player.paused, player.tick = False, lambda: None
        first, second = player.timeline.rounds[13:15]
        for at_ns in range(first.start_ns, second.end_ns + 700 * MS, FRAME_MS * MS):
            player.seek(at_ns)
            await scenes.settle(pilot)
            frames.append(picture(app))
    colors = frames[len(frames) // 3].quantize(128)
    first_frame, *rest = (frame.quantize(palette=colors, dither=Image.Dither.NONE) for frame in frames)
    first_frame.save(path, save_all=True, append_images=rest, duration=FRAME_MS, loop=0, optimize=True)


async def main(gallery: Path | None) -> None:
    discovery.survey = lambda _: [discovery.Reach("ollama", "localhost:11434", True, "running", ("a:1b", "b:8b"))]
    with tempfile.TemporaryDirectory() as folder:
        if gallery:
            for theme in themes.available():
                for name in SCENES:
                    for size in ((80, 24), (200, 50)):
                        fresh_home(folder, theme)
                        (await still(name, size)).save(gallery / f"{theme}-{name}-{size[0]}.png")
            return
        out = ROOT / "docs/pictures"
        out.mkdir(exist_ok=True)
        for name, size in (("stats", (140, 42)), ("four_views", (126, 24)), ("watch", (126, 32))):
            fresh_home(folder)
            (await still(name, size)).quantize(128).save(out / f"{name}.png", optimize=True)
        fresh_home(folder)
        await moving(out / "race.gif")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).absolute() if sys.argv[1:] else None))
