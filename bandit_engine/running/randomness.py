"""NumPy's generators, made cheap to reseed and to pass around in compiled code."""

import ctypes
import functools
import pickle
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import PCG64, SFC64, Generator, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence

from bandit_engine.compiling.instructions import carry

# An SFC64 generator is four words of state and a fifth that buffers half a draw.
STATE_WORDS = 5


def run_seeds(seed: int, runs: range | np.ndarray) -> np.ndarray:
    """Generator states [run, world or policy, word]. Those of run r depend on seed and r alone."""
    first, count = int(runs[0]), int(runs[-1] - runs[0]) + 1
    seeds = PCG64(seed).advance(first * 2 * STATE_WORDS).random_raw((count, 2, STATE_WORDS))
    seeds[:, :, -1] = 0
    return seeds if count == len(runs) else seeds[np.subtract(runs, first)]


def spawned_states(seed: int, runs: range) -> np.ndarray:
    """[word, run]: what the children of `SeedSequence(seed)` give a PCG64, all hashed together."""

    def hashed(words: Any, start: int, factor: int, steps: range) -> np.ndarray:
        keys = np.array([[start * factor**n % 2**32] for n in (*steps, steps.stop)], np.uint32)
        words = (words ^ keys[:-1]) * keys[1:]
        return words ^ (words >> 16)

    # The constants and the steps are those of NumPy's `SeedSequence`.
    pool, done = SeedSequence(seed).pool[:, None], 4 * max(4, -(-seed.bit_length() // 32))
    keys = np.arange(runs.start, runs.stop, dtype=np.uint32)
    pools = 0xCA01F9DD * pool - 0x4973F715 * hashed(
        keys, 0x43B0D7E5, 0x931E8875, range(done, done + 4)
    )
    halves = hashed(np.tile(pools ^ (pools >> 16), (2, 1)), 0x8B51F9DD, 0x58F38DED, range(8))
    return halves[::2] | halves[1::2].astype(np.uint64) << 32


def spawned_generators(seed: int, runs: range) -> Iterator[Generator]:
    """Those of `default_rng(seed).spawn`, ten times as fast."""
    for first in range(0, len(runs), 1024):
        some = runs[first : first + 1024]
        for run, state in zip(some, spawned_states(seed, some).T.copy(), strict=True):
            yield Generator(PCG64(_Hashed(seed, run, state)))  # type: ignore[arg-type]


def fill_as_pcg64(draws: np.ndarray, states: np.ndarray) -> None:
    """Fill draws[:, run] as `random` would, from `spawned_states`. It is for numba to compile."""
    u = np.uint64
    times_high, times_low = u(0x2360ED051FC65DA4), u(0x4385DF649FCCF645)
    for run in range(draws.shape[1]):
        # Numbers of 128 bits are kept in halves.
        plus_high = states[2, run] << u(1) | states[3, run] >> u(63)
        plus_low = states[3, run] << u(1) | u(1)
        low = states[1, run] + plus_low
        high = states[0, run] + plus_high + u(low < plus_low)
        for i in range(-1, len(draws)):  # The seeding ends with a step.
            high = high * times_low + low * times_high + carry(low, times_low)
            low = low * times_low + plus_low
            high += plus_high + u(low < plus_low)
            bits, turn = high ^ low, high >> u(58)
            bits = bits >> turn | bits << (-turn & u(63))
            draws[max(i, 0), run] = np.int64(bits >> u(11)) * 2.0**-53


class _Hashed(ISpawnableSeedSequence):
    """A child of a `SeedSequence`, whose first state is known."""

    def __init__(self, seed: int, run: int, state: np.ndarray) -> None:
        self.entropy, self.spawn_key, self._unused = seed, (run,), [state]

    @functools.cached_property
    def _child(self) -> SeedSequence:
        return SeedSequence(self.entropy, spawn_key=self.spawn_key)

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return self._unused.pop() if self._unused else self._child.generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return self._child.spawn(n_children)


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
