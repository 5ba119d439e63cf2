"""Offline solvers: linear programs, decision processes, and heuristics for fleets and prices."""
