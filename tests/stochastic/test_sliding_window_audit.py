"""The guide's sliding-window UCB plays the largest index of its formula."""

import math

import numpy as np

import bandit_lib as bl
from tests.helpers import BOOK

(SOURCE,) = (cell for cell in BOOK.chapter("own-rewards").code if "class SlidingWindowUCB" in cell)
CHAPTER = {"bl": bl, "math": math, "np": np, "stochastic": bl.stochastic}
exec(SOURCE.partition("\n\n\n")[0], CHAPTER)


def agrees(window, audited):
    policy = CHAPTER["SlidingWindowUCB"](window)
    rows = bl.trace(bl.stochastic.Bernoulli([0.5, 0.7]), policy, 400, watch="scores")
    played, paid = rows["played"].to_numpy(), rows["feedback"].to_numpy()
    for n in range(2, len(rows)):
        last = slice(max(n - audited, 0), n)
        pulls, totals = (np.bincount(played[last], x, 2) for x in (None, paid[last]))
        with np.errstate(all="ignore"):
            index = totals / pulls + np.sqrt(2 * np.log(pulls.sum()) / pulls)
        index[pulls == 0] = np.inf
        if not np.allclose(index, rows["scores"].iloc[n]) or index[played[n]] < index.max() - 1e-9:
            return False
    return True


def test_the_window_holds_just_its_last_rounds():
    assert agrees(20, audited=20) and not agrees(21, audited=20)
