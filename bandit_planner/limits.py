"""The largest table and log that the planner takes."""

MOST_RESOURCES = 500
MOST_REQUESTS = 500
MOST_UNITS = 2_000
#: Units × requests, which is the size of the linear programs.
MOST_PAIRS = 100_000
MOST_DELAY = 100_000
#: With costs, this many resources may share requests.
MOST_SIZED = 100
#: Resources × the requests during the longest job. Each resource needs runs of many such jobs.
MOST_WAITING = 500_000
MOST_ROWS = MOST_PAIRS + 1_000

MOST_BOOKINGS = 2_000_000
MOST_LOG_UNITS = 1_000_000
MOST_YEARS = 50
#: A date that is further than this from the rest of a log has a slip in its year.
MOST_GAP_YEARS = 5

MOST_BYTES = 300 * 10**6
MOST_UNPACKED = 200 * 10**6
#: The header is among this many rows.
TITLE_ROWS = 100
