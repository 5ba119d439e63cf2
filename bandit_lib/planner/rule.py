"""From prices to the lists that staff follow."""

import numpy as np

from bandit_lib._parts.argmax import NO_ARM
from bandit_lib._parts.checks import Floats, Ints
from bandit_lib.blocking.price_search import net_rewards
from bandit_lib.planner.sheet import Sheet


def lists(sheet: Sheet, prices: Floats) -> Ints:
    """[request, rank]: the resources whose reward beats their price, best first, then `NO_ARM`.

    This is `blocking.Priced`, except that staff toss no coins: a tie goes to the resource that
    is back sooner, and then by name.
    """
    net = net_rewards(sheet.rewards, prices).T
    order = np.lexsort(np.broadcast_arrays(np.array(sheet.resources), sheet.delays, -net))
    return np.where(np.take_along_axis(net, order, axis=1) > 0, order, NO_ARM)
