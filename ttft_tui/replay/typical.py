"""The choice of a typical round: one in which every model waits about as long as it usually does."""

import math
from operator import attrgetter
from statistics import median_low
from typing import NamedTuple

from ttft_tui.core.units import MS

# A round that the usually quickest model ends last is as untypical as one with a wait of twice its median.
COST_OF_LAST_PLACE = math.log(2)
# It is added to both sides of a ratio, since a wait can be zero.
UNNOTICED_NS = MS


class Showing(NamedTuple):
    """How one model did in a round that it finished, beside its median in that case."""

    wait_ns: int
    median_ns: float

    @property
    def distance(self) -> float:
        """Half the median is as far off as twice the median."""
        return abs(math.log((self.wait_ns + UNNOTICED_NS) / (self.median_ns + UNNOTICED_NS)))


def _upset(showings: list[Showing]) -> float:
    """The share of its rivals that beat the usually quickest model."""
    favourite, *rivals = sorted(showings, key=attrgetter("median_ns"))
    if not rivals:
        return 0
    return sum(rival.wait_ns < favourite.wait_ns for rival in rivals) / len(rivals)


def _oddness(showings: list[Showing]) -> float:
    furthest = max(showing.distance for showing in showings)
    return furthest + COST_OF_LAST_PLACE * _upset(showings)


def most_typical(rounds: list[list[Showing]]) -> int | None:
    """Its place in the list. It is among those that most models finished, in the case with the middle wait."""
    most_finished = max(map(len, rounds), default=0)
    if not most_finished:
        return None
    # The rounds of one case have the same medians.
    case_waits = {
        place: max(showing.median_ns for showing in showings)
        for place, showings in enumerate(rounds)
        if len(showings) == most_finished
    }
    middle_ns = median_low(case_waits.values())
    places = [place for place, wait_ns in case_waits.items() if wait_ns == middle_ns]
    return min(places, key=lambda place: _oddness(rounds[place]))
