"""The problems, policies and comparisons that several test files share."""

import copy
import math

import networkx as nx
import numpy as np
from scipy import stats

import bandit_lib as bl
from bandit_engine.shortcuts.rules import shortcut_for
from bandit_engine.shortcuts.shortcut import Setup
from bandit_lib import blocking, recharging, stochastic
from bandit_lib import combinatorial as cb
from bandit_lib import side_observations as side

THREE_ARMS = stochastic.Bernoulli([0.9, 0.6, 0.5])
TEN_ARMS = stochastic.Bernoulli(np.linspace(0.1, 0.9, 10))
NORMAL = stochastic.Gaussian([1, -0.5, 0], sigma=2)


def diagonal(elsewhere):
    return blocking.Problem(np.where(np.eye(3), 0.9, elsewhere), [1 / 3] * 3, [3] * 3)


BOAT = blocking.Problem([[100, 50, 20, 0]], [0.1, 0.2, 0.4, 0.3], [3])
# Problem, LP, rounding's rate, greedy's rate.
BLOCKING_RATES = [
    (BOAT, 62 / 3, 62 / 5, 35 / 3),
    (blocking.Problem([[100, 50, 20, 0]], [0.05, 0.1, 0.35, 0.5], [3]), 41 / 3, 41 / 5, 17 / 2),
    (blocking.Problem([[0.9, 0.5], [0.6, 0.2]], [0.25, 0.75], [2, 3]), 5 / 12, 41 / 150, 3 / 8),
    (blocking.Problem([[1, 0]], [0.1, 0.9], [3]), 1 / 10, 1 / 12, 1 / 12),
    (diagonal(0.5), 9 / 10, 27 / 50, 19 / 30),
    (diagonal(0.1), 9 / 10, 27 / 50, 11 / 30),
]
DESK = blocking.Problem(
    [[0.9, 0.5, 0], [0.6, 0.5, 0.3], [0.6, 0.1, 0.8]], [0.2, 0.5, 0.3], [2, 3, 4]
)


COIN = [[0.5, 0, 0.5]]
TIED_MEANS = [0.8, 0.8, 0.8, 0.3, 0.5]
TRIANGLES = cb.Graphic([(0, 1), (1, 2), (0, 2), (2, 3), (0, 3)])
PAIRS = cb.Matchings([(0, 0), (0, 1), (1, 0), (1, 1), (2, 1)])


PLAYLIST = recharging.Problem(
    [[0.2, 0.5, 0.5], [0.2, 0.5, 0.9], [0, 0.5, 0.7], [0, 0, 0.5], [0.1, 0.2, 0.9]], 2
)


def own_noise_and(arms, entries):
    noise = np.where(np.eye(arms), 1, np.inf)
    for position, sigma in entries.items():
        noise[position] = sigma
    return noise


FIVE_MEANS = [1, 0.8, 0.7, 0.5, 0.2]
PATH = side.Problem(FIVE_MEANS, np.where(abs(np.arange(5)[:, None] - np.arange(5)) <= 1, 1, np.inf))
SCOUT = side.Problem(FIVE_MEANS, own_noise_and(5, {(4, j): 0.25 for j in range(4)}))
GRAPH = side.GraphProblem([0.8, 0.3, 0.5, 0.6], nx.path_graph("abcd"))

#: (problem, policy). Every policy that the library exports must have a case here.
CONTRACT = [
    (THREE_ARMS, stochastic.Greedy()),
    (THREE_ARMS, stochastic.UCB1()),
    (THREE_ARMS, stochastic.KLUCB()),
    (THREE_ARMS, stochastic.Thompson()),
    (NORMAL, stochastic.KLUCB()),
    (NORMAL, stochastic.Thompson()),
    (stochastic.Bernoulli(GRAPH.means), stochastic.Exp3(200)),
    (THREE_ARMS, stochastic.MOSS(200)),
    (THREE_ARMS, stochastic.UCBV()),
    (THREE_ARMS, stochastic.IMED()),
    (DESK, blocking.Greedy()),
    (DESK, blocking.Rounding()),
    (BOAT, blocking.one_arm.Accept([1, 0.5, 0.5, 0])),
    (DESK, blocking.FICBB()),
    (DESK, blocking.UCBGreedy()),
    (DESK, blocking.UCBCBB(audit=True)),
    (DESK, blocking.Priced()),
    (DESK, blocking.UCBPriced()),
    (cb.Problem(TIED_MEANS, [1, 4, 2, 1, 3], TRIANGLES), cb.Greedy()),
    (cb.Problem(TIED_MEANS, [1, 4, 2, 1, 3], TRIANGLES), cb.Interleave()),
    (cb.Problem(TIED_MEANS, [1, 4, 2, 1, 3], TRIANGLES), cb.UCBInterleave()),
    (cb.Problem(TIED_MEANS, [1, 4, 2, 1, 3]), cb.UCBGreedy(8, math.inf)),
    (cb.Problem(TIED_MEANS, COIN * 2 + np.eye(3).tolist(), PAIRS), cb.UCBGreedy()),
    (PLAYLIST, recharging.Greedy()),
    (PLAYLIST, recharging.RandomizeThenInterleave()),
    (PLAYLIST, recharging.ExploreThenCommit(200)),
    (PLAYLIST, recharging.OptimisticInterleave()),
    (PATH, side.LPExploration()),
    (PATH, side.UCB()),
    (SCOUT, side.UCB(False)),
    (PATH, side.Thompson()),
    (GRAPH, side.UCBN()),
    (GRAPH, side.UCBMaxN()),
    (GRAPH, side.Exp3SET(200)),
]


class OwnUCB(stochastic.IndexPolicy):
    """A reader's UCB, with any constant."""

    monotone, any_rewards = True, True

    def __init__(self, c):
        self.c = float(c)

    def index(self, average, pulls, log_n):
        return average + math.sqrt(self.c * log_n / pulls)


class OwnMOSS(stochastic.IndexPolicy):
    """Its bonus is flat at zero for an arm with a third of the rounds, so averages can tie."""

    monotone = True

    def index(self, average, pulls, log_n):
        return average + math.sqrt(max(log_n - math.log(3 * pulls), 0.0) / pulls)


class OwnKL(stochastic.IndexPolicy):
    """Its index is exactly 1 for an arm that has never failed."""

    monotone = True

    def index(self, average, pulls, log_n):
        return stochastic.kl_index(average, 1.5 * log_n / pulls)


def bare(policy):
    """The same policy in a trivial subclass, to which `simulate` gives no `Shortcut`."""
    clone = copy.copy(policy)
    clone.__class__ = type("Bare", (type(policy),), {})
    return clone


def set_up(problem, policy, horizon=10**12):
    return Setup(problem, problem.world(), problem.started(policy), horizon)


def with_shortcut(problem, policy):
    """The started policy, behind its shortcut if it has one."""
    setup = set_up(problem, policy)
    return shortcut_for(setup, leaps=True) or setup.policy


def same_law(problem, policy, horizon=40_000, runs=600):
    """The least p-value of Kolmogorov–Smirnov tests between leaping and stepping, on each arm's
    plays and on the late regret.
    """
    samples = []
    for seed, leaps in enumerate((True, False)):
        options = {"times": [horizon // 4], "count_pulls": True, "leaps": leaps}
        result = bl.simulate(problem, policy, horizon, runs, seed, **options)
        late = np.diff(result.regret).round(6)
        samples.append(np.hstack([result.pulls[:, -1], late]))
    return stats.ks_2samp(*samples, method="asymp").pvalue.min()
