"""The book from a built wheel, in a new environment and another folder."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from bandit_book.commit import commit
from tests.helpers import BOOK, ROOT

PACKAGES = ("bandit_lib", "bandit_engine", "bandit_planner", "bandit_book")
SOURCES = "bandit_book/_sources"


@pytest.mark.slow("a built wheel")
def test_the_installed_book(tmp_path):
    def run(*command):
        variables = {name: x for name, x in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    python, command = tmp_path / "venv/bin/python", tmp_path / "venv/bin/bandit-book"
    (wheel,) = tmp_path.glob("dist/*.whl")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    # The pinned packages are borrowed. The checkout is not: its .pth file there is never read.
    packages = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    finder = (
        "import importlib.util as u, sys; print(*(u.find_spec(n).origin for n in sys.argv[1:]))"
    )
    origins = " ".join(str(packages / name / "__init__.py") for name in PACKAGES)
    assert run(python, "-c", finder, *PACKAGES) == origins
    # So is numba's cache, to save minutes. It is used only where the source is the same.
    for cached in ROOT.glob("bandit_*/**/*.nb[ci]"):
        (copied := packages / cached.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(cached, copied)

    for name in run("git", "-C", ROOT, "ls-files", "book", "_*.yml", "bandit_*").splitlines():
        assert (packages / ("" if name.startswith("bandit_") else SOURCES) / name).is_file(), name
    assert "reproduced" in run(command, "run", "hoeffding", "-p", "seed", "5")
    assert "numbers match" in run(command, "verify", "_build/runs/hoeffding/hoeffding-tails.png")
    run(command, "plan", "--example", "hotel")
    run(command, "copy", "class")
    # As after `pip install .` in a clone, whose library is then edited.
    (tmp_path / "bandit_lib").mkdir()
    (tmp_path / "bandit_lib/__init__.py").write_text("raise ImportError('the edited copy')")
    assert len(list(tmp_path.glob("class/book/*/*.ipynb"))) == len(BOOK.chapters)
    # The whole book would take minutes.
    chosen = [BOOK.chapter(name) for name in ("hoeffding", "lp-bound")]
    run(command, "copy", ".", *(chapter.name for chapter in chosen))
    run(command, "build", "--quick")
    manifest = json.loads((tmp_path / "_build/html/figures/manifest.json").read_bytes())
    assert {figure["provenance"]["commit"] for figure in manifest} == {commit()}
    assert [f["id"] for f in manifest] == [id for c in chosen for id in c.figure_ids]
