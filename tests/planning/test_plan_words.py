"""What the settings say of a run before it starts."""

from ttft_tui.config import load
from ttft_tui.core.options import Options
from ttft_tui.planning.plan_words import what_is_sent
from ttft_tui.planning.setup import prepare


def test_the_conversations_of_every_case_are_counted():
    options = Options(n=3, turns=2, cache="bust,reuse")
    setup = prepare(["sim:swift"], options, load.load())
    assert "in 6 conversations with each of 1 model" in what_is_sent(setup)
