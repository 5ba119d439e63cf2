"""How a command stops early: on a failure, on Ctrl-C, or when a reader closes its pipe."""

import _thread
import contextlib
import errno
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any


class BookError(Exception):
    """A failure that the command reports in words, without a traceback."""


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """After Ctrl-C, the block ends in KeyboardInterrupt, whatever it met on the way out.

    Compiled code turns that exception into others, and callbacks and finalizers drop it.
    """
    main = threading.current_thread() is threading.main_thread()
    if not main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed, report = threading.Event(), sys.unraisablehook
    repeats: list[threading.Timer] = []

    def press(*_: Any) -> None:
        pressed.set()
        raise KeyboardInterrupt

    def dropped(unraisable: Any) -> None:
        if not pressed.is_set():
            report(unraisable)
        elif issubclass(unraisable.exc_type, KeyboardInterrupt):
            repeats.append(threading.Timer(0.05, _thread.interrupt_main))
            repeats[-1].start()

    signal.signal(signal.SIGINT, press)
    sys.unraisablehook = dropped
    try:
        yield
    finally:
        for repeat in repeats:
            repeat.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed.is_set():
            # The hook stays: objects that were left half-made complain when they are collected.
            raise KeyboardInterrupt
        sys.unraisablehook = report


def is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def flush_or_discard() -> None:
    """Python flushes once more as it exits, and would report a failure that is already known."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
