"""What an answer is, and how one is put together from findings."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ttft_tui.analysis.findings.finding import Finding, Tone, listing
from ttft_tui.core.text import one_line

Kind = Literal[
    "nothing",
    "race",
    "conversation",
    "alone",
    "models",
    "cases",
    "lengths",
    "cache",
    "gateway",
    "tap",
    "rerun",
    "load",
    "capacity",
    "watch",
    "compare",
    "runs",
]
# The chart that shows an answer. `output/charts.py` and `output/bar_charts.py` make them.
View = Literal["waits", "targets", "models", "time_spent", "length", "concurrency", "rate", "turn", "time", "runs"]

GRAVEST_FIRST: tuple[Tone, ...] = ("bad", "warn", "good", "text")
# More than these would bury a sentence. The rest stay among the other findings.
MOST_NAMED = 3


class Doubt(NamedTuple):
    """A reason to take an answer with care. One that `weakens` it also keeps it from looking like good news."""

    clause: str
    weakens: bool = True


class Answer(NamedTuple):
    """`headline` and `detail` are a sentence each. They may hold outside names, so show them as plain text.

    It stands for the findings that it has `told`, and a report leaves those out. Each of `evidence` is a paragraph.
    """

    kind: Kind
    headline: str
    detail: str = ""
    tone: Tone = "text"
    view: View = "waits"
    evidence: tuple[str, ...] = ()
    told: tuple[Finding, ...] = ()
    doubts: tuple[str, ...] = ()

    @property
    def spans(self) -> tuple[str, str, str]:
        """The text in three parts, to be styled apart: the headline, the detail, and the doubts that end it.

        Nothing is left in them that a terminal would obey.
        """
        headline = one_line(self.headline)
        detail = f" {one_line(self.detail)}" if self.detail else ""
        if not self.doubts:
            return headline, detail, ""
        ending = f" ({one_line('; '.join(self.doubts))})."
        if detail:
            return headline, detail.removesuffix("."), ending
        return headline.removesuffix("."), "", ending

    @property
    def text(self) -> str:
        """All of it, which can be quoted alone."""
        return "".join(self.spans)

    def leaves(self, findings: Iterable[Finding]) -> list[Finding]:
        """The findings that would not repeat it."""
        return [finding for finding in findings if finding not in self.told]

    def doubting(self, doubts: Sequence[Doubt]) -> "Answer":
        is_weakened = self.tone != "bad" and any(doubt.weakens for doubt in doubts)
        clauses = dict.fromkeys([*self.doubts, *(doubt.clause for doubt in doubts)])
        return self._replace(doubts=tuple(clauses), tone="warn" if is_weakened else self.tone)


class Sentence(NamedTuple):
    """Half of an answer. An empty one says nothing."""

    text: str = ""
    tone: Tone = "text"
    evidence: tuple[str, ...] = ()
    told: tuple[Finding, ...] = ()


def gravest(tones: Iterable[Tone]) -> Tone:
    return min(tones, key=GRAVEST_FIRST.index, default="text")


def compose(kind: Kind, first: Sentence, second: Sentence, view: View = "waits", tone: Tone | None = None) -> Answer:
    """Its tone is the graver of the two, unless one is given."""
    paragraphs = dict.fromkeys(paragraph for paragraph in (*first.evidence, *second.evidence) if paragraph)
    return Answer(
        kind=kind,
        headline=first.text,
        detail=second.text,
        tone=tone or gravest([first.tone, second.tone]),
        view=view,
        evidence=tuple(paragraphs),
        told=(*first.told, *second.told),
    )


def of_kinds(found: Iterable[Finding], *kinds: str) -> list[Finding]:
    return [finding for finding in found if finding.kind in kinds]


def quoted(finding: Finding) -> Sentence:
    return Sentence(finding.text, finding.tone, (finding.evidence,), (finding,))


def in_full(finding: Finding) -> str:
    """As a paragraph of evidence, where the answer gave only its gist."""
    return f"{finding.text} {finding.evidence}".rstrip()


def listed(opening: str, found: Sequence[Finding]) -> Sentence:
    """Several findings of a kind in one sentence. Where there are too many, the gravest are named."""
    chosen = sorted(found, key=lambda finding: GRAVEST_FIRST.index(finding.tone))[:MOST_NAMED]
    named = [finding for finding in found if finding in chosen]
    text = f"{opening} {listing([finding.brief for finding in named])}"
    if left_out := len(found) - len(named):
        text += f", with {left_out:,} more among the findings"
    tone = gravest(finding.tone for finding in named)
    return Sentence(f"{text}.", tone, tuple(in_full(finding) for finding in named), tuple(named))


def gathered(opening: str, found: Sequence[Finding]) -> Sentence:
    """One finding speaks for itself."""
    return quoted(found[0]) if len(found) == 1 else listed(opening, found)
