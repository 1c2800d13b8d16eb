"""The images in a prompt, whichever way its parts spell them."""

import base64
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from ttft_tui.core.jsontext import Json, as_object, as_text

# What an image is taken to cost. Each provider scales it down and counts it in its own way, and this is what
# Anthropic's rule, a token for 750 pixels, gives for 1.2 megapixels.
TOKENS_PER_IMAGE = 1600
IMAGE_TYPES = ("image_url", "input_image", "image")
USUAL_MEDIA_TYPE = "image/jpeg"
OTHER_FORMATS = ("png", "webp", "gif", "heic", "heif")


class Image(NamedTuple):
    """`data` is in base64. It is empty for an image that the provider must fetch from `url`."""

    url: str
    media_type: str
    data: str = ""
    detail: str = ""


def is_image(part: Json) -> bool:
    return part.get("type") in IMAGE_TYPES


def image_in(part: Json) -> Image | None:
    """From a part as Chat, Responses or Anthropic writes it. None unless it holds an image or a URL of one."""
    if not is_image(part):
        return None
    nested = as_object(part.get("image_url")) or as_object(part.get("source"))
    url = as_text(nested.get("url")) or as_text(part.get("image_url"))
    if data := as_text(nested.get("data")):
        url = f"data:{as_text(nested.get('media_type'))};base64,{data}"
    detail = as_text(nested.get("detail") or part.get("detail"))
    scheme, colon, rest = url.partition(":")
    if colon and scheme.lower() == "data":
        return _inline(url, rest, detail)
    if rest.startswith("//"):
        return Image(url=url, media_type=_media_type_of(rest), detail=detail)
    return None


def _inline(url: str, after_scheme: str, detail: str) -> Image | None:
    head, _, data = after_scheme.partition(",")
    media_type, *parameters = head.lower().split(";")
    if "base64" not in parameters:
        data = base64.b64encode(unquote_to_bytes(data)).decode()
    if not data:
        return None
    # OpenAI takes this misspelling, and others refuse it.
    media_type = media_type.replace("image/jpg", "image/jpeg")
    return Image(url=url, media_type=media_type or USUAL_MEDIA_TYPE, data=data, detail=detail)


def _media_type_of(address: str) -> str:
    path, _, _ = address.partition("?")
    _, _, ending = path.rpartition(".")
    return f"image/{ending.lower()}" if ending.lower() in OTHER_FORMATS else USUAL_MEDIA_TYPE
