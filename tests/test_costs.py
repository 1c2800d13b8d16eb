"""What requests cost, and the bound that a run states before it starts."""

import re
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers
from genai_prices.types import ClauseEquals

from ttft_tui.config import prices
from ttft_tui.core.record import Price
from ttft_tui.core.tariff import Rate, Tariff, cost
from ttft_tui.core.units import SECOND


def named_models(provider_id):
    [provider] = [provider for provider in providers if provider.id == provider_id]
    for model in provider.models:
        clauses = getattr(model.match, "or_", [model.match])
        yield from [clause.equals for clause in clauses if isinstance(clause, ClauseEquals)][:1]


@pytest.mark.parametrize("provider_id", ["openai", "anthropic", "deepseek", "x-ai"])
@pytest.mark.parametrize("body", [{}, {"service_tier": "priority"}, {"speed": "fast"}])
def test_costs_agree_with_the_price_list_at_every_size_and_hour(provider_id, body):
    models = list(named_models(provider_id))
    assert models
    for model in models:
        tariff = prices.look_up(provider_id, model, body)
        for hour, tokens in [(0, 1000), (2, 200_000), (4, 200_001), (7, 300_000), (23, 900_000)]:
            when = datetime.now(UTC).replace(hour=hour, minute=0)
            usage = Usage(input_tokens=tokens, output_tokens=50, cache_read_tokens=400, cache_write_tokens=300)
            listed = calc_price(usage, model, provider_id=provider_id, genai_request_timestamp=when, price_context=body)
            price = tariff.price(tokens, round(when.timestamp()) * SECOND)
            ours = cost(price, tokens, 50, cached=400, written=300)
            assert ours == pytest.approx(float(listed.total_price)), (model, hour, tokens)
            assert round(tariff.most(tokens, 50) - ours, 9) >= 0


def bound(cli, *flags):
    result = cli(*flags, "--dry-run")
    return float(re.search(r"This costs at most \$([\d,.]+\d)", result.out)[1].replace(",", ""))


@pytest.fixture
def tiered(monkeypatch):
    rates = [Rate(Price(1, 10)), Rate(Price(5, 50, cache_write=8), above_tokens=100_000)]
    monkeypatch.setattr(prices, "look_up", lambda *_: Tariff(rates))


def test_the_bound_is_at_the_tier_that_each_length_reaches(cli, tiered):
    flags = ["--tokenizer", "any", "-n", 10, "--max-tokens", 1000]
    assert bound(cli, "openai:m", "--lengths", "50k", *flags) == pytest.approx(10 * (0.051 + 0.01), abs=0.01)
    assert bound(cli, "openai:m", "--lengths", "150k", *flags) == pytest.approx(10 * (1.224 + 0.05), abs=0.01)


def test_a_long_prompt_is_charged_at_its_tier(race, tiered):
    result = race(lambda call: call.say(counts=(150_000, 2)), provider="groq")
    assert result.first["cost_usd"] == pytest.approx(0.7501)


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("openai", '{"max_completion_tokens": 100000}'),
        ("deepseek", '{"max_completion_tokens": 100000}'),
        ("openai", '{"max_completion_tokens": 25000, "n": 4}'),
        ("anthropic", '{"max_tokens": 100000}'),
        ("gemini", '{"generationConfig": {"maxOutputTokens": 100000}}'),
    ],
)
def test_the_bound_follows_a_cap_in_the_body(cli, tiered, provider, body):
    assert bound(cli, f"{provider}:m", "-n", 10, "--max-tokens", 20, "--body", body) == pytest.approx(10, abs=0.01)


@pytest.mark.parametrize("cap", ["null", "-1"])
def test_with_no_cap_no_bound_is_claimed(cli, tiered, cap):
    result = cli("deepseek:m", "--body", f'{{"max_tokens": {cap}}}', "--dry-run")
    assert "have no cap" in result.out and "at most" not in result.out
