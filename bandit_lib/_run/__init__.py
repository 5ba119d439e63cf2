"""Ways to play a policy, and the shortcuts that `simulate` takes. Nothing here knows a model."""
