import csv
import json
from pathlib import Path

import pytest

from tests.helpers import ROOT, record, save, shared

EXPECTED = [
    ("a", 927.5, "ok", "2026-09-13T07:29:55"),
    ("b", 1250.0, "ok", "2026-09-13T19:30:00"),
    ("a", None, "error", "2026-09-14T07:00:00"),
]


@pytest.fixture
def imported(cli, exported):
    def run(name, text, *flags):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        result = cli("import", name, *flags)
        assert result.code == 0, result
        return exported()

    return run


def test_the_published_audit(cli, exported):
    report = cli("import", shared("audit/timings.jsonl")).out
    ours = {(row["model"], row["prompt_label"]): row for row in exported("summary")}
    published = list(csv.DictReader(shared("audit/published.csv").read_text().splitlines()))
    assert len(ours) == len(published) == 19
    for row in published:
        mine = ours[row["model"], row["prompt_size_label"]]
        assert mine["n"] == int(row["count"])
        assert (mine["ttft_p50_ms"], mine["ttft_p90_ms"]) == pytest.approx(
            (float(row["median"]) * 1000, float(row["p90"]) * 1000), abs=0.1
        )
    assert report.count("stalled") == 1 and "stalled twice in 80 requests, for 187 s and 78 s" in report


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        (
            "log.csv",
            "timestamp,model,ttft_ms,error\n2026-09-13T07:29:55Z,a,927.5,\n"
            "2026-09-13T21:30:00+02:00,b,1250,\n2026-09-14 07:00,a,,boom",
            [],
        ),
        (
            "log.csv",
            "Latency log;;\n\nDate;Model;TTFT (s);Status\n13.09.2026 07:29:55;a;0,9275;200\n;;;\n"
            "13.09.2026 19:30;b;1,25;OK\n14.09.2026 07:00;a;n/a;503".encode("utf-16"),
            [],
        ),
        (
            "log.csv",
            "Time,Model,First Token,Error\r\n9/13/2026 7:29:55 AM,a,927.5 ms,\r\n"
            '9/13/26 7:30 PM,b,"1,250.0 ms",false\r\n9/14/2026 7:00 AM,a,-,boom\r\n',
            [],
        ),
        (
            "log.tsv",
            "ts\tengine\twait\terror\n1789284595\ta\t927500\t\n1789327800000\tb\t1250000\t\n1789369200\ta\t\tboom",
            ["--column", "ttft=wait", "--column", "model=engine", "--unit", "us"],
        ),
        (
            "log.jsonl",
            "\n".join(
                map(
                    json.dumps,
                    [
                        {
                            "timestamp": "2026-09-14T07:00:00",
                            "model": "a",
                            "t": {"first_s": None},
                            "error": {"message": "boom"},
                        },
                        {"timestamp": "2026-09-13T07:29:55", "model": "a", "t": {"first_s": 0.9275}, "error": None},
                        {"timestamp": "2026-09-13T19:30:00", "model": "b", "t": {"first_s": "1.25"}},
                    ],
                )
            ),
            ["--column", "ttft=t.first_s"],
        ),
    ],
    ids=["clean", "european", "american", "mapped", "nested"],
)
def test_a_log_reads_like_a_clean_one(imported, name, text, flags):
    rows = imported(name, text, *flags)
    assert [(row["target"], row["ttft_ms"], row["status"], row["started_at"][:19]) for row in rows] == EXPECTED


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model,ttft\na,0.9", ["unit of ttft", "--unit"]),
        ('model,ttft_ms\na,"1,250"', ["'1,250'", "--decimal"]),
        ("model;ttft_ms\na;1.250", ["'1.250'", "--decimal"]),
        ("date,ttft_ms\n03/04/2026,1", ["day or month first"]),
        ("model,ttft_ms\na,1\nb,fast", ["line 3", "'fast'"]),
        ("model,ttft_ms\na,-4", ["line 2", "'-4'"]),
        ("model,wait\na,1", ["--column ttft="]),
        ("model,ttft_ms\n", ["no requests"]),
    ],
)
def test_what_is_in_doubt_is_asked(cli, home, text, words):
    Path("log.csv").write_text(text)
    cli("import", "log.csv").refused(2, *words)
    assert not list(home.glob("library/*"))


def test_our_own_export_imports_to_the_same_summary(cli, imported, exported):
    save(
        "run.parquet",
        [
            record(5, round=0, flags=["warmup"]),
            *(record(100 * i, round=i) for i in range(1, 9)),
            record(None, status="error", round=9),
        ],
    )
    imported("requests.csv", cli("export", "run.parquet", "--table", "requests").out)
    columns = "n", "failed", "ttft_p50_ms", "ttft_p95_ms", "first_answer_p50_ms", "total_p95_ms", "verdict"
    (before,), (after,) = exported("summary", "run.parquet"), exported("summary")
    assert [after[name] for name in columns] == [before[name] for name in columns]


def test_a_logged_timeout_enters_at_the_time_waited(imported, exported):
    imported("log.csv", "ttft_s,total_s,error\n1,2,\n,30,Request timed out")
    assert [exported("summary")[0][name] for name in ("censored", "ttft_max_ms")] == [1, 30_000]


def test_the_shapes_of_aiperf_and_guidellm(imported):
    def aiperf(phase, **more):
        return json.dumps({"metadata": {"request_start_ns": 1789284595 * 10**9, "benchmark_phase": phase}, **more})

    timed = {"time_to_first_token": {"value": 107.5, "unit": "ms"}, "request_latency": {"value": 0.2, "unit": "s"}}
    lines = [
        aiperf("warmup", metrics=timed),
        aiperf("profiling", metrics=timed),
        aiperf("profiling", error={"code": 500, "message": "boom"}),
    ]
    rows = imported("profile_export.jsonl", "\n".join(lines), "--label", "m")
    assert [(r["target"], r["ttft_ms"], r["total_ms"], r["status"], r["flags"]) for r in rows] == [
        ("m", 107.5, 200, "ok", "warmup"),
        ("m", 107.5, 200, "ok", ""),
        ("m", None, None, "error", ""),
    ]

    timings = {"request_start": 1789284595.0, "last_token_iteration": 1789284595.5}
    good = {"request_args": '{"body": {"model": "m"}}', "time_to_first_token_ms": 101.5, "info": {"timings": timings}}
    report = {
        "benchmarks": [
            {"config": {"strategy": {"streams": 2}}, "requests": {"successful": [good], "incomplete": [good]}}
        ]
    }
    rows = imported("benchmarks.json", json.dumps(report))
    assert [(r["model"], r["concurrency"], r["ttft_ms"], r["status"]) for r in rows] == [
        ("m", 2, 101.5, "ok"),
        ("m", 2, 101.5, "cancelled"),
    ]


def test_real_runs_of_aiperf_and_guidellm_agree_with_their_own_summaries(cli, exported):
    samples = ROOT / "tests/samples"
    aiperf = json.loads((samples / "aiperf/profile_export_aiperf.json").read_text())["time_to_first_token"]
    guidellm = json.loads((samples / "guidellm.json").read_text())["benchmarks"][0]["metrics"]
    theirs = {"aiperf/profile_export.jsonl": aiperf, "guidellm.json": guidellm["time_to_first_token_ms"]["successful"]}
    for name, figures in theirs.items():
        assert cli("import", samples / name).code == 0
        (row,) = exported("summary")
        assert (row["model"], row["concurrency"], row["n"], row["failed"]) == ("t100-n5", 2, 4, 0)
        waits = [request["ttft_ms"] for request in exported()]
        assert (min(waits), max(waits)) == pytest.approx((figures["min"], figures["max"]), abs=0.001)
