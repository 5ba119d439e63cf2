"""Advice for a log of bookings."""
