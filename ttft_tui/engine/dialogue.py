"""One target's side of one conversation: what it is sent next, given what it has said. It does no I/O."""

from ttft_tui.core.conversation import Message, ToolResult, Turn
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Endpoint, Prompt
from ttft_tui.core.record import Record, with_flag
from ttft_tui.engine.job import Job
from ttft_tui.engine.tool_results import TurnResults, error_result
from ttft_tui.engine.usability import Judge
from ttft_tui.figures import metrics
from ttft_tui.wire import messages

# A model that keeps calling tools is stopped here, unless the file's own turn is longer.
MOST_STEPS = 16
NOT_RUN = "The call was not run, as the turn was over."


def break_off(record: Record, turns_left: int) -> None:
    """Marks the step that did not end well, and so ends its conversation."""
    record.ends_turn = True
    record.turns_unreached = turns_left if metrics.failed(record) else None


class Dialogue:
    """`turn` and `step` count from 1, and name the request that is next or open."""

    def __init__(self, job: Job, endpoint: Endpoint, settings: Settings) -> None:
        conversation = job.case.conversation(job.pick)
        self.turn = 0
        self.step = 0
        self.is_over = False
        self._conversation = conversation
        self._endpoint = endpoint
        self._settings = settings
        # The same in every request, or no history could be cached.
        self.marker = messages.fresh_marker()
        self._messages = list(conversation.opening)
        self._last_results: list[ToolResult] = []

    @property
    def _present(self) -> Turn:
        return self._conversation.turns[self.turn - 1]

    @property
    def _is_live(self) -> bool:
        return self._settings.history == "live"

    def begin_turn(self) -> None:
        self.turn += 1
        self.step = 1
        self._messages += self._present.asked
        self._results = TurnResults(self._conversation, self.turn - 1)
        self._judge = Judge(self._conversation.fields, self._present.expect, self._endpoint, self._settings)

    @property
    def news(self) -> str:
        """What the next request adds to the last, for panes and the recording: the user's words, or tools' results."""
        if self.step == 1:
            asked = [message for message in self._present.asked if message["role"] == "user"]
            return "\n".join(messages.text_of(message) for message in asked)
        return "\n".join(f"{result.name}: {messages.text_of(result.message)}" for result in self._last_results)

    @property
    def needs_reply(self) -> bool:
        return self._is_live or self._judge.expects_calls

    @property
    def tool_delay_ns(self) -> int:
        """The tools of one step run side by side."""
        return max((result.delay_ns for result in self._last_results), default=0)

    def prompt(self) -> Prompt:
        fields = self._conversation.fields
        return Prompt(self._messages, fields, in_conversation=True, expect=self._present.expect)

    def take(self, record: Record, said: Message | None) -> None:
        """Adds a finished step to the history, and marks its record with what it ends."""
        turns_left = len(self._conversation.turns) - self.turn
        if record.status != "ok":
            break_off(record, turns_left)
            self.is_over = True
            return
        faults = self._judge.hear(record, said)
        if self._is_live:
            assert said, "a reply that ended well was kept"
            self._follow_the_model(record, said, faults)
        else:
            self._follow_the_file(record)
        if record.ends_turn:
            self._judge.conclude(record)
            self.is_over = not turns_left
        self.step += 1

    def _follow_the_model(self, record: Record, said: Message, faults: list[str | None]) -> None:
        """Every call gets a result, even in a turn that ends here. Servers refuse a history with one left open."""
        calls = messages.calls_of(said)
        was_cut = "capped" in record.flags
        is_out_of_steps = self.step >= max(MOST_STEPS, len(self._present.steps))
        record.ends_turn = not calls or was_cut or is_out_of_steps
        if calls and is_out_of_steps:
            record.flags = with_flag(record.flags, "step_limit")

        self._last_results = []
        for call, fault in zip(calls, faults, strict=True):
            complaint = NOT_RUN if record.ends_turn else fault
            if complaint:
                self._last_results.append(error_result(call, complaint))
            else:
                self._last_results.append(self._results.result_for(call))
        self._messages += [said, *(result.message for result in self._last_results)]

    def _follow_the_file(self, record: Record) -> None:
        record.ends_turn = self.step == self._conversation.recorded_requests(self.turn - 1)
        if self.step <= len(self._present.steps):
            recorded = self._present.steps[self.step - 1]
            self._messages += recorded.messages
            self._last_results = recorded.results
