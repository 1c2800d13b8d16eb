"""Who served a request, as far as the provider says. Only the places listed here are read: others name the account."""

from collections.abc import Mapping
from typing import Any

from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text

# By the field of `Record` that they fill. The first that is there counts.
HEADERS = {
    "request_id": ("request-id", "apim-request-id", "x-amzn-requestid", "x-request-id", "mistral-correlation-id"),
    "region": ("x-ms-region", "x-groq-region"),
    "service_tier": ("x-gemini-service-tier", "x-amzn-bedrock-service-tier"),
    "upstream": ("x-inference-provider",),
}
PATHS = {
    "request_id": (("request_id",), ("x_groq", "id")),
    "region": (("usage", "inference_geo"), ("openrouter_metadata", "region")),
    "service_tier": (
        ("service_tier",),
        ("usage", "service_tier"),
        ("usageMetadata", "serviceTier"),
        ("usageMetadata", "trafficType"),
    ),
    "upstream": (("provider",), ("error", "metadata", "provider_name")),
}
FIELDS = tuple(HEADERS)
# Responses and Anthropic put the whole reply under these, in some frames.
ENVELOPES = ("response", "message")
# "auto" repeats what was asked for, and does not say what was given.
SAY_NOTHING = ("", "auto", "not_available")
FAST = "fast"

Origin = dict[str, str]


def from_headers(headers: Mapping[str, str]) -> Origin:
    origin = {}
    for field, names in HEADERS.items():
        if value := _first_said([headers.get(name) for name in names]):
            origin[field] = value
    return origin


def read(frame: Json, origin: Origin) -> None:
    """A later frame corrects an earlier one, except that Anthropic's fast mode outranks the tier beside it."""
    for holder in (frame, *(frame.get(name) for name in ENVELOPES)):
        if not isinstance(holder, dict):
            continue
        is_fast = origin.get("service_tier") == FAST or _at(holder, ("usage", "speed")) == FAST
        for field, paths in PATHS.items():
            if value := _first_said([_at(holder, path) for path in paths]):
                origin[field] = value
        if is_fast:
            origin["service_tier"] = FAST
        if upstream := _chosen_by_openrouter(holder):
            origin["upstream"] = upstream


def _chosen_by_openrouter(frame: Json) -> str:
    endpoints = _at(frame, ("openrouter_metadata", "endpoints"))
    listed = as_objects(as_object(endpoints).get("available") or endpoints)
    return _first_said([endpoint.get("provider") for endpoint in listed if endpoint.get("selected")])


def _at(value: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _first_said(values: list[Any]) -> str:
    for value in values:
        if as_text(value) not in SAY_NOTHING:
            return as_text(value)
    return ""
