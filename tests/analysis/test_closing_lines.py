"""A check that passes says what it could not settle."""

from tests.helpers import record, save


def saved(name, count, ttft_ms=200, failing=0, targets="a"):
    records = [record(ttft_ms + n % 7, target=target, round=n) for n in range(1, count + 1) for target in targets]
    for place in range(failing):
        records[10 * place] = record(None, round=10 * place + 1, status="error", error="HTTP 500.")
    return save(f"{name}.parquet", records, n=count).path


def test_a_likely_fail_is_named(cli):
    result = cli("report", saved("run", 60, failing=6), "--check", "--budget", "chat")
    assert (result.code, "a (54/60) likely" in result.err) == (0, True)


def test_a_budget_with_no_limit_claims_nothing(cli):
    assert "no wait was judged" in cli("report", saved("run", 5), "--check", "--budget", "batch").err


def test_compare_names_what_it_could_not_check(cli):
    assert "a (too few requests)" in cli("compare", saved("x", 3), saved("y", 3, ttft_ms=2000), "--check").err
    renamed = cli("compare", saved("x", 20, targets="ab"), saved("y", 20, targets="ac"), "--check").err
    assert "b (in one run only) and c (in one run only)" in renamed
    assert "could not" not in cli("compare", saved("x", 20), saved("y", 20), "--check").err


def test_compare_tells_of_more_failures_that_could_be_chance(cli):
    result = cli("compare", saved("x", 60), saved("y", 60, failing=4), "--check")
    assert (result.code, "4/60 requests failed" in result.out) == (0, True)
