"""What worker threads share with the caller: a progress bar, and word that they should stop."""

import sys
from typing import Self

from tqdm import tqdm

QUIET_SECONDS = 2


class Progress:
    """A bar that appears once work has lasted a while. Leaving the `with` stops the workers."""

    def __init__(self, label: str = "", rounds: int = 0, show: bool = False) -> None:
        self.stopped, self._bar = False, None
        # A bar is for a notebook or a terminal, and not for a pipe or a file.
        if show and (_in_a_kernel() or (sys.stderr and sys.stderr.isatty())):
            self._bar = tqdm(
                desc=label,
                total=rounds,
                unit=" rounds",
                unit_scale=True,
                delay=QUIET_SECONDS,
                miniters=0,
                leave=False,
                # Jupyter would leave an empty red strip where stderr was written to.
                file=sys.stdout if _in_a_kernel() else sys.stderr,
            )

    def add(self, rounds: int) -> None:
        if (bar := self._bar) is not None:
            with bar.get_lock():
                if bar.n == 0:
                    bar.unpause()  # Its clock starts now, so that compilation is not counted.
                bar.update(min(rounds, bar.total - bar.n))  # Some may be played twice.

    def reach(self, rounds: int) -> None:
        """Count work done in other processes, which cannot `add` it."""
        if self._bar is not None:
            self.add(max(rounds - self._bar.n, 0))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stopped = True
        if self._bar is not None:
            self._bar.close()

    def __reduce__(self) -> tuple:
        # A worker in another process gets a silent one of its own.
        return Progress, ()


def _in_a_kernel() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")
