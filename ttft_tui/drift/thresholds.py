"""Every number that the detector decides by. Spans are counted in probes, and a day is 1,440 of them.

`python -m benchmarks.detector` measures what they buy, and docs/watch.md has its figures.
"""

from ttft_tui.core.units import MS

# Learning the normal

# The normal is the median of this many probes. Nothing is called slow before they are in.
LEARN = 200
# One probe hardly moves a median, so the normal is worked out again only this often.
REFRESH = 10
# The normal is noted down every LEARN probes, and a week of those notes is kept.
BLOCKS_A_DAY = 7
BLOCKS_KEPT = 7 * BLOCKS_A_DAY
# A very steady target is taken to have at least this spread, or every wobble would count heavily.
NARROWEST_SPREAD = 0.26
# With fewer probes than this, the outer twentieths of the normal band would be empty.
FEWEST_FOR_BAND = 20
# An episode that lasts two days will not end by itself, so it becomes the new normal.
NEW_NORMAL_AFTER = 2880

# The present

# An hour of probes is kept, whatever they were. No rule looks further back.
RECENT = 60
# The present wait is the median of this many, so that a stall or two does not show in it.
PRESENT = 9

# A sudden slowdown, found by a CUSUM of scores. A score is the logarithm of a wait over the normal.

# A slowdown that matters is both this many times the normal, and this much longer.
MATTERS_RATIO = 1.5
MATTERS_NS = 30 * MS
# A stall counts as no more than a doubling, and one quick reply cannot cancel several slow ones.
HIGHEST_SCORE = 0.7
LOWEST_SCORE = -0.5
# Only a score above this is evidence of slowness. It is about that of MATTERS_RATIO.
NEUTRAL_SCORE = 0.42
# The evidence that starts an episode. More would mean fewer false alarms, and later true ones.
SLOWNESS_TO_START = 12.0
# Even a steady target needs six slow probes.
LARGEST_SLOWNESS_STEP = SLOWNESS_TO_START / 5.5

# A slow climb, which the normal follows. It shows as the normal against the week's.

CLIMB_RATIO = 1.7
# This is wider, as the daily swing is not known yet.
CLIMB_RATIO_ON_DAY_ONE = 2.2

# Recovery, found by a CUSUM of how far waits are below the episode's line

# The line leaves room above the normal, or a target that is back to normal would straddle it.
LOWEST_LINE_RATIO = 1.15
# It stays under what matters against the week's normal, so that a partial recovery ends nothing.
HIGHEST_LINE_RATIO = 1.4
# After a climb it lies well under CLIMB_RATIO, so that the same climb is not told twice.
CLIMB_LINE_RATIO = 1.25
# No single probe counts for more than this either way. A failed one counts fully against.
LARGEST_RECOVERY_SCORE = 0.5
# It takes more to end an episode than to start one, so that none flaps.
RECOVERY_TO_END = 18.0
# Even a steady target needs eight quick probes.
LARGEST_RECOVERY_STEP = RECOVERY_TO_END / 7.5

# Failures

# Any service drops a request or two.
FAILED_IN_A_ROW = 3
# Patchy failures are found by a CUSUM. With these weights, four close together are an outage.
FAILURE_WEIGHT = 3.2
SUCCESS_WEIGHT = -0.7
FAILING_TO_START = 11.0
# Even a total outage needs this many successes in a row to end.
FEWEST_SUCCESSES = 5
# A patchy one needs a clean run that it would give by luck only once in e to this power: 3,000 times.
CLEAN_RUN_SURPRISE = 8
# The share of failures is held under 1, as the logarithm of the rest is taken.
HIGHEST_FAILURE_SHARE = 0.99

# The budget

# Misses are found by a CUSUM, whose weights tell one miss in five from the one in twenty that a budget allows.
MISS_WEIGHT = 1.39
KEPT_WEIGHT = -0.17
# Eight in a row reach this.
MISSING_TO_START = 11.0
# A target usually keeps its budget if at most this share of its normal probes miss it.
USUALLY_MISSED = 0.1
# Misses that come with waits this much longer are a slowdown, which freezes the normal. Others leave it to move.
MISS_MATTERS_RATIO = 1.2
# More than the misses that start an episode, so that it does not flap. Patchy misses need more still.
KEPT_IN_A_ROW = 12
# A target that misses its budget at its normal speed has more to prove.
KEPT_IN_A_ROW_AFTER_CHRONIC = 30

# Whether another target is disturbed too. The bar is lower than for an alert, which it may not have reached yet.

DISTURBED_RATIO = 1.4
DISTURBED_NS = MATTERS_NS / 2
# If it has had no probe since the episode began, it is judged by this many of its latest.
LATEST_TO_JUDGE_BY = 3
