"""What a report's words and marks mean, for a reader who is new to all this."""

from collections.abc import Iterable

from ttft_tui.figures.words import FLAG_MEANINGS, NEARLY_ALL, TOKEN_MEANING, WAIT_MEANINGS
from ttft_tui.output.overview import Column

VERDICT = "✓ keeps the budget, ✗ misses it, and ? means that the run fell short."
FINDINGS = "✓ is good news, ! needs care, and ✗ is a problem. “Very likely” means 95% sure."
# By a column's title.
COLUMNS = {
    "turns": "A turn runs from a person's message to the model's last reply to it.",
    "unusable": "Replies that came, but were of no use, such as a broken call of a tool.",
    "unreached": "Turns that were never sent, as an earlier one failed.",
    "typical": "Half the waits were shorter.",
    "slow": f"{NEARLY_ALL} waits were shorter. “≥” marks a figure that rests on a timeout.",
    **{words: f"{meaning} This is its typical time." for words, meaning in WAIT_MEANINGS.items()},
    "tokens/s": f"How fast one reply streams once it has begun. {TOKEN_MEANING}",
    "all tokens/s": "Tokens a second, from all the replies together.",
    "done/s": "Requests that were finished each second.",
    "in time/s": "Requests each second that kept the budget.",
    "in budget": "How many kept the budget, out of those that could be judged.",
    "verdict": f"It passes if {NEARLY_ALL} keep the budget. “Likely” means that there were too few to be sure.",
}
PERCENTILES = (
    "Half the requests are sooner than p50, the typical wait, and 19 in 20 are sooner than p95, the slow one. "
    "An interval says where the true figure very likely lies. “≥” marks a figure that rests on a timeout."
)


def of_table(columns: Iterable[Column]) -> dict[str, str]:
    """For the columns and the flags that it has."""
    found = {}
    for column in columns:
        if column.title in COLUMNS:
            found[column.title] = COLUMNS[column.title]
        elif column.title == "flags":
            flags = {flag for cell in column.cells for flag in cell.split()}
            found |= {flag: f"In some requests, {words}." for flag, words in FLAG_MEANINGS.items() if flag in flags}
    return found
