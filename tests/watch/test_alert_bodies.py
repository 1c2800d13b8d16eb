"""Each chat service gets an alert in its own shape, with outside text as text."""

import json

import pytest

from ttft_tui.drift.alert import Alert
from ttft_tui.watch.alert_bodies import body

TEXT = "m is failing: @everyone <!channel> **[a](b)**"


def sent_to(url, text=TEXT):
    return json.loads(body(Alert(text=text, event="start"), url))


def test_discord_gets_content_that_fits_and_mentions_nobody():
    url = "https://canary.discord.com/api/webhooks/1/x"
    content = r"m is failing: @everyone \<!channel\> \*\*\[a\](b)\*\*"
    assert sent_to(url) == {"content": content, "allowed_mentions": {"parse": []}}
    assert len(sent_to(url, "*" * 5000)["content"]) <= 2000


@pytest.mark.parametrize("host", ["prod-1.westus.logic.azure.com:443", "a.environment.api.powerplatform.com"])
def test_teams_gets_a_card_beside_the_usual_fields(host):
    sent = sent_to(f"https://{host}/workflows/1")
    [block] = sent["attachments"][0]["content"]["body"]
    assert (sent["type"], sent["event"], block["inlines"]) == ("message", "start", [{"type": "TextRun", "text": TEXT}])


def test_google_chat_gets_only_text():
    assert sent_to("https://chat.googleapis.com/v1/spaces/a/messages", "<users/all>") == {"text": "‹users/all>"}


@pytest.mark.parametrize("url", ["https://discord.com/api/webhooks/1/x/slack", "https://notdiscord.com/api"])
def test_any_other_address_gets_slacks_shape(url):
    assert sent_to(url)["text"] == "m is failing: @everyone &lt;!channel&gt; **[a](b)**"
