"""From a table of requests, or a log of bookings, to a rule that staff can follow."""
