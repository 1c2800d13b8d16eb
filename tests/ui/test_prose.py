"""Markdown in replies."""

import random

import pytest
from rich.cells import cell_len

from ttft_tui.ui.prose import Prose, Span, prose_rows

REPLY = """# Plan

Use **bold _and_ more**, `a_b*c` and 2 * 3, snake_case_name.

- first item, which is long enough to wrap
2. 天空是蓝色的，因为空气分子

```python
x = a * b * c  # **not bold**
```
[link](http://x.test) <b>[/]\x1b[31m"""


def plain(rows):
    return ["".join(span.text for span in row) for row in rows]


def test_marks_become_styles_and_the_rest_stays_text():
    rows = prose_rows(REPLY, 34)
    assert plain(rows) == [
        "Plan",
        "",
        "Use bold and more, a_b*c and 2 *",
        "3, snake_case_name.",
        "",
        "• first item, which is long enough",
        "  to wrap",
        "2. 天空是蓝色的，因为空气分子",
        "",
        "▏x = a * b * c  # **not bold**",
        "[link](http://x.test) <b>[/]␛[31m",
    ]
    assert rows[0] == [Span("Plan", bold=True)]
    assert {Span("and", bold=True, italic=True), Span("a_b*c", code=True)} <= set(rows[2])


@pytest.mark.parametrize("seed", range(20))
def test_it_reads_the_same_however_it_streams(seed):
    chance = random.Random(seed)
    width = chance.randint(6, 50)
    cuts = sorted(chance.sample(range(len(REPLY)), 40))
    prose = Prose(width)
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        prose.add(REPLY[start:end])
    assert prose.rows() == prose_rows(REPLY, width)
    assert max(map(cell_len, plain(prose.rows()))) <= width


def test_a_paragraph_that_never_ends_loses_no_word():
    prose = Prose(30)
    words = [f"w{number}" for number in range(2000)]
    for word in words:
        prose.add(f" {word}")
    assert " ".join(plain(prose.rows())).split() == words
