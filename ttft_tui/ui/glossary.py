"""What each figure on screen means, in plain words, for the help of each page."""

from ttft_tui.figures.words import TOKEN_MEANING, WAIT_MEANINGS

PANE = {
    "0.88 s": "This request's wait for what the budget times. It runs until that comes.",
    "1st": "Its place in this round.",
    "tok/s": f"Tokens a second, once it has begun. {TOKEN_MEANING} ~ is an estimate.",
    "┊": "Reasoning. The answer follows below it, and earlier rounds are above, dimmed.",
    "spread": "How the waits so far are spread, on a scale that all panes share. ┊ is the budget.",
    "recent": "The latest waits, in order. × never got there.",
    "· ░ █": "The round on one time line: waiting, reasoning, answering.",
}
FIGURES = {
    "p50": "The usual wait: half the requests were quicker.",
    "p95": "A slow wait: only 1 request in 20 was slower.",
    "n": "How many requests the figures rest on.",
    "budget": "The longest wait that is fine. A model passes if 19 requests in 20 keep it.",
    "✓ ✗ ?": "Kept, missed, or the run fell short. A badge is filled in, and not just likely, once that is sure.",
}
TABLE = {
    "first token": WAIT_MEANINGS["first token"],
    "answer": WAIT_MEANINGS["first answer"],
    "sentence": WAIT_MEANINGS["first sentence"],
    "total": WAIT_MEANINGS["total time"],
    "interval": "Where the true figure very likely lies, given so few requests.",
}
LOAD = {
    "■ □ ·": "A cell for each user: being answered, waiting, or idle.",
    "level": "So many users or streams. Each level has its own row and verdict.",
    "tok/s": "Tokens a second, from all the streams together.",
    "good /s": "Requests a second that kept the budget.",
}
TAP = {
    "call": "One request from your application. Its bar shows waiting, reasoning and answering.",
    "╌": "Time between calls, which your application spent on something else.",
}
WATCH = {
    "normal": "The usual wait, as learned from earlier probes.",
    "slow": "Its waits have been well above normal for long enough to be no accident.",
}
