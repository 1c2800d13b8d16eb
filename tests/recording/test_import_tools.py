"""What LLMPerf, vLLM and genai-bench save, and logs whose words or columns we do not know."""

import json
from pathlib import Path

import pytest

from tests.helpers import shared
from ttft_tui.core.files import rows


def cells(table, *columns):
    return [tuple(row[name] for name in columns) for row in table]


@pytest.fixture
def imported(cli):
    def run(content, *flags, name="log"):
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
        return cli("import", name, *flags)

    return run


@pytest.mark.parametrize(("name", "failed"), [("lepton_70b", 130), ("bedrock_70b", 49), ("anyscale_70b", 0)])
def test_the_llmperf_leaderboard_agrees_with_its_publisher(cli, exported, name, failed):
    assert cli("import", shared(f"public/llmperf/{name}.json")).code == 0
    [row] = exported("summary")
    assert (row["n"], row["failed"], row["verdict"] == "fail") == (150, failed, failed > 0)
    published = json.loads(shared(f"public/llmperf/{name}.summary.json").read_text())
    if name != "bedrock_70b":  # its failed requests had first tokens, which we keep
        assert row["ttft_p50_ms"] == pytest.approx(1000 * published["results_ttft_s_quantiles_p50"], abs=0.01)
        assert row["total_p50_ms"] == pytest.approx(
            1000 * published["results_end_to_end_latency_s_quantiles_p50"], abs=0.01
        )


def test_llmperfs_zero_is_a_failure_and_no_time(imported, exported):
    counts = {"number_input_tokens": 550, "number_output_tokens": 100, "inter_token_latency_s": 0.02}
    good = {"error_code": None, "error_msg": "", "ttft_s": 0.9, "end_to_end_latency_s": 2.5, **counts}
    bad = good | {"error_code": 429, "ttft_s": 0, "end_to_end_latency_s": 0}
    assert imported([good, bad]).code == 0
    found = cells(exported(), "status", "http_status", "ttft_ms", "total_ms")
    assert found == [("ok", None, 900, 2500), ("error", 429, None, None)]


def test_vllms_lists_become_requests(imported, exported):
    lists = {"ttfts": [0.2, 0], "itls": [[0.1, 0.1], []], "errors": ["", "Bad Gateway"], "output_lens": [3, 0]}
    assert imported({"model_id": "llama", "max_concurrency": 8, **lists}).code == 0
    found = cells(exported(), "model", "concurrency", "error", "ttft_ms", "total_ms")
    assert found == [("llama", 8, None, 200, 400), ("llama", 8, "Bad Gateway", None, None)]
    imported(lists | {"errors": [""]}).refused(2, "2 ttfts and 1 errors")
    imported({"mean_ttft_ms": 3}).refused(2, "--save-detailed")


def test_genai_bench_takes_its_model_from_the_file_beside_it(imported, exported):
    Path("experiment_metadata.json").write_text('{"api_model_name": "llama"}')
    requests = [{"ttft": 0.2, "e2e_latency": 1.5, "error_code": None}, {"ttft": None, "error_code": 503}]
    run = {"aggregated_metrics": {"num_concurrency": 4, "scenario": "D(9,9)"}, "individual_request_metrics": requests}
    assert imported(run).code == 0
    found = cells(exported(), "model", "concurrency", "prompt_label", "http_status", "ttft_ms")
    assert found == [("llama", 4, "D(9,9)", None, 200), ("llama", 4, "D(9,9)", 503, None)]


def test_a_status_that_we_do_not_know_is_never_silently_a_failure(imported, exported):
    assert "served" in imported("ttft_ms,status\n1,served\n2,served\n,shed").err
    assert cells(exported(), "status") == [("ok",), ("ok",), ("error",)]
    doubtful = "ttft_ms,status\n1,ok\n2,amber"
    imported(doubtful).refused(2, "amber", "--status")
    assert imported(doubtful, "--status", "amber=error").code == 0
    assert cells(exported(), "status") == [("ok",), ("error",)]


def test_columns_that_look_like_cases_are_named(imported, exported):
    log = "ttft_ms,cache_mode\n" + "100,warm\n900,cold\n" * 5
    assert "--column prompt_label=cache_mode" in imported(log).err
    assert "pooled" not in imported(log, "--column", "prompt_label=cache_mode").err
    assert cells(exported("summary"), "prompt_label", "ttft_p50_ms") == [("cold", 900), ("warm", 100)]


@pytest.mark.parametrize("batch_rows", [1, 2, 3, 100])
def test_rows_keep_their_lines_however_they_are_batched(monkeypatch, batch_rows):
    monkeypatch.setattr(rows, "BATCH_ROWS", batch_rows)
    text = 'a,b\n1, 2 \n"x\ny",3\n,\nA,B\n4\n5,6,\n'
    found = list(rows.csv_rows(text, Path("t"), ["a"]))
    assert found == [
        (2, {"a": "1", "b": "2"}),
        (3, {"a": "x\ny", "b": "3"}),
        (7, {"a": "4"}),
        (8, {"a": "5", "b": "6"}),
    ]
    with pytest.raises(rows.UsageError, match="line 9: a quote"):
        list(rows.csv_rows(text + '"open,7\n8,9\n', Path("t"), ["a"]))


@pytest.mark.parametrize(
    ("column", "well", "badly"),
    [("is_error", "false", "true"), ("Outcome", "success", "failed"), ("response.status", 200, 500), ("is_ok", 1, 0)],
)
def test_failures_are_found_under_other_names(imported, exported, column, well, badly):
    result = imported(f"ttft_ms,{column}\n" + f"100,{well}\n" * 100 + f"100,{badly}\n" * 30)
    assert "prompt_label" not in result.err
    assert cells(exported("summary"), "failed", "verdict") == [(30, "fail")]


def test_a_column_that_may_not_be_a_status_is_named_and_not_used(imported, exported):
    assert "--column status=state" in imported("ttft_ms,state\n100,Ohio\n100,down").err
    assert cells(exported(), "status") == [("ok",), ("ok",)]


@pytest.mark.parametrize(("waited_ms", "verdict", "code"), [(30_000, "inconclusive", 3), (300, "pass", 0)])
def test_requests_given_up_after_the_budget_allow_no_pass(imported, exported, cli, waited_ms, verdict, code):
    imported("ttft_ms,total_ms,status\n" + "100,900,ok\n" * 100 + f",{waited_ms},cancelled\n" * 30)
    assert cells(exported("summary"), "verdict") == [(verdict,)]
    result = cli("report", "last", "--check")
    assert (result.code, "30 requests were cancelled after waiting" in result.err) == (code, code == 3)


def test_timeouts_alone_make_no_figure_that_a_log_lacks(imported, exported):
    imported("ttft_ms,total_ms,status\n" + "100,900,ok\n" * 110 + ",30000,timeout\n" * 5)
    assert cells(exported("summary"), "first_answer_p50_ms", "ttft_p95_high_ms") == [(None, 30_000)]
