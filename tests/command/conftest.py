"""A figure for the command to find, without the seconds that a kernel takes."""

from unittest import mock

import pytest

from bandit_book.notebooks import execution
from bandit_lib import report
from bandit_lib.report import figures
from bandit_lib.report.text import RECORD
from tests.helpers import prepared


@pytest.fixture
def drawn(monkeypatch, tmp_path):
    """Makes the command find a figure that is drawn in this process, as ucb1-limit."""
    shown = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(figures, "show", lambda content, metadata: shown.append(metadata))
    monkeypatch.setattr(figures.script, "running", lambda: False)

    def use(fig, size=None, **options):
        monkeypatch.setattr(figures, "prepare", prepared(size=size))
        report.figure(fig, "ucb1-limit", "", "", **options)
        made = shown[-1][RECORD]["figure"] | {"chapter": "ucb1", "parameters": {}, "edited": False}
        monkeypatch.setattr(
            execution, "execute", lambda *_, **__: mock.Mock(drawn=lambda _: [made])
        )
        return made

    return use
