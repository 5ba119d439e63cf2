"""NumPy's generators, made cheap to reseed and to pass around in compiled code."""

import ctypes
import functools
import itertools
import pickle
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import PCG64, SFC64, Generator, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence

# An SFC64 generator is four words of state and a fifth that buffers half a draw.
STATE_WORDS = 5


def run_seeds(seed: int, runs: range | np.ndarray) -> np.ndarray:
    """Generator states [run, world or policy, word]. Those of run r depend on seed and r alone."""
    first, count = int(runs[0]), int(runs[-1] - runs[0]) + 1
    seeds = PCG64(seed).advance(first * 2 * STATE_WORDS).random_raw((count, 2, STATE_WORDS))
    seeds[:, :, -1] = 0
    return seeds if count == len(runs) else seeds[np.subtract(runs, first)]


def spawned_generators(seed: int) -> Iterator[Generator]:
    """Those of `default_rng(seed).spawn`, ten times as fast: their seeds are hashed together."""

    def hashed(words: Any, start: int, factor: int, steps: range) -> np.ndarray:
        keys = np.array([start * factor**n % 2**32 for n in (*steps, steps.stop)], np.uint32)
        words = (words ^ keys[:-1]) * keys[1:]
        return words ^ (words >> 16)

    pool, done = SeedSequence(seed).pool, 4 * max(4, -(-seed.bit_length() // 32))
    for first in itertools.count(0, 1024):
        runs = np.arange(first, first + 1024, dtype=np.uint32)[:, None]
        # The constants and the steps are those of NumPy's `SeedSequence`.
        keys = hashed(runs, 0x43B0D7E5, 0x931E8875, range(done, done + 4))
        pools = 0xCA01F9DD * pool - 0x4973F715 * keys
        states = hashed(np.tile(pools ^ (pools >> 16), 2), 0x8B51F9DD, 0x58F38DED, range(8))
        for run, state in enumerate(states.astype("<u4").view("<u8").astype(np.uint64), first):
            yield Generator(PCG64(_Hashed(seed, run, state)))  # type: ignore[arg-type]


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
