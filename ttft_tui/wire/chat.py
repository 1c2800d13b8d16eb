"""The replies of OpenAI Chat Completions, and the dialects of the servers that copy it."""

from typing import Any

from ttft_tui.core.jsontext import Json, add_up, as_count, as_object, as_objects, as_text
from ttft_tui.core.units import MS, SECOND
from ttft_tui.wire.finishes import Finish, finish_of
from ttft_tui.wire.reading import Reading

# The fields of a delta that hold reasoning. They can repeat each other, so only the first with text counts.
REASONING_FIELDS = (
    "reasoning_content",
    "reasoning",
    "reasoning_text",
    "thinking",
    "thought",
    "reasoning_details",
    "thinking_blocks",
)
_ANY_REASONING_FIELD = frozenset(REASONING_FIELDS)
# The types of a content part that is reasoning.
REASONING_PARTS = ("thinking", "thought", "reasoning", "reasoning_content", "reasoning_text", "summary_text")
# Where an object or a part keeps its text, or a list of further parts.
TEXT_KEYS = ("text", "thinking", "summary", "content", "reasoning", "refusal")
# The fields of a frame that `_read_the_rest` looks at. Most frames have none of them.
_MORE_THAN_TEXT = frozenset(("usage", "x_groq", "timings", "metrics", "latency_checkpoint", "error"))


def read(frame: Json, out: Reading) -> None:
    if not (out.response_id and out.streamed):
        out.identify(frame.get("id"))
    choice = followed_choice(frame.get("choices"), out.choice)
    if delta := choice.get("delta"):
        _read_delta(delta, out)
    if not out.pieces:
        _read_without_a_delta(choice, out)
    if out.choice != 0 and out.pieces:
        out.choice = _index(choice)
    if reason := choice.get("finish_reason"):
        _read_finish(reason, as_text(choice.get("native_finish_reason")), out)
    if not _MORE_THAN_TEXT.isdisjoint(frame) or "usage" in choice or "error" in choice:
        _read_the_rest(frame, choice, out)
    if frame.get("object") == "error":
        out.fail(frame)


def _read_the_rest(frame: Json, choice: Json, out: Reading) -> None:
    groq = as_object(frame.get("x_groq"))
    for usage in (choice.get("usage"), groq.get("usage"), frame.get("usage")):
        if usage:
            _read_usage(as_object(usage), out)
    if llamacpp := frame.get("timings"):
        _read_llamacpp(as_object(llamacpp), out)
    if vllm := frame.get("metrics"):
        _read_server_times(as_object(vllm), out, queue="queue_time_ms", prefill="time_to_first_token_ms")
    if azure := frame.get("latency_checkpoint"):
        _read_server_times(as_object(azure), out, queue="pre_inference_ms", prefill="engine_ttft_ms")
    if error := frame.get("error") or groq.get("error") or choice.get("error"):
        out.fail(error)


def _index(choice: Json) -> int:
    index = choice.get("index")
    return index if isinstance(index, int) else 0


def followed_choice(choices: Any, followed: int | None) -> Json:
    """Of several replies, the one that speaks first. Some servers send one, and count its frames in `index`."""
    if followed == 0 and isinstance(choices, list):
        for choice in choices:
            if isinstance(choice, dict) and not choice.get("index"):
                return choice
        return {}
    found = [choice for choice in as_objects(choices) if followed is None or _index(choice) >= followed]
    return min(found, key=_index, default={})


def _read_without_a_delta(choice: Json, out: Reading) -> None:
    """A whole message, which may repeat what was streamed, or the `text` of the older completions API."""
    if message := choice.get("message"):
        whole = Reading()
        _read_delta(message, whole)
        out.recap(whole)
    else:
        out.say("answer", choice.get("text"))


def _read_finish(reason: Any, native_reason: str, out: Reading) -> None:
    """A router may call a reply stopped that its upstream broke off."""
    out.finish(as_object(reason).get("type") or reason)
    if finish_of(native_reason) is Finish.BROKEN:
        out.finish(native_reason)


def _text_of(value: Any) -> str:
    """Text comes as it is, in an object, or as a list of parts."""
    if isinstance(value, list):
        return "".join([_text_of(part) for part in value])
    if isinstance(value, dict):
        return _first_text(value, TEXT_KEYS)
    return as_text(value)


def _first_text(holder: Json, keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in holder and (text := _text_of(holder[key])):
            return text
    return ""


def _read_delta(delta: Any, out: Reading) -> None:
    if not isinstance(delta, dict):
        return
    if not _ANY_REASONING_FIELD.isdisjoint(delta):
        out.say("reasoning", _first_text(delta, REASONING_FIELDS))
    content = delta.get("content")
    if isinstance(content, str):
        out.say("answer", content)
    elif content:
        _read_parts(content if isinstance(content, list) else [content], out)
    if refusal := delta.get("refusal"):
        out.say("answer", refusal)
    if not content and "audio" in delta:
        out.say("answer", as_object(delta["audio"]).get("transcript"))
    if calls := delta.get("tool_calls"):
        for call in as_objects(calls):
            function = as_object(call.get("function") or call.get("custom"))
            out.call(function.get("name"), function.get("arguments") or function.get("input"))
    elif "function_call" in delta:
        function = as_object(delta["function_call"])
        out.call(function.get("name"), function.get("arguments"))


def _read_parts(parts: list[Any], out: Reading) -> None:
    for part in parts:
        fields = as_object(part)
        if fields.get("type") in REASONING_PARTS or fields.get("thought") is True:
            out.say("reasoning", _text_of(part))
        else:
            out.say("answer", _first_text(fields, ("text", "refusal")) or as_text(part))


def _read_server_times(times: Json, out: Reading, queue: str, prefill: str) -> None:
    out.count(
        server_queue_ns=as_count(times.get(queue), scale=MS),
        server_prefill_ns=as_count(times.get(prefill), scale=MS),
    )


def _read_usage(usage: Json, out: Reading) -> None:
    prompt = as_count(usage.get("prompt_tokens"), usage.get("input_tokens"))
    output = as_count(usage.get("completion_tokens"), usage.get("output_tokens"))
    output_details = as_object(usage.get("completion_tokens_details") or usage.get("output_tokens_details"))
    prompt_details = as_object(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    reasoning = as_count(output_details.get("reasoning_tokens"), usage.get("reasoning_tokens"))
    cached = as_count(
        prompt_details.get("cached_tokens"),
        usage.get("prompt_cache_hit_tokens"),
        usage.get("cached_tokens"),
        usage.get("cache_read_input_tokens"),
    )
    written = as_count(
        prompt_details.get("cache_write_tokens"),
        usage.get("cache_created_input_tokens"),
        usage.get("cache_creation_input_tokens"),
    )
    total = as_count(usage.get("total_tokens"))
    if total and prompt is not None and output is not None:
        # Some servers leave a part out of its count, which shows in the total.
        left_out = total - prompt - output
        only_reasoning_explains_it = prompt > 0 and left_out > 0 and not reasoning
        if reasoning and left_out == reasoning:
            output += left_out
        elif left_out == add_up(cached, written):
            prompt += left_out
        elif only_reasoning_explains_it:
            output += left_out
            reasoning = left_out
    out.charge(usage)
    out.count(
        input_tokens=prompt,
        output_tokens=output,
        reasoning_tokens=reasoning,
        cached_tokens=cached,
        cache_writes=written,
        server_queue_ns=as_count(usage.get("queue_time"), scale=SECOND),
        server_prefill_ns=as_count(usage.get("prompt_time"), scale=SECOND),
    )
    out.has_usage = True


def _read_llamacpp(timings: Json, out: Reading) -> None:
    fresh = as_count(timings.get("prompt_n"))
    cached = as_count(timings.get("cache_n"))
    out.count(server_prefill_ns=as_count(timings.get("prompt_ms"), scale=MS), cached_tokens=cached)
    if fresh is not None and not out.has_usage:
        out.count(input_tokens=add_up(fresh, cached), output_tokens=as_count(timings.get("predicted_n")))
