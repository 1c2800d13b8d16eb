"""Whether a reply that ended well is of any use. No reason quotes an argument, as a run may keep no text."""

import json
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from ttft_tui.core import jsontext
from ttft_tui.core.conversation import Expect
from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Endpoint, Plan
from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line
from ttft_tui.figures.chunks import joined
from ttft_tui.net.failures import quote
from ttft_tui.wire.blocks import TOOLS
from ttft_tui.wire.messages import offered_tools
from ttft_tui.wire.spelt_calls import spelt_call

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

NAME_CHARS = 60
SCHEMAS_KEPT = 1024
# The fields of a request that offer tools.
OFFERING = ("tools", "functions")


class Judge:
    """Judges one prompt's reply, or the steps of one turn. It writes what it finds in a record's `unusable`."""

    def __init__(self, fields: Json, expect: Expect | None, endpoint: Endpoint, settings: Settings) -> None:
        # Tools from --body are in the protocol's own shape, which we do not read.
        self._has_unknown_tools = any(endpoint.body.get(name) for name in OFFERING)
        self._patterns = [pattern for pattern in (expect.text if expect else None, settings.expect) if pattern]
        self._wanted_tool = expect.tool if expect else None
        self._endpoint = endpoint
        self._answers: list[str] = []
        self._called: set[str] = set()
        self.offer(fields)

    def offer(self, fields: Json) -> None:
        """Takes the tools of the request whose reply comes next."""
        self._offered = offered_tools(fields)
        self.expects_calls = self._has_unknown_tools or any(fields.get(name) for name in OFFERING)

    def hear(self, record: Record, said: Json | None) -> list[str | None]:
        """Returns what is wrong with each call. `said` may be None where no call is expected."""
        needs_the_text = bool(self._patterns or self._offered)
        answer = joined(record.chunks, "answer").strip() if needs_the_text else ""
        self._answers.append(answer)
        functions = [as_object(call.get("function")) for call in as_objects(as_object(said).get("tool_calls"))]
        self._called.update(as_text(function.get("name")) for function in functions)
        faults = [self._fault_in(function) for function in functions]
        if "capped" in record.flags:
            return faults
        record.unusable = next(filter(None, faults), None)
        if said is None and any(chunk.kind == "tool" for chunk in record.chunks):
            record.unusable = "it called a tool, and none was offered"
        if not functions and (name := spelt_call(answer, self._offered)):
            record.unusable = f"it wrote its call to {self._shown(name)} as text"
        return faults

    def conclude(self, record: Record) -> None:
        """Takes the last step. What our own cap cut short may have been on its way."""
        if record.unusable or "capped" in record.flags:
            return
        if "step_limit" in record.flags:
            record.unusable = f"it was still calling tools after {record.step} steps"
        else:
            record.unusable = self._miss()

    def _miss(self) -> str | None:
        if self._wanted_tool and self._wanted_tool not in self._called:
            return f"it did not call {self._shown(self._wanted_tool)}"
        answer = "\n".join(filter(None, self._answers))
        for pattern in self._patterns:
            if not re.search(pattern, answer):
                return f"the answer does not match {self._shown(pattern)}"
        return None

    def _fault_in(self, function: Json) -> str | None:
        name = as_text(function.get("name"))
        tool = self._offered.get(name)
        if tool is None and not self._has_unknown_tools:
            return f"it called {self._shown(name)}, which was not offered"
        if tool and tool.get("takes_text"):
            return None
        subject = f"its arguments for {self._shown(name)}"
        try:
            # Many servers send nothing for a tool that takes no arguments.
            arguments = jsontext.loads(as_text(function.get("arguments")).strip() or "{}")
        except ValueError:
            return f"{subject} are not JSON"
        if not isinstance(arguments, dict):
            return f"{subject} are not a JSON object"
        breach = _breach(arguments, as_object(tool).get("parameters"))
        return f"{subject} break its schema ({self._shown(breach)})" if breach else None

    def _shown(self, text: str) -> str:
        return one_line(quote(text, self._endpoint, NAME_CHARS))


def _breach(arguments: Json, schema: Any) -> str | None:
    """A schema that is itself at fault blames nobody."""
    validator = _validator(json.dumps(schema)) if isinstance(schema, dict) else None
    if validator is None:
        return None
    from referencing.exceptions import Unresolvable  # slow to load, and most runs have no schema

    try:
        error = next(validator.iter_errors(arguments), None)
    except (Unresolvable, re.error, RecursionError, OverflowError):
        return None
    if error is None:
        return None
    if error.validator == "required":
        return error.message
    field = ".".join(map(str, error.absolute_path)) or "the object"
    return f"{field} fails '{error.validator}'"


@lru_cache(maxsize=SCHEMAS_KEPT)
def _validator(schema_text: str) -> "Validator | None":
    """Its registry is empty, so that a schema's $ref is never fetched. jsonschema is slow to load."""
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry

    schema = json.loads(schema_text)
    try:
        Draft202012Validator.check_schema(schema)
    except (SchemaError, RecursionError):
        return None
    return Draft202012Validator(schema, registry=Registry())


def warm_up(plan: Plan) -> None:
    """Checking a schema takes milliseconds, in which nothing would be stamped. A huge file's later ones must wait."""
    cases = [case for stage in plan.stages for case in stage.cases]
    n = plan.info.settings.n
    fields = [prompt.fields for case in cases for prompt in case.prompts[:n]]
    fields += [conversation.fields for case in cases for conversation in case.conversations[:n]]
    for case in cases:
        fields += [{"tools": json.loads(text)} for kind, text in case.blocks.values() if kind == TOOLS]
    tools = [tool for one in fields for tool in offered_tools(one).values()]
    for tool in tools[:SCHEMAS_KEPT]:
        _breach({}, tool.get("parameters"))
