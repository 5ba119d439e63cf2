"""A module for each subcommand of `bandit-book`, under the same name."""
