"""NumPy's generators, made cheap to reseed and to pass around in compiled code."""

import ctypes
import pickle
import random
from typing import Any

import numpy as np
from numpy.random import PCG64, SFC64, Generator

# An SFC64 generator is four words of state and a fifth that buffers half a draw.
STATE_WORDS = 5


def run_seeds(seed: int, runs: range) -> np.ndarray:
    """Generator states [run, world or policy, word]. Those of run r depend on seed and r alone."""
    seeds = (
        PCG64(seed).advance(runs.start * 2 * STATE_WORDS).random_raw((len(runs), 2, STATE_WORDS))
    )
    seeds[:, :, -1] = 0
    return seeds


def reseedable_generator() -> tuple[Generator, np.ndarray]:
    """A generator and a view of its state. Making new ones would cost more than a short run."""
    rng = Generator(SFC64(0))
    words = (ctypes.c_uint64 * STATE_WORDS).from_address(rng.bit_generator.ctypes.state_address)
    state = np.ctypeslib.as_array(words)
    # The layout is NumPy's own affair, so see that it is as expected before writing to it.
    public: Any = {"state": {"state": [1, 2, 3, 4]}, "has_uint32": 1, "uinteger": 5}
    rng.bit_generator.state = {"bit_generator": "SFC64"} | public
    if state[:4].tolist() != [1, 2, 3, 4] or state[4:].view(np.uint32).tolist() != [1, 5]:
        raise RuntimeError(f"NumPy {np.__version__} is not supported: its SFC64 has a new layout")
    return rng, state


def run_generators(seed: int, run: int) -> tuple[Generator, Generator]:
    """The world's generator and the policy's, as they are at the start of one run."""
    (rng, state), (policy_rng, policy_state) = reseedable_generator(), reseedable_generator()
    state[:], policy_state[:] = run_seeds(seed, range(run, run + 1))[0]
    return rng, policy_rng


def global_random_state() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002
