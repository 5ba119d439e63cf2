"""The ways to play a policy: many runs, a grid of them, one run in detail, or by hand."""
