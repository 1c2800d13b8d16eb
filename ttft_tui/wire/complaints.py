"""Errors in a shape that is not the protocol's own, as gateways and the front doors of clouds send them."""

from ttft_tui.core.jsontext import Json, as_object, as_text

CODE_KEYS = ("code", "status", "status_code", "statusCode", "error_code")
WORDS_KEYS = ("message", "Message", "msg", "status_msg", "error_msg", "detail")
ERROR_KEYS = ("error", "errors", "Error")
# In lower case.
GOOD_CODES = ("", "0", "200", "ok", "success")


def complaint_in(frame: Json) -> Json | None:
    """The part of a frame that reads like an error. It may be a mere note, so it counts only if the reply fails."""
    if any(frame.get(key) for key in ERROR_KEYS):
        return frame
    holder = as_object(frame.get("base_resp")) or frame  # MiniMax
    if not any(holder.get(key) for key in WORDS_KEYS):
        return None
    has_a_bad_code = any(_is_bad(holder.get(key)) for key in CODE_KEYS)
    says_so = holder.get("success") is False or "error" in as_text(holder.get("type")).lower()
    return holder if has_a_bad_code or says_so or "detail" in holder else None


def _is_bad(code: object) -> bool:
    return isinstance(code, int | str) and str(code).lower() not in GOOD_CODES
