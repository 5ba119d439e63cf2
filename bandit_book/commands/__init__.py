"""The subcommands of `bandit-book`."""
