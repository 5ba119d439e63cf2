"""Compiles the round loop, with the world and the policy in it."""
