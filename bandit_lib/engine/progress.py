"""What worker threads share with the caller: a progress bar, and word that they should stop."""

import threading
from typing import Any, Self

from tqdm import tqdm

QUIET_SECONDS = 2


class Progress:
    """A bar that appears once work has lasted a while. Leaving the `with` stops the workers."""

    def __init__(self, label: str = "", rounds: int = 0, show: bool = False) -> None:
        self.stopped = False
        self._lock = threading.Lock()
        # Passing disable=False would override the environment's TQDM_DISABLE.
        options: dict[str, Any] = {} if show else {"disable": True}
        self._bar = tqdm(
            desc=label,
            total=rounds,
            unit=" rounds",
            unit_scale=True,
            delay=QUIET_SECONDS,
            miniters=0,
            leave=False,
            **options,
        )

    def add(self, rounds: int) -> None:
        with self._lock:
            self._bar.update(rounds)

    def reach(self, rounds: int) -> None:
        """Count work done in other processes, which cannot `add` it."""
        self.add(max(rounds - self._bar.n, 0))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stopped = True
        with self._lock:
            self._bar.close()

    def __reduce__(self) -> tuple:
        # A worker in another process gets a silent one of its own.
        return Progress, ()
