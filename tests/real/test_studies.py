"""The studies, on real models, a real tokenizer and a real gateway."""

import random

import pytest

from tests.helpers import COMMAND
from tests.real import servers
from tests.real.servers import MODELS
from ttft_tui.planning.filler import Filler
from ttft_tui.planning.lengths import Layout, Ruler, load_tokenizer
from ttft_tui.wire.messages import fresh_marker, marked

pytestmark = pytest.mark.real
SMALL = "smollm2-135m"


@pytest.mark.parametrize("name", [MODELS[SMALL], "openai-community/gpt2"])
def test_lengths_are_exact_from_30_to_128k(name):
    tokenizer = load_tokenizer(name)
    ruler = Ruler(tokenizer, Filler(1), Layout())
    for length in [128_000, *range(30, 200), *random.Random(1).sample(range(200, 40_000), 15)]:
        messages = marked(ruler.build(length, "bust", length % 20)[0], "bust", fresh_marker(ruler.letters)).messages
        if tokenizer.chat_template:
            assert len(tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]) == length
        else:
            assert len(tokenizer.encode(messages[0]["content"])) == length


@pytest.mark.parametrize(("provider", "named"), [("ollama", True), ("llamacpp", True), ("ollama", False)])
def test_a_real_server_reads_the_length_that_was_asked(cli, exported, request, provider, named):
    target = f"{provider}:{SMALL}@{request.getfixturevalue(provider)}"
    flags = ["--tokenizer", MODELS[SMALL]] * named
    assert cli("audit", target, "--lengths", "30,150,400", "-n", 3, "--max-tokens", 2, *flags).code == 0
    for row in exported():
        assert row["input_tokens"] == pytest.approx(row["length"], rel=0 if named else 0.02, abs=0 if named else 2)


def test_what_the_prompt_cache_buys(cli, ollama):
    flags = "--lengths", 400, "--cache", "bust,prefix", "-n", 7, "--max-tokens", 2
    out = cli(f"m=ollama:{SMALL}@{ollama}", *flags).out
    assert "A cached prefix saves m" in out and "is reading the prompt (reported)" in out, out


@pytest.mark.parametrize(
    ("directives", "flags", "buffered"),
    [
        ("proxy_buffering off;", [], False),
        ("gzip on; gzip_types text/event-stream;", [], True),
        ("gzip on; gzip_types text/event-stream;", ["--header", "via=Accept-Encoding: identity"], False),
    ],
)
def test_a_gateway(cli, serve, exported, tmp_path, directives, flags, buffered):
    model = serve(lambda call: call.say(*[" word"] * 20, wait=0.05, gap=0.02))
    with servers.nginx(model.url, tmp_path, directives) as url:
        result = cli(
            f"direct=m@{model.url}", f"via=m@{url}", "--baseline", "direct", "--max-overhead", "100ms", "-n", 7, *flags
        )
    assert (result.code, "via is buffered" in result.out) == (3 * buffered, buffered)
    assert ["buffered" in row["flags"] for row in exported("summary")] == [False, buffered]


def test_nginx_s_own_buffering_of_a_short_reply(cli, tmp_path):
    model = "ttft=100ms,tps=100"
    simulator = servers.running([*COMMAND, "demo", "--serve", str(port := servers.free_port())], port)
    with simulator as direct, servers.nginx(direct, tmp_path, "proxy_http_version 1.0;", stock=True) as url:
        out = cli(f"a={model}@{direct}", f"via={model}@{url}", "--baseline", "a", "-n", 7, "--max-tokens", 30).out
    assert "via is buffered: it delivers in blocks" in out, out
