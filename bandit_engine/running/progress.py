"""What worker threads share with the caller: a progress bar, and word that they should stop."""

import sys
import threading
from typing import Self

from tqdm import tqdm

QUIET_SECONDS = 2


class Progress:
    """A bar that appears once work has lasted a while. Leaving the `with` stops the workers."""

    def __init__(self, label: str = "", rounds: int = 0, show: bool = False) -> None:
        self.stopped = False
        self._label, self._rounds, self._done = label, rounds, 0
        self._show = show and _is_watched()
        self._lock = threading.Lock()
        self._bar: tqdm | None = None

    def add(self, rounds: int) -> None:
        with self._lock:
            rounds = min(rounds, self._rounds - self._done)  # Some may be played twice.
            self._done += rounds
            if self._bar is not None:
                self._bar.update(rounds)
            elif self._show and not self.stopped:
                # Its clock starts with the first rounds, so that compilation is not counted.
                self._bar = tqdm(
                    desc=self._label,
                    total=self._rounds,
                    initial=self._done,
                    unit=" rounds",
                    unit_scale=True,
                    delay=QUIET_SECONDS,
                    miniters=0,
                    leave=False,
                    # Jupyter would leave an empty red strip where stderr was written to.
                    file=sys.stdout if _in_a_kernel() else sys.stderr,
                )

    def reach(self, rounds: int) -> None:
        """Count work done in other processes, which cannot `add` it."""
        self.add(max(rounds - self._done, 0))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stopped = True
        with self._lock:
            if self._bar is not None:
                self._bar.close()

    def __reduce__(self) -> tuple:
        # A worker in another process gets a silent one of its own.
        return Progress, ()


def _is_watched() -> bool:
    """Whether a bar would reach a terminal or a notebook, and not a pipe or a file."""
    return _in_a_kernel() or bool(sys.stderr and sys.stderr.isatty())


def _in_a_kernel() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")
