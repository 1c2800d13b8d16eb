"""Through a real Squid."""

import ssl
import tempfile
from pathlib import Path

import pytest
import trustme

from tests.helpers import until
from tests.real import servers

pytestmark = pytest.mark.real


@pytest.fixture
def squid():
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), servers.free_port()
        folder.chmod(0o777)  # Squid drops root
        (folder / "hosts").write_text("127.0.0.1 model.test\n")
        (folder / "squid.conf").write_text(
            f"http_port 127.0.0.1:{port}\nhosts_file {folder}/hosts\naccess_log stdio:{folder}/access.log\n"
            f"cache_log {folder}/cache.log\npid_filename none\ncache deny all\npinger_enable off\n"
            "visible_hostname localhost\ndns_nameservers 127.0.0.1\n"
            "acl ours dstdomain -n model.test\nhttp_access allow ours\nhttp_access deny all\n"
        )
        with servers.running([servers.program("squid"), "-N", "-f", str(folder / "squid.conf")], port) as url:
            yield url, folder / "access.log"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_requests_go_through_the_proxy(cli, serve, exported, squid, monkeypatch, scheme):
    ca, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    ca.issue_cert("model.test").configure_cert(context)
    ca.cert_pem.write_to_path("ca.pem")
    server = serve(lambda call: call.say(*"abcde", gap=0.05), context if scheme == "https" else None)
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    monkeypatch.setenv(f"{scheme.upper()}_PROXY", squid[0])
    result = cli(f"m@{scheme}://model.test:{server.port}", "-n", 3)
    assert result.code == 0, result
    assert [(row["answer"], row["tpot_ms"] > 10) for row in exported()] == [("abcde", True)] * 3
    until(lambda: f"model.test:{server.port}" in squid[1].read_text())
