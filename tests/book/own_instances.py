"""For each chapter: its main claim, and a reader's instance that is quite unlike its own."""

import numpy as np

FLEET = {
    "means": [[1.0, 0.0, 0.3], [0.2, 0.6, 0.6]],
    "frequencies": [0.1, 0.3, 0.6],
    "delays": [2, 7],
}
DOCK = {"offers": [9.0, 0.0, 1.0], "frequencies": [0.2, 0.1, 0.7], "delay": 5}
GRAPH = {"means": [0, 0.9, 0.9, 0.3, 1], "edges": [[0, 1], [0, 2], [0, 3], [3, 4]]}
SONGS = {"payoffs": [[0, 0.5, 1], [0, 0.5, 1], [0, 0, 0], [0.3, 0.6, 0.6], [0, 0, 0.7]], "plays": 2}
SCOUTED = {
    "means": [0, 1, 0, 0],
    "weights": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 1, 1]],
}
BLIND = SCOUTED | {"weights": [[1, 4, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0.5]]}

OWN_INSTANCES = {
    "why-explore": ("linear", {"means": [0.2, 0.5, 0.3, 0], "runs": 300, "horizon": 200}),
    "hoeffding": ("inequality", {"mean": 0.9, "samples": 7, "horizon": 10}),
    "ucb1": ("bound", {"means": [0, 0.8, 0.2, 0.4, 0.1], "horizon": 100_000}),
    "three-regrets": ("premium", {"means": [0.3, 0.3, 0, 0.25], "runs": 100}),
    "lai-robbins": ("ucb1", {"means": [0, 0.1, 0.5, 0.1], "horizon": 100_000}),
    "kl-ucb": ("limit", {"means": [0, 0.5, 0], "horizon": 10**9}),
    "thompson": ("forecast", {"means": [0, 0.5, 0], "horizon": 100_000}),
    "minimax": ("moss", {"arms": 3, "horizon": 10_000}),
    "exp3": (
        "bound",
        {"amounts": [0.2, 0.9, 0.9, 0, 0.5], "phases": [[0.1, 0.8], [0.6, 0.3]], "horizon": 300},
    ),
    "gittins": ("optimal", {"priors": [[0.5, 2], [3, 9], [1, 1]], "discount": 0.6, "horizon": 25}),
    "boat": ("threshold", DOCK | {"horizon": 40_000}),
    "greedy-ratio": ("guarantee", DOCK),
    "lp-bound": ("several", FLEET),
    "rounding": ("desk", FLEET | {"horizon": 1000}),
    "hardness": ("online", {"delay": 7, "frequencies": [0.1, 0.05]}),
    "many-units": (
        "share",
        {
            "units": [3, 8],
            "delay": 6,
            "offers": [7.0, 1.0],
            "frequencies": [0.3, 0.7],
            "horizon": 2000,
        },
    ),
    "fi-cbb": ("level-rounds", FLEET | {"horizon": 15}),
    "ucb-cbb": (
        "bound",
        {"means": [[0.9, 0.1]], "frequencies": [0.6, 0.4], "delays": [2], "horizon": 10_000},
    ),
    "prices": ("desk", FLEET),
    "blocking-greedy": ("instance", {"means": [0.5, 0, 0.5, 1], "delays": [2, 1, 3, 9]}),
    "matroids": (
        "instance",
        {
            "means": [0.5, 0, 0.5, 1, 0.2],
            "delays": [2, 1, 3, 7, 1],
            "edges": [[0, 1], [1, 2], [2, 3], [3, 0], [0, 2]],
            "horizon": 1,
        },
    ),
    "stochastic-delays": (
        "instance",
        {
            "means": [0.5, 0, 0.5, 1],
            "delays": [[0, 1, 0, 0], [1, 0, 0, 0], [0.5, 0, 0, 0.5], [0.1, 0.2, 0.3, 0.4]],
            "pairs": [[0, 0], [0, 1], [1, 1], [2, 1]],
            "horizon": 50,
        },
    ),
    "blocking-learners": ("loss", {"means": [1, 0, 1], "delays": [2, 1, 3], "horizon": 3000}),
    "free-exploration": ("slope", {"means": [0.05, 0.95, 0.5], "runs": 100, "horizon": 10_000}),
    "recharging": ("instance", SONGS | {"runs": 200, "horizon": 4}),
    "recharging-learning": ("instance", SONGS | {"horizon": 1000}),
    "recharging-optimism": ("instance", SONGS | {"horizon": 1000}),
    "graph-feedback": ("ucb-n-bound", GRAPH | {"horizon": 300}),
    "graph-adversarial": ("bound", GRAPH | {"horizon": 300}),
    "lower-bound": ("holds", SCOUTED | {"runs": 64, "horizon": 10**12}),
    "side-observations": (
        "optimal",
        {"means": np.eye(8)[3].tolist(), "weights": np.eye(8).tolist(), "horizon": 10**12},
    ),
    "safety-factor": ("slope", BLIND | {"runs": 64, "horizon": 10**12}),
    "hotel": ("hindsight", {"rooms": 60}),
}
