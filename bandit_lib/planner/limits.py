"""The largest sheet that the planner takes."""

MOST_RESOURCES = 500
MOST_REQUESTS = 500
MOST_UNITS = 2_000
#: Units × requests, which is the size of the linear programs.
MOST_PAIRS = 100_000
#: Resources × the longest delay. Each resource needs runs that last for many delays.
MOST_WAITING = 500_000
MOST_DELAY = 100_000
MOST_ROWS = MOST_PAIRS + 1_000
#: For a workbook, this is its size once unpacked. A larger one would be slow even to refuse.
MOST_BYTES = 8 * 10**6
