from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from ttft_tui.ui import lines


@given(st.text("ab 天🌍é\n"), st.integers(2, 12))
def test_wrapping_loses_nothing_and_fits(words, width):
    wrapped = lines.wrap(words, width)
    assert "".join("".join(wrapped).split()) == "".join(words.split())
    assert all(cell_len(line.rstrip(" ")) <= width for line in wrapped)
