"""Ctrl-C, and a reader that closes the pipe."""

import os
import signal
import subprocess
import sys

import pytest

from bandit_book import main
from bandit_book.commands.plan import EXAMPLES
from bandit_lib import planner
from tests.helpers import ROOT

PLAN = ["plan", str(EXAMPLES / "boat.csv")]


def disguised():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise SystemError("returned a result with an exception set") from None


@pytest.mark.parametrize("work", [disguised, lambda: signal.raise_signal(signal.SIGINT)])
def test_ctrl_c_wherever_it_lands(work, monkeypatch, capsys, request):
    # A shell's background job starts with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    monkeypatch.setattr(planner, "plan", lambda *_, **__: work())
    assert main(PLAN) == 130
    assert capsys.readouterr() == ("", "\nbandit-book: interrupted\n")


@pytest.mark.skipif(os.name != "posix", reason="Windows reports it as an invalid argument")
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    code = "import sys; from bandit_book import main; sys.exit(main())"
    command = [sys.executable, "-c", code, *PLAN]
    done = subprocess.run(command, cwd=ROOT, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
