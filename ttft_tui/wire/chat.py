"""OpenAI Chat Completions, and the dialects of the servers that copy it."""

from typing import Any

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.units import MS, SECOND
from ttft_tui.wire.messages import Draft
from ttft_tui.wire.reading import Reading


def write(draft: Draft) -> Json:
    fields, draft.fields = draft.fields, {}
    return {"model": draft.model, "messages": draft.messages, **fields, "stream": True}


def read(frame: Json, out: Reading) -> None:
    out.identify(frame.get("id"))
    choice = next((c for c in as_objects(frame.get("choices")) if not c.get("index")), {})
    _read_delta(as_object(choice.get("delta") or choice.get("message")), out)
    reason = choice.get("finish_reason")
    out.finish(reason, capped=("length", "model_length"), refused=("content_filter",))
    groq = as_object(frame.get("x_groq"))
    for usage in (choice.get("usage"), groq.get("usage"), frame.get("usage")):
        if usage:
            _read_usage(as_object(usage), out)
    if timings := as_object(frame.get("timings")):
        _read_llamacpp(timings, out)
    if vllm := as_object(frame.get("metrics")):
        out.count(
            server_queue_ns=as_count(vllm.get("queue_time_ms"), scale=MS),
            server_prefill_ns=as_count(vllm.get("time_to_first_token_ms"), scale=MS),
        )
    if azure := as_object(frame.get("latency_checkpoint")):
        out.count(
            server_queue_ns=as_count(azure.get("pre_inference_ms"), scale=MS),
            server_prefill_ns=as_count(azure.get("engine_ttft_ms"), scale=MS),
        )
    if error := frame.get("error") or groq.get("error") or choice.get("error"):
        out.fail(error)
    elif frame.get("object") == "error":
        out.fail(frame)
    elif reason == "error":
        out.fail("the model stopped with an error")


def _parts(parts: Any) -> str:
    return as_text(parts) or "".join(as_text(p.get("text") or p.get("summary")) for p in as_objects(parts))


def _read_delta(delta: Json, out: Reading) -> None:
    # These can repeat each other, so only the first counts.
    reasoning = delta.get("reasoning_content") or delta.get("reasoning") or delta.get("reasoning_details")
    if reasoning:
        out.say("reasoning", _parts(reasoning))
    content = delta.get("content")
    out.say("answer", content)
    for part in as_objects(content):
        if part.get("type") == "thinking":
            out.say("reasoning", _parts(part.get("thinking")))
        else:
            out.say("answer", part.get("text"))
    out.say("answer", delta.get("refusal"))
    for call in as_objects(delta.get("tool_calls")):
        function = as_object(call.get("function"))
        out.call(function.get("name"), function.get("arguments"))


def _read_usage(usage: Json, out: Reading) -> None:
    prompt, output = as_count(usage.get("prompt_tokens")), as_count(usage.get("completion_tokens"))
    output_details = as_object(usage.get("completion_tokens_details"))
    prompt_details = as_object(usage.get("prompt_tokens_details"))
    reasoning = as_count(output_details.get("reasoning_tokens"), usage.get("reasoning_tokens"))
    if reasoning and output is not None and (prompt or 0) + output + reasoning == usage.get("total_tokens"):
        output += reasoning  # xAI leaves reasoning out of the completion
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
    out.scratch["usage"] = True


def _read_llamacpp(timings: Json, out: Reading) -> None:
    out.count(server_prefill_ns=as_count(timings.get("prompt_ms"), scale=MS))
    fresh, cached = as_count(timings.get("prompt_n")), as_count(timings.get("cache_n"))
    out.count(cached_tokens=cached)
    if fresh is not None and not out.scratch.get("usage"):
        out.count(input_tokens=fresh + (cached or 0), output_tokens=as_count(timings.get("predicted_n")))
