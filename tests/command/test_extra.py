"""The command after a plain install, without the extra [book]."""

import json
import sys

import pytest

from bandit_book import EXTRA, main
from tests.helpers import PLAIN_INSTALL, python

NEED_IT = ["build", "run ucb1", "figure ucb1-limit", "verify a.svg", "copy class"]
DO_NOT = ["--help", "build --help", "plan --example boat", "plan boat.csv --report boat.html"]
EACH_COMMAND = f"""
import contextlib, io, json
from bandit_book import main

answers = {{}}
for command in {NEED_IT + DO_NOT}:
    text = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with contextlib.redirect_stdout(text), contextlib.redirect_stderr(text):
        try:
            status = main(command.split())
        except SystemExit as stop:
            status = stop.code
    text.seek(0)
    answers[command] = status, text.read()
assert not {{"matplotlib", "openpyxl"}} & set(sys.modules), "a plan from a CSV needs neither"
print(json.dumps(answers))
"""


def test_the_books_commands_name_the_extra_and_the_others_work(tmp_path):
    answers = json.loads(python(PLAIN_INSTALL + EACH_COMMAND, tmp_path))
    for command in NEED_IT:
        status, text = answers[command]
        assert status == 1
        assert text.startswith(f"bandit-book: {command.split()[0]} needs")
        assert 'pip install ".[book]"' in text
    assert [answers[command][0] for command in DO_NOT] == [0] * len(DO_NOT)
    assert "verify" in answers["--help"][1]
    assert "Tourist group" in answers[DO_NOT[-1]][1]
    assert {path.name for path in tmp_path.iterdir()} == {"boat.csv", "boat.html"}


@pytest.mark.parametrize("missing", EXTRA)
def test_part_of_the_extra_is_not_enough(missing, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, missing, None)
    assert main(["copy", str(tmp_path)]) == 1
    assert "the extra [book]" in capsys.readouterr().err
