"""An alert as each chat service takes it. Its text may quote a server, so it must not format or mention anyone."""

import html
import re
from urllib.parse import urlsplit

import msgspec

from ttft_tui.core.jsontext import Json
from ttft_tui.core.text import shorten
from ttft_tui.drift.alert import Alert

DISCORD_DOMAINS = ("discord.com", "discordapp.com")
TEAMS_DOMAINS = ("logic.azure.com", "api.powerplatform.com", "webhook.office.com")
GOOGLE_CHAT_DOMAINS = ("chat.googleapis.com",)
# Discord takes 2,000 characters, and escaping may double a text.
DISCORD_CHARS = 1000
DISCORD_MARKUP = re.compile(r"[\\*_~`|<>\[\]#]")


def _for_slack(alert: Alert) -> Json:
    """Slack reads <!channel> and <url|words> in any text, and these three escapes are how it says to stop that."""
    fields: Json = msgspec.to_builtins(alert)
    return fields | {"text": html.escape(alert.text, quote=False), "mrkdwn": False}


def _for_discord(alert: Alert) -> Json:
    text = DISCORD_MARKUP.sub(r"\\\g<0>", shorten(alert.text, DISCORD_CHARS))
    return {"content": text, "allowed_mentions": {"parse": []}}


def _for_teams(alert: Alert) -> Json:
    """A text run is never read as Markdown. The usual fields stay, as other flows have addresses like these."""
    block = {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": alert.text}]}
    card = {"type": "AdaptiveCard", "version": "1.2", "body": [block]}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return _for_slack(alert) | {"type": "message", "attachments": [attachment]}


def _for_google_chat(alert: Alert) -> Json:
    """It refuses any field that it does not know, and has no escape for the < that starts a mention."""
    return {"text": alert.text.replace("<", "‹")}


def _fields(alert: Alert, url: str) -> Json:
    parts = urlsplit(url)

    def is_at(domains: tuple[str, ...]) -> bool:
        return any(f".{parts.hostname}".endswith(f".{domain}") for domain in domains)

    asks_for_slacks_shape = parts.path.rstrip("/").endswith("/slack")
    if is_at(DISCORD_DOMAINS) and not asks_for_slacks_shape:
        return _for_discord(alert)
    if is_at(TEAMS_DOMAINS):
        return _for_teams(alert)
    if is_at(GOOGLE_CHAT_DOMAINS):
        return _for_google_chat(alert)
    return _for_slack(alert)


def body(alert: Alert, url: str) -> bytes:
    return msgspec.json.encode(_fields(alert, url))
