"""Where requests and keys go. Nothing here is sent, except to a server of the test's own."""

from pathlib import Path

import pytest

from tests.wire.test_protocols import spoken
from ttft_tui import UsageError
from ttft_tui.config import endpoints, grammar, load

GEMINI = "models/m:streamGenerateContent?alt=sse"
MOVABLE = [
    ("openai", "OPENAI_BASE_URL", "OPENAI_API_KEY", "/gw/chat/completions"),
    ("responses", "OPENAI_BASE_URL", "OPENAI_API_KEY", "/gw/responses"),
    ("anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "/gw/v1/messages"),
    ("gemini", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", f"/gw/v1beta/{GEMINI}"),
]


def resolved(text, strict=False):
    config = load.load().config
    return endpoints.resolve(*grammar.parse(text, config), config, strict=strict, priced=False)


@pytest.fixture
def export(monkeypatch):
    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_all


def any_model(protocol):
    return lambda call: call.whole(200, spoken(protocol, [], ["Ready"]), content_type="text/event-stream")


@pytest.mark.parametrize(
    ("provider", "path", "posted"),
    [
        ("anthropic", "", "/v1/messages"),
        ("anthropic", "/anthropic/", "/anthropic/v1/messages"),
        ("anthropic", "/api", "/api/v1/messages"),
        ("anthropic", "/v1/account/anthropic", "/v1/account/anthropic/v1/messages"),
        ("anthropic", "/anthropic/v1", "/anthropic/v1/messages"),
        ("anthropic", "/api/v2", "/api/v2/messages"),
        ("anthropic", "/x/messages", "/x/messages"),
        ("anthropic", "/messages", "/messages"),
        ("gemini", "/google", f"/google/v1beta/{GEMINI}"),
        ("gemini", "/v1", f"/v1/{GEMINI}"),
        ("gemini", "/x/v1alpha", f"/x/v1alpha/{GEMINI}"),
        ("gemini", "/v1/projects/p/publishers/google", f"/v1/projects/p/publishers/google/{GEMINI}"),
        ("gemini", "/x/models/other:streamGenerateContent", f"/x/{GEMINI}"),
        ("ollama", "/ollama", "/ollama/api/chat"),
        ("ollama", "/ollama/api", "/ollama/api/chat"),
        ("ollama", "/x/chat", "/x/chat"),
        ("openai", "", "/v1/chat/completions"),
        ("openai", "/openai", "/openai/chat/completions"),
    ],
)
def test_the_path_under_a_base(provider, path, posted):
    assert resolved(f"{provider}:m@http://h.test{path}").url == f"http://h.test{posted}"


@pytest.mark.parametrize(("provider", "url_env", "key_env", "path"), MOVABLE)
def test_a_variable_moves_a_provider_and_its_key(cli, serve, export, provider, url_env, key_env, path):
    server = serve(any_model(load.load().config.providers[provider].protocol))
    export(**{url_env: f"{server.url}/gw", key_env: "gateway-key"})
    result = cli(f"{provider}:m", f"{provider}:m", "-n", 1)
    assert result.code == 0, result
    assert result.err.count(f"Requests for {provider} go to {server.url}/gw, as {url_env} says.") == 1
    assert server.seen[0].path == path
    assert any(value.endswith("gateway-key") for value in server.seen[0].headers.values())


def test_openai_s_variable_is_the_whole_base(export):
    export(OPENAI_BASE_URL="http://u:password@h.test?token=secret-1")
    endpoint = resolved("openai:m")
    assert endpoint.url == "http://h.test/chat/completions?token=secret-1"
    assert endpoint.notices == ["Requests for openai go to http://h.test?token=[hidden], as OPENAI_BASE_URL says."]


def test_a_url_beats_the_variable_and_the_vendor_s_own_needs_no_notice(export):
    export(OPENAI_BASE_URL="https://api.openai.com/v1", OPENAI_API_KEY="the-key")
    assert resolved("openai:m").notices == []
    elsewhere = resolved("openai:m@http://h.test")
    assert (elsewhere.url, elsewhere.headers) == ("http://h.test/v1/chat/completions", {})


@pytest.mark.parametrize(("provider", "url_env", "key_env", "_"), MOVABLE)
def test_a_key_beside_an_address_in_dotenv_goes_only_there(export, provider, url_env, key_env, _):
    Path(".env").write_text(f"{url_env}=https://gw.test/v1\n{key_env}=gateway-key\n")
    for exported in ({}, {key_env: "gateway-key"}, {url_env: "https://other.test"}):
        export(**exported)
        with pytest.raises(UsageError, match=f"{key_env} is not sent.*Export {url_env}"):
            resolved(f"{provider}:m")
    export(**{url_env: "https://gw.test:443/v1"})
    assert resolved(f"{provider}:m").target.key_env == key_env


def test_dotenv_s_address_is_not_followed_with_another_key(export):
    Path(".env").write_text("OPENAI_BASE_URL=https://gw.test/v1\nOPENAI_API_KEY=gateway-key\n")
    export(OPENAI_API_KEY="vendor-key")
    endpoint = resolved("openai:m")
    assert (
        endpoint.url.startswith("https://api.openai.com/") and endpoint.headers["authorization"] == "Bearer vendor-key"
    )
    assert endpoint.notices[0].startswith("Ignoring OPENAI_BASE_URL in ./.env")


@pytest.mark.parametrize("written", ["https://api.openai.com/v1", ""])
def test_dotenv_may_name_the_vendor_s_own_address(written):
    Path(".env").write_text(f"OPENAI_BASE_URL={written}\nOPENAI_API_KEY=vendor-key\n")
    endpoint = resolved("openai:m")
    assert (endpoint.headers["authorization"], endpoint.notices) == ("Bearer vendor-key", [])


def test_an_optional_key_for_another_address_is_left_out():
    Path(".env").write_text("OLLAMA_HOST=ollama.com\nOLLAMA_API_KEY=hosted-key\n")
    endpoint = resolved("ollama:m")
    assert (endpoint.url, endpoint.headers) == ("http://localhost:11434/api/chat", {})
    assert endpoint.notices[0].startswith("OLLAMA_API_KEY is not sent")


@pytest.mark.parametrize(
    ("written", "base"),
    [
        ("ollama.com", "https://ollama.com"),
        ("gpu.test/path", "http://gpu.test:11434/path"),
        ("gpu.test:9/path/", "http://gpu.test:9/path"),
        ("gpu.test/", "http://gpu.test:11434"),
        ("http://gpu.test", "http://gpu.test"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::1]:9", "http://[::1]:9"),
        ("::", "http://[::1]:11434"),
        (' "gpu.test" ', "http://gpu.test:11434"),
    ],
)
def test_ollama_s_host(export, written, base):
    export(OLLAMA_HOST=written)
    assert resolved("ollama:m").url == f"{base}/api/chat"


def test_hosted_ollama_takes_a_key_and_shares_no_hardware(export):
    export(OLLAMA_HOST="ollama.com", OLLAMA_API_KEY="hosted-key")
    endpoint = resolved("ollama:m")
    assert (endpoint.headers, endpoint.local, endpoint.target.warmup) == (
        {"authorization": "Bearer hosted-key"},
        False,
        0,
    )


def test_google_s_two_keys(export):
    with pytest.raises(UsageError, match=r"GOOGLE_API_KEY.*GEMINI_API_KEY works too"):
        resolved("gemini:m", strict=True)
    Path(".env").write_text("GOOGLE_API_KEY=from-the-file\n")
    export(GEMINI_API_KEY="gemini-key")
    assert resolved("gemini:m").headers == {"x-goog-api-key": "gemini-key"}
    export(GOOGLE_API_KEY="google-key")
    endpoint = resolved("gemini:m")
    assert endpoint.headers == {"x-goog-api-key": "google-key"}
    assert endpoint.notices == ["Both GOOGLE_API_KEY and GEMINI_API_KEY are set. Using GOOGLE_API_KEY."]


@pytest.mark.parametrize(
    ("provider", "variable"), [("anthropic", "ANTHROPIC_AUTH_TOKEN"), ("azure", "AZURE_OPENAI_AD_TOKEN")]
)
def test_a_token_goes_as_a_bearer(export, provider, variable):
    export(AZURE_OPENAI_ENDPOINT="https://r.test", **{variable: "the-token"})
    headers = resolved(f"{provider}:m").headers
    assert {name: value for name, value in headers.items() if "token" in value} == {"authorization": "Bearer the-token"}


def test_a_provider_that_is_moved_loses_its_token(export, home):
    export(ANTHROPIC_AUTH_TOKEN="the-token")
    (home / "config.toml").write_text('[providers.anthropic]\nurl = "http://h.test"')
    assert resolved("anthropic:m").target.key_env is None


MANTLE = "https://bedrock-mantle.eu-west-1.api.aws"
RUNTIME = "https://bedrock-runtime.eu-west-1.amazonaws.com"


@pytest.mark.parametrize(
    ("model", "url"),
    [
        ("anthropic.claude-sonnet-5", f"{MANTLE}/anthropic/v1/messages"),
        ("eu.anthropic.claude-sonnet-5", f"{RUNTIME}/anthropic/v1/messages"),
        ("openai.gpt-6.1-terra", f"{MANTLE}/openai/v1/responses"),
        ("global.openai.gpt-6.1-terra", f"{RUNTIME}/openai/v1/responses"),
        ("openai.gpt-oss-120b", f"{MANTLE}/v1/chat/completions"),
        ("openai.gpt-oss-120b-1:0", f"{RUNTIME}/openai/v1/chat/completions"),
        ("qwen.qwen3-32b", f"{MANTLE}/v1/chat/completions"),
    ],
)
def test_bedrock(export, model, url):
    export(AWS_REGION="eu-west-1", AWS_DEFAULT_REGION="us-east-1", AWS_BEARER_TOKEN_BEDROCK="the-key")
    endpoint = resolved(f"bedrock:{model}")
    assert (endpoint.url, endpoint.headers["authorization"], endpoint.notices) == (url, "Bearer the-key", [])
    assert "x-api-key" not in endpoint.headers


@pytest.mark.parametrize(
    ("region", "host"),
    [
        ("", "aiplatform.googleapis.com"),
        ("eu", "aiplatform.eu.rep.googleapis.com"),
        ("us", "aiplatform.us.rep.googleapis.com"),
        ("us-east5", "us-east5-aiplatform.googleapis.com"),
    ],
)
def test_vertex(export, region, host):
    export(GOOGLE_CLOUD_PROJECT="ours", GOOGLE_CLOUD_LOCATION=region)
    place = f"projects/ours/locations/{region or 'global'}/publishers"
    assert resolved("vertex:m").url == f"https://{host}/v1beta1/{place}/google/{GEMINI}"
    claude = resolved("vertex:claude-haiku-4-5@20251001").url
    assert claude == f"https://{host}/v1/{place}/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict"


@pytest.mark.parametrize("model", ["google/m", "publishers/google/models/m", "models/m"])
def test_vertex_s_other_spellings_of_a_model(export, model):
    export(GOOGLE_CLOUD_PROJECT="ours")
    assert resolved(f"vertex:{model}").url == resolved("vertex:m").url


def test_a_variable_stands_in_for_a_broken_url(export, home):
    (home / "config.toml").write_text('[providers.ours]\nurl = "http://h:port"\nurl_env = "OUR_URL"')
    export(OUR_URL="http://h.test")
    assert resolved("ours:m").url == "http://h.test/v1/chat/completions"


def test_a_pasted_vertex_address_keeps_its_project(export):
    export(GOOGLE_CLOUD_PROJECT="ours")
    url = f"https://h.test/v1/projects/theirs/locations/eu/publishers/google/{GEMINI}"
    assert resolved(f"vertex:m@{url}").url == url


def test_claude_on_vertex_from_end_to_end(cli, serve, export, exported):
    server = serve(any_model("anthropic"))
    export(ANTHROPIC_VERTEX_BASE_URL=f"{server.url}/v1", CLOUDSDK_AUTH_ACCESS_TOKEN="the-token")
    export(ANTHROPIC_VERTEX_PROJECT_ID="claude", GOOGLE_CLOUD_PROJECT="gemini", CLOUD_ML_REGION="us-east5")
    assert cli("vertex:claude-sonnet-5", "-n", 1).code == 0
    [seen] = server.seen
    assert (
        seen.path
        == "/v1/projects/claude/locations/us-east5/publishers/anthropic/models/claude-sonnet-5:streamRawPredict"
    )
    assert set(seen.body) == {"messages", "stream", "max_tokens", "anthropic_version"}
    assert seen.headers["authorization"] == "Bearer the-token" and "anthropic-version" not in seen.headers
    assert exported()[0]["answer"] == "Ready"


def test_a_cloud_says_what_it_lacks(cli, export):
    cli("bedrock:m", "--dry-run").refused(2, "needs a region", "set AWS_REGION")
    cli("vertex:m", "--dry-run").refused(2, "needs a project", "set GOOGLE_CLOUD_PROJECT")
    Path(".env").write_text("AWS_REGION=us-east-1\n")
    cli("bedrock:m", "--dry-run").refused(2, "export AWS_REGION", ".env supplies only keys")
    export(AWS_REGION="other.test/")
    cli("bedrock:m", "--dry-run").refused(2, "AWS_REGION is not the name of a region")
    cli("models", "vertex").refused(1, "no model list")


def test_the_config_s_region_and_project_beat_the_variables(export, home):
    export(CLOUD_ML_REGION="us-east5", GOOGLE_CLOUD_PROJECT="ours")
    (home / "config.toml").write_text('[providers.vertex]\nregion = "eu"\nproject = "mine"')
    assert "/projects/mine/locations/eu/" in resolved("vertex:claude-sonnet-5").url


@pytest.mark.parametrize("name", ["bedrock", "vertex"])
def test_a_provider_of_the_user_s_own_may_have_a_cloud_s_name(home, name):
    (home / "config.toml").write_text(f'[providers.{name}]\nurl = "http://h.test/openapi"')
    assert resolved(f"{name}:claude-sonnet-5").url == "http://h.test/openapi/chat/completions"
