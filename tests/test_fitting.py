import pytest

from ttft_tui.core.fitting import divide_up, drop_by_rank, even_group_size, split_evenly

RANKS = {"target": 0, "p50": 2, "p95": 0, "cost": 3, "failed": 1, "flags": 3}


@pytest.mark.parametrize(
    ("room", "kept"),
    [
        (6, ["target", "p50", "p95", "cost", "failed", "flags"]),
        (5, ["target", "p50", "p95", "failed", "flags"]),
        (4, ["target", "p50", "p95", "failed"]),
        (3, ["target", "p95", "failed"]),
        (2, ["target", "p95"]),
    ],
)
def test_the_highest_rank_goes_first_and_the_rest_keep_their_order(room, kept):
    assert drop_by_rank(RANKS, rank=RANKS.get, fits=lambda names: len(names) <= room) == kept


def test_rank_zero_stays_even_if_it_does_not_fit():
    assert drop_by_rank(RANKS, rank=RANKS.get, fits=lambda names: False) == ["target", "p95"]


def test_everything_can_go_and_the_given_list_is_left_alone():
    given = ["cost", "flags"]
    assert drop_by_rank(given, rank=RANKS.get, fits=lambda names: False) == []
    assert given == ["cost", "flags"]


@pytest.mark.parametrize(
    ("amount", "size", "quotient"), [(0, 3, 0), (6, 3, 2), (7, 3, 3), (-7, 3, -2), (2 * 10**18 + 1, 2, 10**18 + 1)]
)
def test_dividing_up_is_exact(amount, size, quotient):
    assert divide_up(amount, size) == quotient


@pytest.mark.parametrize(("count", "size"), [(1, 1), (6, 6), (7, 4), (12, 6), (13, 5)])
def test_groups_are_few_and_even(count, size):
    assert even_group_size(count, most=6) == size


def test_an_even_split_leaves_no_gap():
    assert split_evenly(11, 3) == [range(3), range(3, 7), range(7, 11)]
