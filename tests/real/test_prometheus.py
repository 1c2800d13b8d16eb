"""A real Prometheus joins two watchers."""

import subprocess

import httpx
import pytest

from tests.helpers import ROOT, until
from tests.real import servers

pytestmark = pytest.mark.real
EXAMPLES = ROOT / "docs/examples"


def test_the_examples_pass_promtool():
    subprocess.run([servers.program("promtool"), "check", "config", EXAMPLES / "prometheus.yml"], check=True)


def test_a_p95_per_site(launch, tmp_path):
    ports = {site: servers.free_port() for site in ("eu", "us")}
    for site, wait in (("eu", "110ms"), ("us", "420ms")):
        launch(
            "watch",
            f"m=sim:ttft={wait},tps=5000",
            "--every",
            "200ms",
            "--for",
            "3m",
            "--prometheus",
            ports[site],
            "--tag",
            f"site={site}",
        )
    config = (EXAMPLES / "prometheus.yml").read_text().replace("30s", "1s\n  evaluation_interval: 1s")
    for site, port in ports.items():
        config = config.replace(f"watcher-{site}.example:9464", f"127.0.0.1:{port}")
    (tmp_path / "prometheus.yml").write_text(config.replace("alerts.yml", str(EXAMPLES / "alerts.yml")))
    port = servers.free_port()
    flags = (
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/data",
        f"--web.listen-address=127.0.0.1:{port}",
    )
    with servers.running([servers.program("prometheus"), *flags], port, "/-/ready") as url:

        def p95():
            query = {"query": "site_target:ttft_tui_first_token_seconds:p95_1h > 0"}
            found = httpx.get(f"{url}/api/v1/query", params=query, trust_env=False).json()["data"]["result"]
            return len(found) == 2 and {row["metric"]["site"]: float(row["value"][1]) for row in found}

        found = until(p95, 90)
    assert 0.1 < found["eu"] < 0.4 < found["us"]
    scraped = httpx.get(f"http://127.0.0.1:{ports['eu']}/metrics", trust_env=False).content
    subprocess.run([servers.program("promtool"), "check", "metrics"], input=scraped, check=True)
