"""The round loop, and the machinery that compiles it. Nothing here knows about any one model."""
