"""The replies of OpenAI Chat Completions, and the dialects of the servers that copy it."""

from typing import Any

from ttft_tui.core.jsontext import Json, add_up, as_count, as_object, as_objects, as_text
from ttft_tui.core.units import MS, SECOND
from ttft_tui.wire.reading import Reading

CAPPED = ("length", "model_length")
REFUSED = ("content_filter",)


def read(frame: Json, out: Reading) -> None:
    if not out.response_id:
        out.identify(frame.get("id"))
    choice = _first_choice(frame.get("choices"))
    delta = choice.get("delta") or choice.get("message")
    if isinstance(delta, dict):
        _read_delta(delta, out)
    if reason := choice.get("finish_reason"):
        out.finish(reason, CAPPED, REFUSED)
    groq = as_object(frame["x_groq"]) if "x_groq" in frame else {}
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
    elif frame.get("object") == "error":
        out.fail(frame)
    elif reason == "error":
        out.fail("the model stopped with an error")


def _first_choice(choices: Any) -> Json:
    if isinstance(choices, list):
        for choice in choices:
            if isinstance(choice, dict) and not choice.get("index"):
                return choice
    return {}


def _text_of(parts: Any) -> str:
    """Reasoning comes as text, or as a list of parts."""
    if isinstance(parts, str):
        return parts
    return "".join(as_text(part.get("text") or part.get("summary")) for part in as_objects(parts))


def _read_delta(delta: Json, out: Reading) -> None:
    # These can repeat each other, so only the first counts.
    reasoning = delta.get("reasoning_content") or delta.get("reasoning") or delta.get("reasoning_details")
    if reasoning:
        out.say("reasoning", _text_of(reasoning))
    content = delta.get("content")
    if isinstance(content, list):
        _read_parts(as_objects(content), out)
    else:
        out.say("answer", content)
    if refusal := delta.get("refusal"):
        out.say("answer", refusal)
    if calls := delta.get("tool_calls"):
        for call in as_objects(calls):
            function = as_object(call.get("function"))
            out.call(function.get("name"), function.get("arguments"))


def _read_parts(parts: list[Json], out: Reading) -> None:
    for part in parts:
        if part.get("type") == "thinking":
            out.say("reasoning", _text_of(part.get("thinking")))
        else:
            out.say("answer", part.get("text"))


def _read_server_times(times: Json, out: Reading, queue: str, prefill: str) -> None:
    out.count(
        server_queue_ns=as_count(times.get(queue), scale=MS),
        server_prefill_ns=as_count(times.get(prefill), scale=MS),
    )


def _read_usage(usage: Json, out: Reading) -> None:
    prompt = as_count(usage.get("prompt_tokens"))
    output = as_count(usage.get("completion_tokens"))
    output_details = as_object(usage.get("completion_tokens_details"))
    prompt_details = as_object(usage.get("prompt_tokens_details"))
    reasoning = as_count(output_details.get("reasoning_tokens"), usage.get("reasoning_tokens"))
    if reasoning and output is not None:
        # xAI leaves reasoning out of the completion, which shows in its total.
        counted_apart = add_up(prompt, output, reasoning) == usage.get("total_tokens")
        if counted_apart:
            output += reasoning
    out.count(
        input_tokens=prompt,
        output_tokens=output,
        reasoning_tokens=reasoning,
        cached_tokens=as_count(
            prompt_details.get("cached_tokens"),
            usage.get("prompt_cache_hit_tokens"),
            usage.get("cached_tokens"),
            usage.get("cache_read_input_tokens"),
        ),
        cache_writes=as_count(prompt_details.get("cache_write_tokens"), usage.get("cache_created_input_tokens")),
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
