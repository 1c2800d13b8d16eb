"""The card and the clip."""

import io
import json
import re
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageSequence
from rich.cells import cell_len

from benchmarks import sharing
from tests.analysis.runs import KINDS, interleaved, rounds
from tests.fleet.virtual_search import search
from tests.helpers import record, save, timed_out
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.units import MS
from ttft_tui.output import card, exporting
from ttft_tui.output.drawing import raster, typeface, wrapping
from ttft_tui.output.drawing.marks import Words
from ttft_tui.output.excerpts import Arrival
from ttft_tui.output.film import reel
from ttft_tui.output.film.captions import Captions
from ttft_tui.output.reporting import Report

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = "</text><script>&\x1b]0;x\x07\x1b[2J\uffff"
OUR_CODES = re.compile(r"\x1b\[[\d;?]*[HJKhlm]")
CROWDED = {
    "many": lambda: [save("m.parquet", interleaved(*(rounds(f"model {n}", 100 * n, n=8) for n in range(1, 31))))],
    "long": lambda: [save("l.parquet", interleaved(*(rounds("很长的名字" * 9 + name, 300) for name in "abc")))],
}


def edges(words):
    width = typeface.width_of(words.text, words.size, words.bold)
    left = words.x - raster.BEFORE_ANCHOR[words.anchor] * width
    return left, words.y - 0.8 * words.size, left + width, words.y + 0.2 * words.size


@pytest.mark.parametrize("kind", KINDS | CROWDED)
def test_a_card_has_the_whole_answer_and_no_words_collide(kind):
    report = Report.of(Dataset((KINDS | CROWDED)[kind]()))
    drawing = card.drawing_of(report)
    words = [mark for mark in drawing.marks if isinstance(mark, Words)]
    letters = "".join(one.text for one in words).replace(" ", "")
    for wanted in (report.answer.text, report.provenance, report.picture.title if report.picture else ""):
        assert wanted.replace(" ", "") in letters
    assert any(one.text == "simulated" for one in words) == report.data.simulated
    assert drawing.height == card.HEIGHT or kind in CROWDED
    for one in words:
        left, top, right, bottom = edges(one)
        assert left > 0 and top > 0 and right < drawing.width and bottom < drawing.height, one
    for one, other in combinations(words, 2):
        (left, top, right, bottom), (other_left, other_top, other_right, other_bottom) = edges(one), edges(other)
        assert right <= other_left or other_right <= left or bottom <= other_top or other_bottom <= top, (one, other)


def test_a_card_carries_the_reasons_not_to_quote_it(cli):
    save("run.parquet", [record(round=1, flags=["client_lag"]), record(round=2)])
    root = ElementTree.fromstring(cli("export", "run.parquet", "--format", "svg").out)
    words = " ".join(element.text for element in root.iter(f"{SVG}text"))
    assert "2 requests are too few to pin down the slowest 5%" in words
    assert "this machine fell behind during 1 request" in words


def test_chinese_is_drawn_and_not_as_boxes(cli):
    save("run.parquet", rounds("a", 300))
    pictures = []
    for title in ("天气", "模型"):
        assert cli("export", "run.parquet", "-o", f"{title}.png", "--title", title).code == 0
        pictures.append(Image.open(f"{title}.png"))
    assert pictures[0].size == (2400, 1260)
    assert ImageChops.difference(*pictures).getbbox()


def hostile_run():
    return save("run.parquet", [record(target=HOSTILE, words=[HOSTILE, "你好"], prompt=HOSTILE), record(target="b")])


def test_outside_text_stays_text_in_svg(cli):
    root = ElementTree.fromstring(cli("export", hostile_run().path, "--format", "svg", "--title", HOSTILE).out)
    assert {element.tag.removeprefix(SVG) for element in root} == {"title", "style", "rect", "text"}
    assert root.find(f"{SVG}text").text.startswith("</text><script>&␛]0;x␇")


def events_of(cli, *arguments):
    header, *events = map(json.loads, cli("export", *arguments, "--format", "cast").out.splitlines())
    return header, [(at, output) for at, _, output in events]


def test_outside_text_stays_text_in_an_asciicast(cli):
    header, events = events_of(cli, hostile_run().path, "--title", HOSTILE)
    output = "".join(output for _, output in events)
    assert output.count("\x1b[2J") == 1 and "你好" in output
    assert not re.search("[\x00-\x1f]", OUR_CODES.sub("", output) + header["title"])
    for row in re.split(r"\x1b\[\d+;1H", output):
        assert cell_len(OUR_CODES.sub("", row)) <= header["width"]


def five_rounds():
    waits = [(900, 400), (300, 600), (100, 2000), (310, 590), (290, 3000)]
    records = [
        record(ms, target=name, round=number, words=[f"{name}{number}", " end"], gap_ms=500)
        for number, pair in enumerate(waits, 1)
        for name, ms in zip("ab", pair, strict=True)
    ]
    return save("run.parquet", records).path


@pytest.mark.parametrize(
    ("flags", "word", "at"), [([], "b2", 0.6), (["--round", "worst"], "b5", 3), (["--round", "3"], "b3", 2)]
)
def test_an_asciicast_plays_the_chosen_round_at_its_true_pace(cli, flags, word, at):
    _, events = events_of(cli, five_rounds(), *flags)
    assert next(when for when, output in events if word in output) == at
    assert "typically 300 ms" in events[1][1] and "typically 600 ms" in events[1][1]


def test_the_clip_of_a_search_is_from_the_level_that_its_answer_names():
    # The middle one of this search's rounds is at a level that missed.
    data = Dataset([search("ttft=200ms,p90=300ms,tps=100,slots=6")])
    (take,) = reel.reel_of(data).takes
    assert "serves about 12 " in Report.of(data).answer.text
    assert take.record.concurrency == 12


def frames_of(gif):
    """Each with the time at which it is shown."""
    at_ms = 0
    for frame in ImageSequence.Iterator(Image.open(gif)):
        yield at_ms, frame.convert("RGB")
        at_ms += frame.info["duration"]


def test_a_gif_keeps_the_pace_too(cli):
    assert cli("export", five_rounds(), "--round", "3", "-o", "clip.gif").code == 0
    frames = list(frames_of("clip.gif"))
    width = frames[0][1].width
    reply_of_b = [(at_ms, frame.crop((width // 2, 150, width, 200))) for at_ms, frame in frames]
    blank = reply_of_b[0][1]
    assert next(at_ms for at_ms, reply in reply_of_b if ImageChops.difference(reply, blank).getbbox()) == 2000
    assert frames[-1][0] == 2500


def test_a_long_round_gets_longer_frames_and_says_how_it_ended(cli):
    path = save("run.parquet", [record(), timed_out(240, target="hung")]).path
    _, events = events_of(cli, path)
    assert len(events) < 410
    assert [when for when, output in events if "timed out" in output] == [240]


def test_six_quick_panes_for_ten_seconds_stay_under_two_megabytes(cli):
    sharing.write_round(Path("run.parquet"), sharing.ENGLISH, per_s=1000)
    assert cli("export", "run.parquet", "-o", "clip.gif").code == 0
    assert Path("clip.gif").stat().st_size < 2e6


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_run_has_a_clip(kind):
    data = Dataset(KINDS[kind]())
    header, _, first, *_ = map(json.loads, io.BytesIO(b"".join(exporting.render(data, "summary", "cast"))))
    assert header["version"] == 2 and "waiting" in first[2]
    assert ("simulated" in first[2]) == data.simulated


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-o", "x.gif", "--round", "9"], "a number up to 5, p95 or worst"),
        (["-o", "x.gif", "--round", "median"], "There is no round 'median'"),
        (["-o", "x.gif", "--round", ""], "There is no round ''"),
        (["-o", "x.png", "--round", "1"], "Name a .gif or .cast"),
        (["-o", "x.png", "--table", "requests"], "holds no table"),
    ],
)
def test_bad_flags(cli, flags, words):
    cli("export", five_rounds(), *flags).refused(2, words)
    assert not list(Path().glob("*x.*"))


@given(st.text("ab 天。\n", max_size=60), st.integers(4, 12))
def test_wrapping_loses_no_letter_and_fits(text, width):
    lines = wrapping.wrap(text, width, cell_len)
    assert "".join("".join(lines).split()) == "".join(text.split())
    assert all(cell_len(line) <= width for line in lines)


@pytest.mark.parametrize("apart_ms", [0, 1, 200])
def test_a_pane_ends_full_with_the_last_word_on_time(apart_ms):
    arrivals = [Arrival(place * apart_ms * MS, "answer", f" w{place:02}") for place in range(23)]
    captions = Captions(arrivals, 8, cell_len, height=5)
    is_readable = apart_ms == 200
    for at_ns, _, word in arrivals if is_readable else arrivals[-1:]:
        rows = captions.at(at_ns)
        assert len(rows) <= 5 and rows[-1][0].endswith(word.strip())
    assert len(rows) == 5
