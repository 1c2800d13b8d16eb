"""One prompt or conversation of a file, whole, and where it stands in that file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ttft_tui.core.conversation import Expect
from ttft_tui.core.jsontext import Json

Unit = Literal["line", "item", "row"]


class Place(NamedTuple):
    """A line of text, an item of a JSON array or a row of Parquet, counted from 1."""

    path: Path
    unit: Unit
    number: int

    def __str__(self) -> str:
        return f"{self.path}, {self.unit} {self.number}"


class Message(NamedTuple):
    """`sent` is in OpenAI's shape. `extras` is what else the file says of it, such as how long a tool took.

    It has a `place` if it has a row of its own.
    """

    sent: Json
    extras: Json
    place: Place | None = None


@dataclass(frozen=True, kw_only=True)
class Item:
    """`fields` go into the request beside the messages. `extras` are the file's other fields, as it spells them.

    With `is_prefill`, the last message is the start of a reply for the model to continue.
    With `is_script`, the messages are a user's turns, each of which needs a reply before the next can be sent.
    """

    place: Place
    messages: list[Message]
    label: str | None = None
    fields: Json = field(default_factory=dict)
    extras: Json = field(default_factory=dict)
    is_prefill: bool = False
    is_script: bool = False
    expect: Expect | None = None
