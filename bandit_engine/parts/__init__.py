"""What models are built from: checks on input, ways to choose an arm, and the simplex method."""
