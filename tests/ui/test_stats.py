"""The Stats page: what it opens on, its table, its evidence, and how it follows a run."""

import pytest

from tests.analysis import runs
from tests.analysis.runs import KINDS, SPEECH, interleaved, rounds
from tests.helpers import in_memory
from tests.ui.driving import assert_shows, let_pass, press, screen, settle, text
from tests.ui.scenes import app_of, held
from tests.ui.test_source import MadeUpFeed
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.config import load, themes
from ttft_tui.output.reporting import Report
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.stats.pictures import Pictures
from ttft_tui.ui.widgets.stats.sections import Framing
from ttft_tui.ui.workspace import Workspace

SIZES = [(80, 24), (120, 35), (200, 50)]


class Recorded(MadeUpFeed):
    """A feed whose recording a test can swap for a longer one."""

    def __init__(self, parts):
        super().__init__()
        self.recorded = parts
        self.board.budget = parts[-1].info.settings.budget

    @property
    def finished_requests(self):
        return sum(len(part.records) for part in self.recorded)

    def parts(self):
        return self.recorded


def showing(parts):
    feed = Recorded(parts)
    return app_of(Workspace(load.load().config, followed=feed)), feed


def flowed(app):
    """The screen's words, as if no line were wrapped."""
    return " ".join(text(app).replace("▌", " ").split())


def order_of(app):
    listing = app.screen.page.table.listing
    return [row.identity[1] for row in listing.rows]


def chosen(app):
    return app.screen.page.table.listing.current.identity[1]


def place_of(app, words, on_the_line_with):
    y, line = next((y, line) for y, line in enumerate(text(app).splitlines()) if on_the_line_with in line)
    return line.index(words), y


@pytest.mark.parametrize("name", KINDS)
async def test_it_opens_on_the_answer_its_chart_and_the_table_at_every_size(name):
    parts = KINDS[name]()
    report = Report.of(Dataset(parts))
    app, _ = showing(parts)
    async with app.run_test(size=SIZES[0]) as pilot:
        await press(pilot, "2")
        for width, height in SIZES:
            await pilot.resize_terminal(width, height)
            await settle(pilot)
            assert report.answer.text in flowed(app)
            assert_shows(app, "Figures", "target", *([report.picture.title] if report.picture else []))
            page = app.screen.page
            assert sum(part.outer_size.height for part in page.children if part.display) == page.size.height


@pytest.mark.parametrize("name", ["race", "lengths", "tap"])
async def test_a_tiny_screen_keeps_the_answer(name):
    parts = KINDS[name]()
    app, _ = showing(parts)
    async with app.run_test(size=(40, 12)) as pilot:
        await press(pilot, "2")
        for size in [(12, 4), (30, 40), (160, 9), (40, 12)]:
            await pilot.resize_terminal(*size)
            await press(pilot, "o", "down", "enter", "pagedown", "enter")
        assert Report.of(Dataset(parts)).answer.headline in flowed(app)


async def test_keys_and_header_clicks_sort_the_table():
    app, _ = showing(runs.race())
    async with app.run_test(size=(120, 35)) as pilot:
        await press(pilot, "2")
        assert order_of(app) == ["heron", "swift", "albatross"]
        await press(pilot, "o")
        assert order_of(app) == ["albatross", "heron", "swift"]
        await press(pilot, "O")
        assert order_of(app) == ["swift", "heron", "albatross"]
        await pilot.click(offset=place_of(app, "typical", on_the_line_with="verdict"))
        await settle(pilot)
        assert order_of(app) == ["albatross", "heron", "swift"]  # by value: as text, 1.50 s is below 300 ms
        assert_shows(app, "typical▾", "albatross: over budget in 30 of 30 requests")


async def test_the_header_stays_while_the_rows_scroll():
    app, _ = showing(runs.labels())
    async with app.run_test(size=(80, 24)) as pilot:
        await press(pilot, "2", *["pagedown"] * 8)
        assert_shows(app, "verdict", "turn12  swift")


async def test_evidence_and_the_other_charts_unfold_and_fold_again():
    app, _ = showing(runs.race())
    async with app.run_test(size=(80, 24)) as pilot:
        await press(pilot, "2")
        assert "30 of 30 first tokens took" not in text(app)
        await press(pilot, "enter")
        assert_shows(app, "Choose swift", "What the answer rests on", "30 of 30 first tokens took over 1 s.")
        await press(pilot, "pagedown", "pagedown")
        assert_shows(app, "Choose swift", "First token over time")
        await press(pilot, "escape")
        assert_shows(app, "Wait for the first token", "verdict")
        await pilot.click(offset=place_of(app, "albatross", on_the_line_with="slow to start"))
        await settle(pilot)
        assert_shows(app, "What the answer rests on")


async def test_order_cursor_and_unfolding_outlast_a_refresh():
    app, feed = showing(runs.race())
    async with app.run_test(size=(120, 35)) as pilot:
        await press(pilot, "2", "o", "down", "enter")
        assert chosen(app) == "heron"
        feed.recorded = [in_memory(interleaved(feed.recorded[0].records, rounds("auk", 100)))]
        await let_pass(pilot, 1000)
        assert_shows(app, "Choose auk", "What the answer rests on")
        await press(pilot, "enter")
        assert (order_of(app), chosen(app)) == (["albatross", "auk", "heron", "swift"], "heron")


async def test_a_new_budget_judges_the_same_data_again_at_once_and_moves_the_bold_column():
    def bold_figures():
        return {segment.text.strip() for row in screen(app) for segment in row if segment.style and segment.style.bold}

    app, feed = showing([in_memory(rounds("a", 100, words=["Well", " yes.", " It", " is."], gap_ms=700))])
    async with app.run_test(size=(120, 35)) as pilot:
        await press(pilot, "2")
        assert "likely keeps" in flowed(app) and "118 ms" in bold_figures()
        feed.board.budget = SPEECH
        app.wake()
        await settle(pilot)
        assert "to the first sentence" in flowed(app) and "It misses the 1 s budget" in flowed(app)
        assert "1.52 s" in bold_figures() and "118 ms" not in bold_figures()


async def test_names_stay_text():
    app, _ = showing([in_memory(interleaved(rounds("[b]old[/x]\x1b", 300), rounds("通义千问", 600)))])
    async with app.run_test(size=(120, 35)) as pilot:
        await press(pilot, "2")
        assert_shows(app, "Choose [b]old[/x]␛", "[b]old[/x]␛: 30 of 30 requests kept the budget", "通义千问")


@pytest.mark.parametrize(
    ("make", "words"),
    [(app_of, "Press 1 to start a race, or 4 to open a recording."), (held, "Press 1 and then space to start.")],
)
async def test_with_nothing_to_show_it_says_what_to_press(make, words):
    app = make()
    async with app.run_test(size=(80, 24)) as pilot:
        await press(pilot, "2", "o", "O", "enter", "down")
        assert words in flowed(app)


def test_a_legend_wraps_between_its_entries():
    chart = Report.of(Dataset(runs.race())).other_charts[0]
    points = next(iter(chart.series.values()))
    names = ["wren", "heron, cold cache", "kestrel", "albatross"]
    chart = chart._replace(series=dict.fromkeys(names, points), x=chart.x._replace(budget=chart.x.scale.high))
    framing = Framing(Palette(themes.DEFAULT, themes.built_in()), in_boxes=True)
    pictures = Pictures(framing, plain=False)

    for width in range(40, 70):
        lines = pictures.draw(chart, width, height=14)
        shown = "\n".join("".join(segment.text for segment in line) for line in lines).replace("\xa0", " ")
        for entry in [*(f"● {name}" for name in names), "┄ budget"]:
            assert entry in shown, shown
