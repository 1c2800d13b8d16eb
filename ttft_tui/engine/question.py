"""A single prompt, which a sender treats as it does a `Dialogue` that is one request long."""

from ttft_tui.core.jsontext import Json
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Endpoint, Prompt
from ttft_tui.core.record import Record
from ttft_tui.engine.job import Job
from ttft_tui.engine.usability import Judge
from ttft_tui.wire import messages
from ttft_tui.wire.blocks import first_prompt


class Question:
    turn = None
    step = None

    def __init__(self, job: Job, endpoint: Endpoint, settings: Settings) -> None:
        self.marker = messages.fresh_marker(job.case.marker_letters)
        self._prompt = first_prompt(job.case, endpoint.target.label, job.pick)
        self._judge = Judge(self._prompt.fields, self._prompt.expect, endpoint, settings)
        self.news = messages.question(self._prompt)
        self.needs_reply = self._judge.expects_calls

    def prompt(self) -> Prompt:
        return self._prompt

    def take(self, record: Record, said: Json | None) -> None:
        if record.status == "ok":
            self._judge.hear(record, said)
            self._judge.conclude(record)
