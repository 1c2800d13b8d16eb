"""What a run has spent against its cap."""

from ttft_tui.core import events
from ttft_tui.core.clock import Clock
from ttft_tui.core.plan import Plan
from ttft_tui.core.record import Record
from ttft_tui.core.units import show_cost
from ttft_tui.figures.words import iso_time


def paid_for(record: Record) -> float | None:
    """A rerun only copies its original's replies, which an earlier run paid for."""
    return None if "original" in record.flags else record.cost_usd


class Spending:
    """A run has one allowance. A watch has one for each day (UTC), part of which an earlier start may have used."""

    def __init__(self, plan: Plan, clock: Clock) -> None:
        self.usd = plan.spent_usd
        self._day = plan.spent_on_day
        self._cap_usd = plan.info.settings.max_cost
        self._is_daily = not plan.policy.stops_at_max_cost
        self._clock = clock

    def add(self, cost_usd: float) -> None:
        self._turn_the_day()
        self.usd += cost_usd

    def is_at_cap(self) -> bool:
        self._turn_the_day()
        return self.usd > 0 and self.usd >= self._cap_usd

    def halted(self) -> events.Halted:
        spent = show_cost(self.usd)
        cap = show_cost(self._cap_usd)
        return events.Halted(f"Stopped after spending {spent}; raise --max-cost ({cap}) to go on.", fatal=False)

    def _turn_the_day(self) -> None:
        if not self._is_daily:
            return
        today, _, _ = iso_time(self._clock.unix_ns()).partition("T")
        if today > self._day:  # only forwards, so that setting the clock back buys no second allowance
            self._day = today
            self.usd = 0
