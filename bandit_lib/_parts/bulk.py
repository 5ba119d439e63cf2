"""Stand-ins for a generator and its draws, by which one call of a function serves many runs.

They do only what gives each run the very numbers that it would have had. All else is an error.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from bandit_lib._engine.compiler import compiled_function
from bandit_lib._engine.randomness import fill_as_pcg64, spawned_generators, spawned_states

#: IEEE 754 rounds these exactly, so a result does not depend on the array that it is in.
EXACT = {np.add, np.subtract, np.multiply, np.divide, np.sqrt}
EXACT |= {np.negative, np.abs, np.minimum, np.maximum}
#: The methods of a generator that a formula may call.
DRAWS = {"random", "uniform", "beta", "normal", "standard_normal", "choice", "permutation"}

_fill = compiled_function(fill_as_pcg64)


class Bulk(NDArrayOperatorsMixin):
    """A number or an array in each of many runs. In `table` the run is the last axis.

    >>> (1 - np.sort(Bulk(np.array([[0.5, 0.25], [0.0, 1.0]])))).table
    array([[1.  , 0.75],
           [0.5 , 0.  ]])
    """

    def __init__(self, table: np.ndarray) -> None:
        # With a narrower type, a Python number would give way to it, and a table would not.
        if table.dtype != np.float64:
            self._refuse()
        self.table, self.shape = table, table.shape[:-1]
        self.size = math.prod(self.shape)

    def __array_ufunc__(self, function: Any, method: str, *inputs: Any, **options: Any) -> "Bulk":
        if function not in EXACT or method != "__call__" or options:
            self._refuse()
        tables = [x.table if type(x) is Bulk else np.array(x)[..., None] for x in inputs]
        if any(table.dtype not in (np.float64, np.int64) for table in tables):
            self._refuse()
        return Bulk(function(*tables))

    def __array_function__(self, function: Any, _: Any, given: tuple, options: dict) -> "Bulk":
        if function is np.clip and not options:
            return np.minimum(np.maximum(*given[:2]), *given[2:])
        if function is not np.sort or len(given) > 1 or options:
            self._refuse()
        return Bulk(np.sort(self.table, axis=-2))

    def __getitem__(self, part: slice) -> "Bulk":
        return Bulk(self.table[part]) if type(part) is slice and self.shape else self._refuse()

    def __len__(self) -> int:
        return self.shape[0]

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("this step must be taken one run at a time")

    __array__ = __bool__ = __repr__ = _refuse


class BulkGenerator:
    """The generators of these runs' instances, as one."""

    def __init__(self, seed: int, runs: range) -> None:
        self._seed, self._runs, self._used = seed, runs, 0

    def random(self, size: Any = None) -> Bulk:
        return self.uniform(0.0, 1.0, size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Bulk:
        if self._used or np.ndim(low) or np.ndim(high) or "_each" in vars(self):
            return self.__getattr__("uniform")(low, high, size)
        table = np.empty((*np.empty(() if size is None else size).shape, len(self._runs)))
        self._used = table.size // len(self._runs)
        _fill(table.reshape(self._used, -1), spawned_states(self._seed, self._runs))
        return Bulk(float(low) + (float(high) - float(low)) * table)

    def __getattr__(self, name: str) -> Callable[..., Bulk]:
        """Any other draw is made run by run, by NumPy."""
        if name not in DRAWS:
            raise AttributeError(name)
        method = getattr(np.random.Generator, name)
        return lambda *given, **options: Bulk(
            np.moveaxis(np.array([method(rng, *given, **options) for rng in self._each]), 0, -1)
        )

    @functools.cached_property
    def _each(self) -> list[np.random.Generator]:
        each = list(spawned_generators(self._seed, self._runs))
        for rng in each if self._used else ():
            rng.bit_generator.advance(self._used)  # type: ignore[attr-defined]
        return each
