"""Advice for a table of demand that never changes."""
