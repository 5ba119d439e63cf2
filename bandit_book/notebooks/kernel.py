"""The program that a chapter runs in: IPython's kernel, with the command's own library.

It ignores the user's settings for IPython and matplotlib, and lists the local files that the
chapter reads. It is started by its path, and must not import the library until `main` has
installed `OwnPackages`.
"""

import functools
import gc
import hashlib
import json
import os
import re
import sys
import sysconfig
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

#: The wheel's packages, and the folder that holds them: a clone, or site-packages.
PACKAGES = ("bandit_lib", "bandit_engine", "bandit_planner", "bandit_book")
ROOT = Path(__file__).parents[2]
#: The files in a run's scratch folder: what the command says, and what the kernel answers.
SETTINGS, INPUTS = "settings.json", "inputs.jsonl"


def digest(path: str | Path) -> str | None:
    """A hash of a file's content. None if there is no such file."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Inputs:
    """Logs each local file with its digest, as it was when the chapter first asked for it."""

    def __init__(self, log: Path, fonts: str) -> None:
        self.log = log
        self.seen: set[str] = set()
        self.ignored = (
            *(f"{ROOT / name}{os.sep}" for name in PACKAGES),
            os.path.join(sysconfig.get_path("stdlib"), ""),
            str(log.parent),
            fonts,
            "/proc/",
            "/sys/",
            "/dev/",
        )

    def add(self, path: str, read: bool = True) -> None:
        # An import may open only the bytecode, which stands for its source.
        path = re.sub(r"__pycache__.(\w+)\.[\w.-]+\.pyc$", r"\1.py", path)
        installed = {"site-packages", "dist-packages"} & {*path.split(os.sep)}
        if path in self.seen or installed or path.startswith(self.ignored):
            return
        self.seen.add(path)
        if read and not path.endswith((".nbi", ".nbc")):  # Numba's cache.
            with self.log.open("a") as log:
                log.write(json.dumps([path, digest(path)]) + "\n")

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(details[0], int):
            # A file that the chapter starts by writing is an output.
            written = details[2] & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            self.add(os.path.abspath(os.fsdecode(details[0])), read=not written)
        elif event == "import" and details[1]:  # An extension module.
            self.add(details[1])


class OwnPackages:
    """An import hook that takes `PACKAGES` from `ROOT`, whatever other copies are on the path."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(ROOT)]) if name in PACKAGES else None


def main(scratch: Path, arguments: list[str]) -> None:
    gc.set_threshold(100_000)  # At the usual 700, a tenth of a chapter goes on collection.
    settings = json.loads((scratch / SETTINGS).read_bytes())
    sys.path[:] = settings["path"]
    if settings["afresh"]:
        os.environ["BANDIT_BOOK_AFRESH"] = "1"  # A sweep then reuses no stored cell.
    os.environ["IPYTHONDIR"] = str(scratch)
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    os.environ["TQDM_DISABLE"] = "1"  # A bar that is drawn in here would end up on the page.

    import matplotlib
    from ipykernel.kernelapp import IPKernelApp

    class App(IPKernelApp):
        def load_config_file(self, *_: Any, **__: Any) -> None:
            """No ipython_config.py."""

        def init_code(self) -> None:
            """No startup files."""

    matplotlib.rcdefaults()
    app = App.instance(ignore_cwd=True)
    app.initialize(arguments)

    # Last, so that no local file takes the place of a package, here or in a worker process.
    sys.path += [settings["folder"], os.getcwd()]
    fonts = os.path.join(matplotlib.get_cachedir(), "fontlist")
    sys.meta_path.insert(0, OwnPackages())
    sys.addaudithook(Inputs(scratch / INPUTS, fonts).audit)
    if settings["size"] or settings["frames"] or settings["earlier"]:
        from bandit_book.figures import preparing

        preparing.figures.prepare = functools.partial(preparing.prepare, settings)
    app.start()


if __name__ == "__main__":
    main(Path(sys.argv[3]), sys.argv[1:3] + sys.argv[4:])
