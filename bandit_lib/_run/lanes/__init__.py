"""Plays many runs side by side, so that one vector instruction serves several of them.

Each table has a row of cells for every arm, a cell for each lane. A lane draws what its run would
draw alone, and no sum is reordered, so the numbers are the same.
"""
