"""What a round uses: argmax, counts, waits and the simplex method; and checks on input."""
