"""What a simulation returns: its numbers, their uncertainty, their plots and their files."""
