"""A prompt's images reach every protocol in its own form, and count towards its size."""

import json
import re
from pathlib import Path

import pytest

from tests.wire.test_requests import CALL, body
from ttft_tui import UsageError
from ttft_tui.core import limits
from ttft_tui.core.plan import Prompt
from ttft_tui.planning import prompts
from ttft_tui.wire.images import TOKENS_PER_IMAGE, image_in
from ttft_tui.wire.messages import estimated_tokens, marked

DATA = "iVBORw0KGgo="
INLINE = f"data:image/png;base64,{DATA}"
REMOTE = "https://images.example/cat.WEBP?size=2"


def text(words):
    return {"type": "text", "text": words}


def image(url, **more):
    return {"type": "image_url", "image_url": {"url": url, **more}}


def asking(*parts):
    return Prompt([{"role": "user", "content": list(parts)}])


WITH_IMAGES = asking(text("Is this"), image(INLINE, detail="low"), text("the same"), text("as this?"), image(REMOTE))
FROM_A_TOOL = Prompt(
    [
        {"role": "user", "content": "Rain?"},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": [text("A map"), image(INLINE)]},
    ]
)


def test_chat():
    sent, lost = body("chat", WITH_IMAGES)
    assert (sent["messages"], lost) == (WITH_IMAGES.messages, [])


def test_responses():
    sent, lost = body("responses", WITH_IMAGES)
    assert sent["input"][0]["content"] == [
        {"type": "input_text", "text": "Is this"},
        {"type": "input_image", "image_url": INLINE, "detail": "low"},
        {"type": "input_text", "text": "the same\nas this?"},
        {"type": "input_image", "image_url": REMOTE, "detail": "auto"},
    ]
    assert lost == []


def test_anthropic():
    sent, lost = body("anthropic", WITH_IMAGES)
    assert sent["messages"][0]["content"] == [
        text("Is this"),
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}},
        text("the same\nas this?"),
        {"type": "image", "source": {"type": "url", "url": REMOTE}},
    ]
    assert lost == []


def test_gemini():
    sent, lost = body("gemini", WITH_IMAGES)
    assert sent["contents"][0]["parts"] == [
        {"text": "Is this"},
        {"inlineData": {"mimeType": "image/png", "data": DATA}},
        {"text": "the same\nas this?"},
        {"fileData": {"mimeType": "image/webp", "fileUri": REMOTE}},
    ]
    assert lost == []


def test_ollama_takes_no_urls():
    sent, lost = body("ollama", WITH_IMAGES)
    assert sent["messages"] == [{"role": "user", "content": "Is this\nthe same\nas this?", "images": [DATA]}]
    assert lost == ["images by URL, which Ollama does not fetch"]


@pytest.mark.parametrize("protocol", ["chat", "responses", "anthropic", "gemini", "ollama"])
@pytest.mark.parametrize("prompt", [FROM_A_TOOL, asking(image(INLINE))], ids=["from a tool", "with no text"])
def test_an_image_is_sent_once_behind_the_marker(protocol, prompt):
    sent, lost = body(protocol, marked(prompt, "bust", "[marker]"))
    written = json.dumps(sent)
    assert (written.count(DATA), lost) == (1, [])
    assert written.index("[marker]") < written.index(DATA)


@pytest.mark.parametrize(
    ("protocol", "role"),
    [("anthropic", "system"), ("anthropic", "assistant"), ("gemini", "system"), ("responses", "assistant")],
)
def test_an_image_with_no_place_is_named_and_its_text_is_kept(protocol, role):
    prompt = Prompt([{"role": role, "content": [text("Look"), image(INLINE)]}, {"role": "user", "content": "Hi"}])
    sent, lost = body(protocol, prompt)
    assert lost == [f"images in {role} messages"]
    assert "Look" in json.dumps(sent)


@pytest.mark.parametrize(
    ("part", "media_type"),
    [
        ({"type": "image_url", "image_url": INLINE}, "image/png"),
        ({"type": "input_image", "image_url": INLINE}, "image/png"),
        ({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}, "image/png"),
        (image(f"data:IMAGE/JPG;name=a;base64,{DATA}"), "image/jpeg"),
        (image("data:image/png,%89PNG%0D%0A%1A%0A"), "image/png"),
    ],
)
def test_other_spellings(part, media_type):
    found = image_in(part)
    assert (found.media_type, found.data) == (media_type, DATA)


def test_an_image_is_estimated_by_count_and_not_as_text():
    large = image(f"data:image/png;base64,{'A' * 10 * limits.MIB}")
    prompt = prompts.check_size(asking(text("four"), large, image(REMOTE)), "here")
    assert estimated_tokens(prompt) == 1 + 2 * TOKENS_PER_IMAGE


@pytest.mark.parametrize("make", [image, lambda data: {"type": "input_audio", "input_audio": {"data": data}}])
def test_attachments_count_towards_the_size_limit(make):
    half = make(f"data:image/png;base64,{'A' * (limits.PROMPT_BYTES // 2)}")
    Path("p.jsonl").write_text(json.dumps({"messages": asking(half, half).messages}))
    with pytest.raises(UsageError, match="line 1: with its images and files, the prompt is over the limit of 16 MiB"):
        prompts.read_file(Path("p.jsonl"), None, [])


def test_the_forecast_and_a_reply_with_no_usage_count_images(cli, race):
    Path("p.jsonl").write_text(json.dumps({"messages": asking(text("four"), image(INLINE)).messages}))
    flags = ["--prompts", "p.jsonl", "--cache", "reuse"]
    plan = cli("m@http://127.0.0.1:1", "-n", 1, "--dry-run", *flags).out
    sends = int(re.search(r"sends +(\d+)", plan)[1])
    assert f"about {sends * (1 + TOKENS_PER_IMAGE):,} in" in plan
    reply = {"choices": [{"message": {"content": "A cat."}, "finish_reason": "stop"}]}
    assert race(lambda call: call.whole(200, reply), *flags).first["input_tokens"] == 1 + TOKENS_PER_IMAGE


def test_what_is_not_sent_is_named_with_its_cause(cli):
    sound = {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}
    rows = [{"messages": asking(text("Hi"), part).messages} for part in (image(REMOTE), sound, image("cat.png"))]
    Path("p.json").write_text(json.dumps(rows))
    said = cli("ollama:m@http://127.0.0.1:1", "--prompts", "p.json", "--dry-run").err
    assert "cannot write them in its protocol: image_url content; images by URL, which Ollama does not fetch;" in said
    assert "input_audio content" in said
    assert "lacks" not in said
    assert "p.json, item 3: an image is neither a data: URL nor a web address" in said
