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
    assert run(python, "-c", "import bandit_lib; print(bandit_lib.__file__)").startswith(
        str(packages)
    )
    # So are the compiled loops, to save minutes. They are used only if the source is the same.
    loops = "bandit_lib/_engine/__pycache__"
    shutil.copytree(ROOT / loops, packages / loops, dirs_exist_ok=True)

    for name in run("git", "-C", ROOT, "ls-files", "book", "_*.yml", "bandit_*").splitlines():
        assert (packages / ("" if name.startswith("bandit_") else SOURCES) / name).is_file(), name
    assert "reproduced" in run(command, "run", "hoeffding")
    run(command, "figure", "hoeffding-tails", "-p", "seed", "5")
    assert "numbers match" in run(command, "verify", "_build/figures/hoeffding-tails.png")
    run(command, "plan", "--example", "boat")
    run(command, "copy", "class")
    # As after `pip install .` in a clone, whose library is then edited.
    (tmp_path / "bandit_lib").mkdir()
    (tmp_path / "bandit_lib/__init__.py").write_text("raise ImportError('the edited copy')")
    assert len(list(tmp_path.glob("class/book/*/*.ipynb"))) == len(BOOK.chapters)
    # The whole book would take minutes. The hotel's chapter needs the packaged data.
    chosen = [BOOK.chapter(name) for name in ("boat", "hotel")]
    run(command, "copy", ".", *(chapter.name for chapter in chosen))
    run(command, "build", "--quick")
    manifest = json.loads((tmp_path / "_build/html/figures/manifest.json").read_bytes())
    assert {figure["provenance"]["commit"] for figure in manifest} == {commit()}
    assert [f["id"] for f in manifest] == [id for c in chosen for id in c.figure_ids]
