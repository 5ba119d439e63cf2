"""Faster ways to make the choices that a policy would make. Only `simulate` uses them."""
