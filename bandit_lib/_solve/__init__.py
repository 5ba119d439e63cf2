"""Offline solvers: linear programs, and Markov decision processes."""
