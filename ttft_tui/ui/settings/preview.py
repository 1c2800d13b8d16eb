"""Beside the form: what would be sent, its cost, and the command that does the same."""

from typing import NamedTuple

from ttft_tui.core.errors import TtftError
from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.planning import plan_words
from ttft_tui.planning.drafts.command import command_of
from ttft_tui.planning.drafts.draft import Draft
from ttft_tui.planning.drafts.kinds import KINDS
from ttft_tui.ui.lines import Line, clip_rows, wrap, wrapped
from ttft_tui.ui.widgets.canvas import Canvas

# More than the panel holds.
SHOWN_CHARS = 1500
# A lower panel has room for the essentials only.
FULL_FROM_ROWS = 12
BRIEF_COMMAND_ROWS = 2
ABOVE_A_MESSAGE = 2


class Outlook(NamedTuple):
    """`targets` has each one's label, and facts about it. `sample` has the roles and words of one request."""

    draft: Draft
    command: str = ""
    sent: str = ""
    cost: str = ""
    targets: tuple[tuple[str, str], ...] = ()
    notices: tuple[str, ...] = ()
    sample: tuple[tuple[str, str], ...] = ()
    problem: str = ""

    @classmethod
    def of(cls, draft: Draft) -> "Outlook":
        """It reads files, so call it off the event loop."""
        try:
            setup = draft.set_up(strict=False)
        except TtftError as error:
            return cls(draft, problem=str(error))
        targets = []
        for endpoint in setup.endpoints:
            target = endpoint.target
            facts = [f"to {plan_words.place_of(target)}", *plan_words.sent_to(setup, endpoint)]
            if not target.simulated:
                facts.insert(1, f"key {target.key_origin}")
            targets.append((target.label, ", ".join(facts)))
        return cls(
            draft,
            command=command_of(draft, setup.secrets),
            sent=plan_words.what_is_sent(setup),
            cost=plan_words.what_it_costs(setup),
            targets=tuple(targets),
            notices=setup.notices,
            sample=plan_words.first_request(setup),
        )


class Preview(Canvas):
    """With `only_rejudges`, Enter would send nothing."""

    outlook: Outlook | None = None
    only_rejudges = False

    def draw(self, width: int, height: int) -> list[Line]:
        outlook, ink = self.outlook, self.ink
        if outlook is None:
            return wrapped("Working out what would be sent…", width, ink("muted"))
        if self.only_rejudges:
            lines = wrapped("Enter judges the same requests by this budget. Nothing is sent.", width, ink("good"))
            return lines + self._command(outlook, width, height - len(lines))
        if outlook.problem:
            return wrapped(one_line(outlook.problem), width, ink("bad"))
        if height >= FULL_FROM_ROWS:
            return self._full(outlook, width, height)
        lines = wrapped(one_line(f"{outlook.sent} {outlook.cost}"), width, ink("text", bold=True))
        return lines + self._command(outlook, width, min(BRIEF_COMMAND_ROWS, height - len(lines)))

    def _command(self, outlook: Outlook, width: int, rows: int) -> list[Line]:
        if not outlook.command or rows < 1:
            return []
        command = printable(shorten(outlook.command, SHOWN_CHARS)).replace("\n", "↵")
        texts = clip_rows(wrap(f"$ {command}", width), rows, width)
        return [line for text in texts for line in wrapped(text, width, self.ink("accent"))]

    def _full(self, outlook: Outlook, width: int, height: int) -> list[Line]:
        ink = self.ink
        lines = wrapped(one_line(outlook.sent), width, ink("text", bold=True))
        lines += wrapped(KINDS[outlook.draft.kind].about, width, ink("muted"))
        lines += [[], *wrapped(one_line(outlook.cost), width, ink("text", bold=True)), []]
        lines += [*self._command(outlook, width, height // 4), []]
        for notice in outlook.notices:
            lines += [*wrapped(one_line(notice), width, ink("warn")), []]
        for place, (label, facts) in enumerate(outlook.targets):
            own = wrapped(one_line(label), width, ink(place, bold=True)) + wrapped(one_line(facts), width, ink("muted"))
            if len(lines) + len(own) >= height:
                return [*lines, *wrapped(f"and {len(outlook.targets) - place} more", width, ink("muted"))]
            lines += own
        for role, text in outlook.sample:
            words = wrapped(printable(shorten(text, SHOWN_CHARS)), width, ink("muted", italic=True))
            room = (height - len(lines)) // len(outlook.sample) - ABOVE_A_MESSAGE
            if room > 0:
                lines += [[], *wrapped(role, width, ink("text", bold=True)), *words[:room]]
        return lines
