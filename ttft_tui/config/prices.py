"""List prices from the genai-prices package, which is loaded only when a target could have one."""

from ttft_tui.core.record import Price

SAMPLE = 1000  # tokens: few enough to stay in the lowest price tier
MILLION = 1e6
DIGITS = 6  # enough for any list price, and few enough to drop the error of floats


def look_up(provider_id: str, model: str) -> Price | None:
    from genai_prices import Usage, calc_price

    def dollars(**tokens: int) -> float:
        return float(calc_price(Usage(**tokens), model, provider_id=provider_id).total_price)

    def rate(**tokens: int) -> float:
        """Dollars per million tokens, without any fee for the request itself."""
        for_sample = dollars(**tokens) - dollars(input_tokens=0)
        return round(for_sample * MILLION / SAMPLE, DIGITS)

    try:
        return Price(
            input=rate(input_tokens=SAMPLE),
            output=rate(output_tokens=SAMPLE),
            cached=rate(input_tokens=SAMPLE, cache_read_tokens=SAMPLE),
            cache_write=rate(input_tokens=SAMPLE, cache_write_tokens=SAMPLE),
        )
    except (LookupError, ValueError):
        return None
