"""Outside a notebook: how a report is printed, and how it sets the exit status."""

import atexit
import contextlib
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Any

#: Each lists the unexpected verdicts of one `Claims`.
_watched: list[Callable[[], list[str]]] = []


def in_kernel() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def running() -> bool:
    """Whether this is a script, whose report writes files and sets the exit status."""
    # The variable alone would also silence a script that a test starts.
    return not (in_kernel() or ("pytest" in sys.modules and "PYTEST_VERSION" in os.environ))


def echo(text: str, file: Any = None) -> None:
    """Print, even if the terminal's encoding lacks a sign such as ≤."""
    encoding = getattr(file or sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=file)


def watch(surprises: Callable[[], list[str]]) -> None:
    """Call `surprises` when the script ends, and exit with status 1 if it lists any."""
    if running():
        _watched.append(surprises)


@atexit.register
def _judge() -> None:
    lines = [line for surprises in _watched for line in surprises()]
    # A prompt has no status to report, and after a traceback or Ctrl-C the status is set.
    if not lines or hasattr(sys, "ps1") or hasattr(sys, "last_value"):
        return
    for item in gc.get_objects():  # A file that was left open may outlive `_Failure`.
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                item.flush()
    vars(sys)["bandit_lib_failure"] = _Failure()
    echo("\n  ".join(["Not every verdict is the expected one:", *lines]), sys.stderr)


class _Failure:
    """Sets the exit status when Python clears `sys`, which is the last module to go.

    An exit handler's `SystemExit` is ignored, and its `os._exit` would skip the other handlers.
    """

    def __del__(self, exit: Callable[[int], Any] = os._exit) -> None:
        exit(1)
