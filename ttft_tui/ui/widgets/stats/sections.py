"""The frames around the page's sections, and sections side by side."""

from itertools import zip_longest
from typing import NamedTuple

from rich.segment import Segment

from ttft_tui.ui.lines import Line, boxed, clip, fit, size, spread
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.canvas import BOX_COLUMNS, BOX_ROWS, blank_lines

# What a rule takes from a section's room: a space at each side, and the row that it is on.
RULE_COLUMNS = 2
RULE_ROWS = 1
# The corners, dashes and spaces around a title and a note that share an edge.
AROUND_LABELS = 9


class Framing(NamedTuple):
    """Sections are in boxes, or on a low screen only under a rule."""

    ink: Palette
    in_boxes: bool

    @property
    def columns(self) -> int:
        return BOX_COLUMNS if self.in_boxes else RULE_COLUMNS

    @property
    def rows(self) -> int:
        return BOX_ROWS if self.in_boxes else RULE_ROWS

    def has_room_for(self, title: str, note: Line, width: int) -> bool:
        beside = 0 if self.in_boxes else len(title)
        return beside + size(note) + AROUND_LABELS <= width

    def around(self, body: list[Line], title: str, note: Line, width: int, height: int) -> list[Line]:
        """The note goes on a box's lower edge, or at the end of a rule. It is left out if it does not fit."""
        room = height - self.rows
        body = body[:room] + blank_lines(room - len(body))
        edge = self.ink("lines")
        heading = [Segment(clip(title, width - BOX_COLUMNS - RULE_COLUMNS), self.ink(bold=True))]
        if self.in_boxes:
            return boxed(body, width, edge, top=(heading, []), bottom=([], note))
        space = Segment(" ", edge)
        end = [space, *note, Segment(" ─", edge)] if note and self.has_room_for(title, note, width) else []
        rule = spread([Segment("─ ", edge), *heading, space], end, width, edge, fill="─")
        return [rule, *(fit([space, *line], width, edge) for line in body)]

    def side_by_side(self, sections: list[list[Line]]) -> list[Line]:
        """Each section's lines are all of one width."""
        blanks = [[Segment(" " * size(section[0]), self.ink())] for section in sections]
        joined = []
        for lines in zip_longest(*sections):
            parts = [line or blank for line, blank in zip(lines, blanks, strict=True)]
            joined.append([segment for part in parts for segment in part])
        return joined
