"""The program that a chapter runs in: IPython's kernel, with the command's own library.

It ignores the user's settings for IPython and matplotlib, and lists the local files that the
chapter reads. It is started by its path, and must not import the library before `main` pins it.
"""

import gc
import hashlib
import json
import os
import sys
import sysconfig
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import Any

#: The library's packages lie beside the command.
PACKAGES = {
    name: Path(__file__).parents[2] / name
    for name in ("bandit_lib", "bandit_engine", "bandit_planner")
}
STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")
#: The files in a run's scratch folder: what the command says, and what the kernel answers.
SETTINGS, INPUTS = "settings.json", "inputs.jsonl"


def digest(path: str) -> str | None:
    """Of a file's content. None if there is no such file."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _installed(path: str) -> bool:
    folders = path.split(os.sep)
    return (
        "site-packages" in folders
        or "dist-packages" in folders
        or path.startswith(STANDARD_LIBRARY)
    )


class Inputs:
    """Logs each local file with its digest, as it was when the chapter first asked for it."""

    def __init__(self, log: Path, environment: list[str], local: list[str], fonts: str) -> None:
        self.log, self.environment, self.local = log, environment, local
        self.seen: set[str] = set()
        self.ignored = (
            *(f"{folder}{os.sep}" for folder in PACKAGES.values()),
            str(log.parent),
            fonts,
            "/proc/",
            "/sys/",
            "/dev/",
        )

    def add(self, path: str, read: bool = True) -> None:
        if path in self.seen or _installed(path) or path.startswith(self.ignored):
            return
        self.seen.add(path)
        if read and not path.endswith((".pyc", ".nbi", ".nbc")):  # Python's and numba's caches.
            with self.log.open("a") as log:
                log.write(json.dumps([path, digest(path)]) + "\n")

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(details[0], int):
            # A file that the chapter starts by writing is an output.
            written = details[2] & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            self.add(os.path.abspath(os.fsdecode(details[0])), read=not written)
        elif event == "import" and details[1]:  # An extension module.
            self.add(details[1])

    def find_spec(self, name: str, path: Sequence[str] | None, *_: Any) -> ModuleSpec | None:
        """Pin the library. For another module, note where a new file would change the import."""
        if name in PACKAGES:
            return PathFinder.find_spec(name, [str(PACKAGES[name].parent)])
        if path is None and not PathFinder.find_spec(name, self.environment):
            path = self.local
        for folder in path or ():
            stem = os.path.join(folder, name.rpartition(".")[2])
            self.add(f"{stem}.py")
            self.add(os.path.join(stem, "__init__.py"))
        return None


def _distrust_bytecode() -> None:
    """A .pyc outlives an edit that keeps the file's size and falls in the same second."""
    cached = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if _installed(path := loader.path):
            return cached(loader, name)
        return loader.source_to_code(loader.get_data(path), path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def main(scratch: Path, arguments: list[str]) -> None:
    gc.set_threshold(100_000)  # At the usual 700, a tenth of a chapter goes on collection.
    settings = json.loads((scratch / SETTINGS).read_bytes())
    sys.path[:] = settings["path"]
    os.environ["BANDIT_BOOK_FRAMES"] = "1" if settings["frames"] else ""
    os.environ["BANDIT_BOOK_SIZE"] = json.dumps(settings["size"])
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
    inputs = Inputs(scratch / INPUTS, settings["path"], [settings["folder"], os.curdir], fonts)
    sys.meta_path.insert(0, inputs)
    sys.addaudithook(inputs.audit)
    _distrust_bytecode()
    app.start()


if __name__ == "__main__":
    main(Path(sys.argv[3]), sys.argv[1:3] + sys.argv[4:])
