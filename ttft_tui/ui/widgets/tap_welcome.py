"""What a tap shows until its first call: where to point the application."""

from ttft_tui.core.text import one_line
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, wrapped
from ttft_tui.ui.widgets.canvas import Canvas, centred

WIDEST = 72
MARGINS = 4
HOW = (
    "Most SDKs take it from a variable: OPENAI_BASE_URL (with /v1 at the end), ANTHROPIC_BASE_URL, "
    "GOOGLE_GEMINI_BASE_URL or OLLAMA_HOST. Each model gets a pane as it is called."
)


class TapWelcome(Canvas):
    def draw(self, width: int, height: int) -> list[Line]:
        ink = self.ink
        room = min(WIDEST, width - MARGINS)
        lines = [*wrapped("Waiting for a call. Give your application this base URL:", room, ink(bold=True)), []]
        for ours, theirs in host(self).work.addresses:
            lines += wrapped(one_line(ours), room, ink("accent", bold=True))
            lines += [*wrapped(one_line(f"in place of {theirs}"), room, ink("muted")), []]
        lines += wrapped(HOW, room, ink("muted"))
        return centred(lines, width, height, ink)
