"""Sets our first sentence against that of Pipecat's own aggregator, token by token.

    pip install pipecat-ai msgspec
    python -m scripts.check_sentences

Do that in an environment of its own. The replies are put together from sentences that were written to be awkward.
"""

import asyncio
import random
import re
import sys
from collections import Counter

from pipecat.utils.text.simple_text_aggregator import SimpleTextAggregator

from ttft_tui.figures import sentences

REPLIES_OF_A_KIND = 40
LEAST_AGREEMENT = 0.95
OPENINGS = {
    "plain": [
        "Of course.", "Yes!", "Are you sure?", "Well... let me think.", "That is easy; the rest is not.",
        'She said "come in" and left.', "It works (most of the time).", "I am here to help 😊", "No, not on Sundays.",
        "Hmm?! That is odd.",
    ],
    "abbreviations": [
        "Dr. Vale can see you today.", "Ask Mr. and Mrs. Orrin first.", "Use fruit, e.g. plums or figs.",
        "It ships from the U.S. on Monday.", "We open at 9 a.m. and close at 5 p.m.", "See Fig. 3 for the layout.",
        "The form is by J. R. Tallow.", "Turn left on St. Anne Street.", "It is cats vs. dogs, etc. and so on.",
        "Prof. Lunn has a Ph.D. in soil.",
    ],
    "decimals": [
        "It costs $29.99 a month.", "Pi is about 3.14159.", "Update to version 2.10.4 first.", "That is up 0.5% today.",
        "Write to help@example.com for more.", "The total is 1,250.75 euros.", "It was built in 1999.",
        "Add 1.5 cups of flour.", "Open example.org/a.html now.", "The answer is 42.",
    ],
    "lists and Markdown": [
        "Here are the steps:\n1. Open the lid.\n2. Pour it in.", "- Apples\n- Pears\n\nThose are all.",
        "## Summary\n\nIt is ready.", "**Yes**, that is right.", "Run `make test` and wait.",
        "Try this:\n```python\nprint(os.name)\n```\nThen run it.", "* First, stir.\n* Then bake.",
        "1. Boil the water.\n2. Add the tea.", "**Good news.** It is free.", "See [the guide](a.md) for more.",
    ],
    "Chinese": [
        "你好！", "今天天气很好。", "你想几点来？", "好的，我来查一下。", "价格是29.9元。", "他说：“请进。”",
        "第一步：打开盖子；第二步：加水。", "这个API很好用。", "对不起……我没听清。", "是的。",
    ],
}  # fmt: skip
FOLLOWING = ["Let me know if you need more.", "Anything else?", "I hope that helps.", "It takes a minute.", ""]
FOLLOWING_IN_CHINESE = ["还有别的问题吗？", "希望对你有帮助。", "我们明天见。", "请稍等。", ""]


def replies(kind: str) -> list[str]:
    following, space = (FOLLOWING_IN_CHINESE, "") if kind == "Chinese" else (FOLLOWING, " ")
    every = [f"{opening}{space}{rest}".strip() for opening in OPENINGS[kind] for rest in following]
    return random.Random(kind).sample(every, REPLIES_OF_A_KIND)


def tokens_of(text: str) -> list[str]:
    """About as a tokenizer would cut it: short pieces of words, and each mark by itself."""
    return re.findall(r"\s*(?:[A-Za-z]{1,5}|\d{1,3}|\S)", text)


async def theirs(tokens: list[str]) -> int:
    """The token at which the first sentence with a letter or digit is handed on, or else their count."""
    aggregator = SimpleTextAggregator()
    for place, token in enumerate(tokens):
        async for sentence in aggregator.aggregate(token):
            if any(letter.isalnum() for letter in sentence.text):
                return place
    return len(tokens)


async def main() -> int:
    agreed: Counter[str] = Counter()
    for kind in OPENINGS:
        for reply in replies(kind):
            tokens = tokens_of(reply)
            expected = await theirs(tokens)
            found = sentences.first_ns(tokens, range(len(tokens)), ended_well_ns=len(tokens))
            agreed[kind] += found == expected
            if found != expected:
                print(f"  token {found} against {expected}: {reply!r}")
        print(f"{kind}: {agreed[kind]}/{REPLIES_OF_A_KIND}")
    total = REPLIES_OF_A_KIND * len(OPENINGS)
    print(f"{agreed.total()}/{total} first sentences come at the same token")
    return int(agreed.total() < LEAST_AGREEMENT * total)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
