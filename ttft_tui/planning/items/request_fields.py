"""Which of an item's fields belong to a request, and which are only the data set's own."""

from ttft_tui.core.files.rows import normal
from ttft_tui.core.jsontext import Json, as_objects
from ttft_tui.planning.items.row import Row, structure_in

TOOL_FIELDS = ("tools", "tool_choice", "parallel_tool_calls")
# Fields of OpenAI's Chat Completions that nothing but a request has.
_PLAINLY_OPENAI = (
    *TOOL_FIELDS,
    *("model", "n", "max_tokens", "max_completion_tokens", "stream", "stream_options"),
    *("temperature", "top_p", "stop", "frequency_penalty", "presence_penalty"),
    *("logit_bias", "logprobs", "top_logprobs", "functions", "function_call"),
    *("response_format", "reasoning_effort", "verbosity", "modalities", "web_search_options", "service_tier"),
    *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "safety_identifier"),
)
# Its other fields are words that data sets use for things of their own.
OPENAI_FIELDS = (*_PLAINLY_OPENAI, "audio", "metadata", "prediction", "seed", "store", "user")
# What other servers and gateways add to it.
_SERVERS_FIELDS = (
    *("top_k", "min_p", "repetition_penalty", "min_tokens", "ignore_eos", "stop_token_ids"),
    *("chat_template_kwargs", "add_generation_prompt", "continue_final_message", "enable_thinking"),
    *("guided_json", "guided_regex", "guided_choice", "guided_grammar", "structured_outputs", "providerOptions"),
)
_SPELLINGS = {normal(name): name for name in (*OPENAI_FIELDS, *_SERVERS_FIELDS)}


def take_all(row: Row) -> Json:
    """All that is left of a request's body. `Top P` becomes `top_p`, and a name that we do not know stays as it is."""
    taken = {_SPELLINGS.get(normal(name), name): value for name, value in row.cells.items()}
    row.cells.clear()
    return _with_tools_as_objects(taken)


def take_known(row: Row) -> Json:
    """For a data set in OpenAI's shape."""
    return _take(row, (*_PLAINLY_OPENAI, *_SERVERS_FIELDS))


def take_tools(row: Row) -> Json:
    """For a data set in any other shape, where a `model` or a `temperature` tells how it was made."""
    return _take(row, TOOL_FIELDS)


def _take(row: Row, names: tuple[str, ...]) -> Json:
    if row.in_table:  # its cells are text, where a server wants numbers and switches
        names = ("tools",)
    taken = _with_tools_as_objects({name: row.take(normal(name)) for name in names if normal(name) in row})
    return {name: value for name, value in taken.items() if value not in (None, "", [])}


def _with_tools_as_objects(fields: Json) -> Json:
    """Data sets store tools as the text of a list, and often list the bare functions."""
    tools = structure_in(fields.get("tools"))
    if not isinstance(tools, list) or as_objects(tools) != tools:
        return fields
    return fields | {"tools": [_as_tool(tool) for tool in tools]}


def _as_tool(tool: Json) -> Json:
    is_bare_function = "name" in tool and "parameters" in tool and "type" not in tool
    return {"type": "function", "function": tool} if is_bare_function else tool
