"""A recorded conversation sent again, request by request. A sender treats it as it does a `Dialogue`."""

from ttft_tui.core.conversation import Message
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Endpoint, Prompt, Resent
from ttft_tui.core.record import Record
from ttft_tui.engine.dialogue import break_off
from ttft_tui.engine.job import Job
from ttft_tui.engine.usability import Judge
from ttft_tui.wire import messages
from ttft_tui.wire.blocks import resent_prompt


class Reenactment:
    def __init__(self, job: Job, endpoint: Endpoint, settings: Settings) -> None:
        self.turn = 0
        self.step = 0
        self.is_over = False
        self.marker = messages.fresh_marker()
        self._case = job.case
        self._turns = job.case.recorded_at(job.pick).turns
        self._endpoint = endpoint
        self._settings = settings

    @property
    def _present(self) -> Resent:
        return self._turns[self.turn - 1][self.step - 1]

    def begin_turn(self) -> None:
        self.turn += 1
        self.step = 1

    @property
    def news(self) -> str:
        return self._present.news

    @property
    def needs_reply(self) -> bool:
        return self._judge.expects_calls

    @property
    def tool_delay_ns(self) -> int:
        return self._present.delay_ns

    def prompt(self) -> Prompt:
        """An application may offer other tools at each step."""
        prompt = resent_prompt(self._case, self._present)
        if self.step == 1:
            self._judge = Judge(prompt.fields, prompt.expect, self._endpoint, self._settings)
        self._judge.offer(prompt.fields)
        return prompt

    def take(self, record: Record, said: Message | None) -> None:
        turns_left = len(self._turns) - self.turn
        if record.status != "ok":
            break_off(record, turns_left)
            self.is_over = True
            return
        self._judge.hear(record, said)
        record.ends_turn = self.step == len(self._turns[self.turn - 1])
        if record.ends_turn:
            self._judge.conclude(record)
            self.is_over = not turns_left
        self.step += 1
