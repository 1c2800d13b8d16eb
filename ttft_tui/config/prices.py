"""List prices from the genai-prices package, which is loaded only when a target could have one."""

from datetime import UTC, datetime, time
from typing import TYPE_CHECKING

from ttft_tui.core.jsontext import Json
from ttft_tui.core.record import Price
from ttft_tui.core.tariff import Rate, Tariff, minute_of

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

# The package's name for each part of a price.
PARTS = {"input": "input_mtok", "output": "output_mtok", "cached": "cache_read_mtok", "cache_write": "cache_write_mtok"}
# The fields of a body that buy quicker or cheaper service.
SERVICE_FIELDS = ("service_tier", "speed")


def look_up(provider_id: str, model: str, body: Json) -> Tariff | None:
    """Today's prices for the service that this body asks for."""
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(input_tokens=0), model, provider_id=provider_id).model
    except (LookupError, ValueError):
        return None
    service = {name: body[name] for name in SERVICE_FIELDS if isinstance(body.get(name), str)}
    today = datetime.now(UTC).date()
    rates = []
    for start in _times_of_change(listed):
        prices = listed.get_prices(datetime.combine(today, start, UTC), service)
        for above_tokens in _tier_starts(prices):
            rates.append(Rate(_price(prices, above_tokens), above_tokens=above_tokens, from_minute=minute_of(start)))
    return Tariff(rates)


def _times_of_change(listed: "ModelInfo") -> list[time]:
    """Midnight, and each time of day at which another price starts. The package's times are in UTC."""
    from genai_prices.types import TimeOfDateConstraint

    times = {time()}
    for conditional in listed.prices if isinstance(listed.prices, list) else []:
        hours = conditional.constraint
        if isinstance(hours, TimeOfDateConstraint):
            times.add(hours.start_time.replace(tzinfo=None))
            times.add(hours.end_time.replace(tzinfo=None))
    return sorted(times)


def _tier_starts(prices: "ModelPrice") -> list[int]:
    from genai_prices.types import TieredPrices

    starts = {0}
    for key in PARTS.values():
        part = getattr(prices, key)
        if isinstance(part, TieredPrices):
            starts.update(tier.start for tier in part.tiers)
    return sorted(starts)


def _price(prices: "ModelPrice", above_tokens: int) -> Price:
    from genai_prices.types import TieredPrices

    dollars = {"input": 0.0, "output": 0.0}
    for name, key in PARTS.items():
        part = getattr(prices, key)
        if isinstance(part, TieredPrices):
            reached = [tier.price for tier in part.tiers if tier.start <= above_tokens]
            part = reached[-1] if reached else part.base
        if part is not None:
            dollars[name] = float(part)
    return Price(**dollars)
