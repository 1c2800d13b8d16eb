"""The time, as something that can be handed in, so that a test can run on a clock of its own."""

import time
from collections.abc import Callable
from typing import NamedTuple

from ttft_tui.core.units import clock_ns


class Clock(NamedTuple):
    """`now_ns` is steady, and its zero means nothing. `unix_ns` tells the date, and may be set at any moment."""

    now_ns: Callable[[], int]
    unix_ns: Callable[[], int]


SYSTEM_CLOCK = Clock(now_ns=clock_ns, unix_ns=time.time_ns)
