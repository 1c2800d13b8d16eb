"""One target's side of a chat, whose turns are typed as it goes."""

from msgspec.structs import replace

from ttft_tui.core.conversation import Message
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Record
from ttft_tui.engine.dialogue import Dialogue
from ttft_tui.engine.job import Job


class Chat(Dialogue):
    """It outlives a failed turn, and a target may join it late or miss a turn."""

    def __init__(self, job: Job, endpoint: Endpoint, settings: Settings) -> None:
        super().__init__(job, endpoint, replace(settings, history="live"))
        self.number = job.conversation
        self._answered = len(self._messages)

    def go_on_with(self, job: Job) -> None:
        self._conversation = job.case.conversation(job.pick)
        self.turn = job.turn - 1
        self._answered = len(self._messages)

    def take(self, record: Record, said: Message | None) -> None:
        super().take(record, said)
        if record.status != "ok":  # servers refuse two questions in a row
            del self._messages[self._answered :]
