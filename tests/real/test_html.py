"""The HTML export, in a real Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import record, save
from tests.real.servers import program
from tests.tap.made_up import helpdesk
from tests.ui.scenes import calls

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


def test_it_opens_on_the_median_round_and_markup_stays_text(open_page):
    page = open_page()
    expect(page.locator("#round")).to_have_text("round 3 of 3")
    expect(page.locator(".said").first).to_have_text(MARKUP + "I am Claude.")
    expect(page.locator(".clock").first).to_have_text("0.30 sfirst token")
    assert page.locator("img, td b, h3 b").count() == 0 and page.evaluate("() => window.ran") is None
    assert page.locator("svg").count() == 2 and page.locator("#findings li").count() > 1
    page.click("#worst")
    expect(page.locator("#round")).to_have_text("round 2 of 3")


def test_the_views(open_page):
    page, seen = open_page(), []
    for view in ("reasoning", "placeholder", "blank", "buffered"):
        page.select_option("#view", view)
        for at in ("450", "700"):
            page.fill("#seek", at)
            reply = page.locator(".reply").first
            seen.append(
                "P" * ("Pondering" in reply.inner_text())
                + "…" * reply.locator(".placeholder").count()
                + "A" * ("script" in reply.inner_text())
            )
    assert seen == ["P", "PA", "…", "A", "", "A", "", ""]


def test_the_blind_test(open_page):
    page = open_page()
    page.click("#blind")
    for _ in range(3):
        expect(page.locator("#panes")).to_contain_text("I am ▒▒▒▒▒▒.")
        assert not re.search(r"zebra|yak|\d\.\d\d s| ms", page.inner_text("body"))
        page.locator(".pane", has_text="Pondering").locator("button").click()
    rows = [" ".join(text.split()) for text in page.locator("#reveal p").all_inner_texts()]
    assert rows[:2] == ["<b>zebra</b> 3/3", "yak 0/3"]
    assert rows[2:] == ["first token 3/3", "first answer 0/3", "total time 0/3", "first sentence 0/3"]


def test_a_phone_in_light_and_dark(open_page):
    grounds = set()
    for scheme in ("light", "dark"):
        page = open_page(viewport={"width": 360, "height": 740}, color_scheme=scheme, is_mobile=True, has_touch=True)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
        grounds.add(page.evaluate("() => getComputedStyle(document.body).backgroundColor"))
    assert len(grounds) == 2


def test_it_steps_through_a_conversations_turns(cli, open_page):
    assert cli("export", calls().path, "-o", "calls.html").code == 0
    page = open_page("calls.html", reduced_motion="reduce")
    while page.inner_text("#round") != "conversation 3, turn 8":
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
