"""Runs in the peers' own environment. Prints the seconds and each run's regret, as JSON."""

import json
import sys
import time

import numpy as np

MEANS = np.linspace(0.1, 0.9, 10)
GAPS = MEANS.max() - MEANS


def with_pymab(name, horizon, runs):
    import pymab
    from pymab import policies

    policy = {
        "UCB1": policies.UCBPolicy(n_arms=10, c=2),
        "Thompson": policies.BernoulliThompsonSamplingPolicy(n_arms=10),
        # Its index has an extra c·ln ln t, and c must be positive.
        "KL-UCB": policies.KLUCBPolicy(n_arms=10, c=1e-12),
    }[name]
    result = pymab.Experiment(
        environment=pymab.BanditEnvironment(means=MEANS, reward_model=pymab.BernoulliReward()),
        policies={name: policy},
        config=pymab.ExperimentConfig(horizon=horizon, n_replicates=runs, seed=0, backend="rust"),
    ).run()
    return result.regret.sum(axis=1)[:, 0]


def with_river(name, horizon, runs):
    from river import bandit, proba

    rng, arms, regrets = np.random.default_rng(0), list(range(10)), np.zeros(runs)
    means, gaps = MEANS.tolist(), GAPS.tolist()
    for run in range(runs):
        if name == "UCB1":
            policy = bandit.UCB(delta=1, seed=run)
        else:
            policy = bandit.ThompsonSampling(proba.Beta(), seed=run)
        for luck in rng.random(horizon).tolist():
            arm = policy.pull(arms)
            policy.update(arm, luck < means[arm])
            regrets[run] += gaps[arm]
    return regrets


def with_xbandits(name, horizon, runs):
    from xbandits.algo import ucb
    from xbandits.core.rollout import play

    rewards = np.random.default_rng(0).random((runs, horizon, 10), dtype=np.float32) < MEANS
    return GAPS[play(rewards, ucb.initialize, ucb.select_arm, ucb.update)].sum(axis=1)


if __name__ == "__main__":
    peer, name, horizon, runs = sys.argv[1:]
    play = globals()[f"with_{peer}"]
    play(name, 20, 1)  # Imports.
    began = time.perf_counter()
    regrets = play(name, int(horizon), int(runs))
    print(json.dumps([time.perf_counter() - began, regrets.tolist()]))
