"""The HTML export, in a real Chromium."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.analysis.runs import KINDS, interleaved, rounds
from tests.helpers import record, save
from tests.real.servers import program
from tests.tap.made_up import helpdesk
from tests.ui.scenes import calls, demo
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.output import card, documents, exporting
from ttft_tui.output.drawing import typeface
from ttft_tui.output.drawing.marks import Words
from ttft_tui.output.reporting import Report

pytestmark = pytest.mark.real
MARKUP = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'><!-- {{ 7*7 }} "


@pytest.fixture
def open_page(cli):
    def pair(number, ms):
        return [
            record(
                ms,
                target="<b>zebra</b>",
                round=number,
                thoughts=["Pondering"],
                words=[MARKUP, " I am Claude."],
                gap_ms=300,
                prompt=MARKUP,
            ),
            record(ms + 50, target="yak", round=number, words=["Plain", " words"], gap_ms=20),
        ]

    save("run.parquet", [*pair(1, 100), *pair(2, 900), *pair(3, 300)])
    assert cli("export", "run.parquet", "-o", "run.html").code == 0
    problems = []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)

        def open_(name="run.html", **options):
            page = browser.new_page(offline=True, **options)
            page.on("pageerror", lambda error: problems.append(error))
            page.on("console", lambda message: problems.append(message.text))
            page.on(
                "request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url)
            )
            page.goto(Path(name).absolute().as_uri())
            return page

        yield open_
        browser.close()
    assert problems == []


def test_it_opens_on_a_typical_round_and_markup_stays_text(open_page):
    page = open_page()
    expect(page.locator("#round")).to_have_text("Round 3 of 3.")
    assert page.locator(".usual").all_inner_texts() == ["typically 300 ms", "typically 350 ms"]
    expect(page.locator(".said").first).to_have_text(MARKUP + "I am Claude.")
    expect(page.locator(".clock").first).to_have_text("0.30 sfirst token")
    assert page.locator("img, td b, h1 b, h3 b, .name b").count() == 0 and page.evaluate("() => window.ran") is None
    assert page.locator("svg").count() == 2 and "<b>zebra</b>" in page.inner_text("h1")
    page.click("#worst")
    expect(page.locator("#round")).to_have_text("Round 2 of 3.")


def test_the_views(open_page):
    page, seen = open_page(reduced_motion="reduce"), []
    for view in ("reasoning", "placeholder", "blank", "buffered"):
        page.select_option("#view", view)
        for at in ("450", "700"):
            page.fill("#seek", at)
            reply = page.locator(".reply").first
            seen.append(
                "P" * ("Pondering" in reply.inner_text())
                + "…" * reply.locator(".placeholder").count()
                + "A" * ("script" in reply.locator(".answer").inner_text())
            )
    assert seen == ["P", "PA", "…", "A", "", "A", "", ""]


def test_the_blind_test(open_page):
    page = open_page()
    page.click("#blind")
    for _ in range(3):
        expect(page.locator("#panes")).to_contain_text("I am ▒▒▒▒▒▒.")
        assert not re.search(r"zebra|yak|\d\.\d\d s| ms", page.inner_text("body"))
        page.locator(".pane", has_text="Pondering").locator("button").click()
    rows = [" ".join(text.split()) for text in page.locator("#reveal .score").all_inner_texts()]
    assert rows[:3] == ["<b>zebra</b> 3/3", "yak 0/3", "Can't tell 0/3"]
    assert rows[3:] == ["first token 3/3", "first answer 0/3", "total time 0/3", "first sentence 0/3"]


def test_a_double_click_is_one_vote_and_the_letters_are_revealed(open_page):
    page = open_page()
    page.click("#blind")
    expect(page.locator("#tie")).to_be_enabled()
    page.locator("#tie").dblclick()
    expect(page.locator("#tie")).to_be_enabled()
    page.locator("#tie").dispatch_event("click", {"detail": 2})  # as if the second click had been slow
    expect(page.locator("#heading")).to_have_text("Which feels faster? 2 of 3")
    page.locator(".pick").first.click()
    page.click("#blind")
    assert "Can't tell 1/2" in " ".join(page.inner_text("#reveal").split())
    first, second = page.locator("#reveal li").all_inner_texts()
    assert (
        first.startswith("You could not tell. A was") and second.startswith("You picked A. A was") and "yak" in second
    )


def test_a_paused_round_stays_when_the_view_changes(open_page):
    page = open_page(reduced_motion="reduce")
    page.fill("#seek", "450")
    page.select_option("#view", "buffered")
    assert (page.input_value("#seek"), page.inner_text("#play")) == ("450", "Play")


def test_two_recordings_keep_their_colours_and_their_own_questions(cli, open_page):
    for name, ms in (("monday", 300), ("tuesday", 600)):
        series = [rounds(target, ms + more, prompt=f"On {name}?") for target, more in (("b", 50), ("a", 0))]
        save(f"{name}.parquet", interleaved(*series))
    assert cli("export", "monday.parquet", "tuesday.parquet", "-o", "two.html").code == 0
    assert cli("compare", "monday.parquet", "tuesday.parquet", "--check", "-o", "compared.html").code == 3

    def colors(selector):
        return page.locator(selector).evaluate_all("all => all.map(one => getComputedStyle(one).color)")

    page = open_page("two.html")
    panes = dict(zip(page.locator(".pane h3").all_inner_texts(), colors(".pane h3"), strict=True))
    key = "#charts figure:first-child .key span[style]"
    assert panes == dict(zip((name[2:] for name in page.locator(key).all_inner_texts()), colors(key), strict=True))
    assert colors(".bar .name[style]") == list(panes.values()) and len(set(panes.values())) == 4
    assert page.inner_text("#prompt") == "" and "On tuesday?" in page.locator(".pane").last.inner_text()

    page = open_page("compared.html")
    assert page.locator(".check").inner_text().startswith("✗ The slowdown check failed.")
    assert page.locator(".side h2").all_inner_texts() == ["Before: monday", "After: tuesday"]
    assert set(colors(".bar .name[style]")) == set(colors(".pane h3"))


# Text that runs off the page, is cut, or lies on other text. A reply scrolls in its pane, so it is left out.
FLAWS = """() => {
  const width = document.documentElement.clientWidth;
  const flaws = document.documentElement.scrollWidth > width ? ["it scrolls sideways"] : [];
  const boxes = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement, text = node.data.trim();
    if (!text || parent.closest(".reply, select, title") || !parent.checkVisibility()) continue;
    const range = new Range();
    range.selectNodeContents(node);
    const frame = parent.closest("svg, td, .pane, .bar > span, body").getBoundingClientRect();
    for (const box of range.getClientRects()) {
      if (box.left < frame.left - 1 || box.right > frame.right + 1) flaws.push(`${text} is out of its place`);
      const meets = ([other, { left, right, top, bottom }]) => other !== node &&
        Math.min(right, box.right) - Math.max(left, box.left) > 1 &&
        Math.min(bottom, box.bottom) - Math.max(top, box.top) > box.height / 3;
      for (const [other] of boxes.filter(meets)) flaws.push(`${text} is on ${other.data}`);
      boxes.push([node, box]);
    }
  }
  return flaws;
}"""
LONG = "accounts/fireworks/models/llama-v3p1-405b-instruct-turbo"
PAGES = KINDS | {
    "long_names": lambda: [save("l.parquet", interleaved(*(rounds(f"{LONG}{n}", 300 * n) for n in range(1, 7))))]
}


@pytest.mark.parametrize("kind", PAGES)
def test_every_kind_of_run_on_a_phone_and_a_desktop(open_page, kind):
    """With PAGE_PICTURES set to a folder, it leaves a picture of each there."""
    report = Report.of(Dataset(PAGES[kind]()))
    Path("page.html").write_bytes(documents.render(report, "html"))
    grounds = set()
    for width in (375, 1280):
        page = open_page("page.html", viewport={"width": width, "height": 800}, reduced_motion="reduce")
        assert " ".join(page.inner_text("#answer").split()) == report.answer.text
        if report.picture:
            assert page.locator("figcaption").first.inner_text() == report.picture.title
        assert not re.search(r"p50|p95|[Mm]edian| --[a-z]| -n\b", page.inner_text("body"))
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            if folder := os.environ.get("PAGE_PICTURES"):
                page.screenshot(path=Path(folder, f"{kind}-{width}-{scheme}.png"), full_page=True)
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert page.evaluate(FLAWS) == []
        page.close()
    assert len(grounds) == 2


def test_the_search_for_flaws_finds_them(open_page):
    page = open_page(viewport={"width": 375, "height": 800})
    page.add_style_tag(content="#answer h1 { white-space: nowrap; margin-bottom: -2rem }")
    flaws = " ".join(page.evaluate(FLAWS))
    assert "scrolls sideways" in flaws and "out of its place" in flaws and " is on " in flaws


def test_controls_and_stopwatches_share_a_phones_screen(cli, open_page):
    assert cli("export", demo().path, "-o", "demo.html").code == 0
    page = open_page("demo.html", viewport={"width": 375, "height": 667})
    last_clock = page.locator(".clock").last.bounding_box()
    assert last_clock["y"] + last_clock["height"] - page.locator("#play").bounding_box()["y"] <= 667


def test_a_studys_round_names_its_case(open_page):
    Path("page.html").write_bytes(documents.render(Report.of(Dataset(KINDS["lengths"]())), "html"))
    assert re.fullmatch(r"Round \d+ of 40: \d,000 tokens\.", open_page("page.html").inner_text("#round"))


def test_a_card_in_svg_is_set_as_it_was_measured(open_page):
    data = Dataset([save("c.parquet", interleaved(rounds("通义千问", 300), rounds(MARKUP, 600)))])
    Path("card.svg").write_bytes(b"".join(exporting.render(data, "summary", "svg")))
    page = open_page("card.svg")
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(one => one.status))") == ["loaded"] * 2
    drawn = page.locator("text").evaluate_all("all => all.map(one => one.getComputedTextLength())")
    marks = [mark for mark in card.drawing_of(Report.of(data)).marks if isinstance(mark, Words)]
    assert drawn == pytest.approx([typeface.width_of(one.text, one.size, one.bold) for one in marks], rel=0.04, abs=2)
    assert page.evaluate("window.ran") is None


def test_it_steps_through_a_conversations_turns(cli, open_page):
    assert cli("export", calls().path, "-o", "calls.html").code == 0
    page = open_page("calls.html", reduced_motion="reduce")
    while page.inner_text("#round") != "Conversation 3, turn 8.":
        page.click("#on")
    page.fill("#seek", "2200")
    elephant, _, butterfingers = page.locator(".pane").all()
    assert elephant.locator(".asked").count() == 8
    assert "check_availability {" in elephant.locator(".answer .call").first.inner_text()
    assert elephant.locator(".answer .result:visible").count() == 2
    expect(butterfingers.locator(".clock")).to_contain_text("unusable")

    page.select_option("#view", "spoken")
    page.fill("#seek", "1000")
    assert elephant.locator(".sentence:visible").all_inner_texts() == ["Let me see."]
    assert re.fullmatch(r"··· 0\.5\d s of silence", elephant.locator(".silence").first.inner_text())

    page.click("#blind")
    expect(page.locator("#prompt")).to_contain_text("book a table")
    assert not re.search(r"elephant|\d\.\d\d s", page.inner_text("#panes"))


@pytest.mark.parametrize("width", [375, 1280])
def test_a_taps_timeline_opens_each_call(cli, open_page, width):
    helpdesk()
    assert cli("export", "app.parquet", "-o", "app.html").code == 0
    page = open_page("app.html", viewport={"width": width, "height": 900})
    second = page.locator("#calls details").nth(1)
    expect(second.locator("dl")).to_be_hidden()
    second.locator("summary").click()
    expect(second).to_contain_text("Since call 1, the system prompt changes")
    expect(second.get_by_text("You get 25 days")).to_be_visible()
    gap, waiting = (second.locator(f"i.{phase}").bounding_box()["width"] for phase in ("gap", "waiting"))
    assert gap / waiting == pytest.approx(900 / 520, rel=0.05)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
