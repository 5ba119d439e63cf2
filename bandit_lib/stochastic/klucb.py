"""KL-UCB (Garivier and Cappé, 2011)."""

from bandit_lib.stochastic.likelihoods import LikelihoodIndex


class KLUCB(LikelihoodIndex):
    """After n rounds, an arm's index is the largest q with pulls · kl(average, q) ≤ ln n."""

    monotone, any_rewards = True, True

    def index(self, average: float, pulls: float, log_n: float) -> float:
        return self.likelihood.kl_index(average, log_n / pulls)
