"""What tokens cost. A price may change with the prompt's size, and with the hour."""

from datetime import UTC, datetime, time

from msgspec import Struct

from ttft_tui.core.record import Price
from ttft_tui.core.units import SECOND

TOKENS_PER_PRICE = 1e6


def minute_of(moment: time) -> int:
    return moment.hour * 60 + moment.minute


def cost(price: Price, input_tokens: int, output_tokens: int, cached: int = 0, written: int = 0) -> float:
    """The input includes the tokens that were read from the cache, and those `written` to it."""
    fresh = max(0, input_tokens - cached - written)
    cached_price = price.input if price.cached is None else price.cached
    written_price = price.input if price.cache_write is None else price.cache_write
    total = fresh * price.input + cached * cached_price + written * written_price + output_tokens * price.output
    return total / TOKENS_PER_PRICE


class Rate(Struct, frozen=True):
    """The price of all a request's tokens, once its prompt is longer than this, from this minute of the UTC day."""

    price: Price
    above_tokens: int = 0
    from_minute: int = 0


class Tariff(Struct, frozen=True):
    """Its rates are in order of minute and then of size. Each minute's first is for any prompt."""

    rates: list[Rate]

    @classmethod
    def flat(cls, price: Price) -> "Tariff":
        return cls([Rate(price)])

    @property
    def usual(self) -> Price:
        """For a short prompt, at the start of the day."""
        return self.rates[0].price

    def price(self, input_tokens: int, unix_ns: int) -> Price:
        minute = minute_of(datetime.fromtimestamp(unix_ns // SECOND, UTC).time())
        begun = [rate for rate in self._reached(input_tokens) if rate.from_minute <= minute]
        return begun[-1].price

    def most(self, input_tokens: int, output_tokens: int) -> float:
        """The most that a request of up to this size can cost: at any hour, and if it is all written to a cache."""
        prices = [rate.price for rate in self._reached(input_tokens)]
        writes = (0, input_tokens)
        return max(cost(price, input_tokens, output_tokens, written=written) for price in prices for written in writes)

    def _reached(self, input_tokens: int) -> list[Rate]:
        return [rate for rate in self.rates if rate.above_tokens == 0 or rate.above_tokens < input_tokens]
