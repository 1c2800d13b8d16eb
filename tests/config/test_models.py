import pytest


def test_keys_and_local_servers_are_found(cli, serve, local_servers, monkeypatch):
    local_servers(ollama=serve(lambda call: call.whole(200, {"models": [{"model": "tiny:1b\x1b[31m"}]})).url)
    monkeypatch.setenv("GOOGLE_API_KEY", "google-secret")
    out = cli("models").out
    assert [line.split()[1] for line in out.splitlines() if line.startswith("✓")] == ["gemini", "ollama"]
    assert "ollama:tiny:1b␛[31m" in out and "key in GOOGLE_API_KEY" in out and "not running" in out
    assert "google-secret" not in out


@pytest.mark.parametrize(
    ("provider", "pages", "follow", "header"),
    [
        (
            "anthropic",
            [{"data": [{"id": "a"}], "has_more": True, "last_id": "a"}, {"data": [{"id": "b"}]}],
            "after_id=a",
            "x-api-key",
        ),
        (
            "gemini",
            [{"models": [{"name": "models/a"}], "nextPageToken": "t"}, {"models": [{"name": "models/b"}]}],
            "pageToken=t",
            "x-goog-api-key",
        ),
        ("together", [[{"id": "a"}, {"id": "b"}]], "/v1/models", "authorization"),
    ],
)
def test_lists_are_paged(cli, serve, monkeypatch, provider, pages, follow, header):
    monkeypatch.setenv("SOME_KEY", "the-key")
    server = serve(lambda call: call.whole(200, pages[call.number - 1]))
    result = cli("models", f"{provider}@{server.url}", "--key-env", "SOME_KEY")
    assert result.out.split() == [f"{provider}:{name}@{server.url}" for name in "ab"]
    assert follow in server.seen[-1].path and server.seen[-1].headers[header].endswith("the-key")


def test_a_list_that_cannot_be_had_says_why(cli, serve, closed_port):
    cli("models", serve(lambda call: call.whole(401, {"error": "who?"})).url).refused(1, "401", "--key-env")
    cli("models", serve(lambda call: call.whole(200, b"<html>")).url).refused(1, "no model list")
    cli("models", f"http://127.0.0.1:{closed_port}").refused(1, "Nothing is listening")
    cli("models", "openai").refused(2, "OPENAI_API_KEY")


def test_the_survey_says_what_a_cloud_lacks(cli, local_servers, monkeypatch):
    def line_of(provider):
        return next(" ".join(line.split()) for line in cli("models").out.splitlines() if f" {provider} " in line)

    assert line_of("vertex") == "· vertex export GOOGLE_CLOUD_PROJECT"
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    assert line_of("bedrock") == "· bedrock bedrock-mantle.eu-west-1.api.aws set AWS_BEARER_TOKEN_BEDROCK"
