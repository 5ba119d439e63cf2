"""What git knows of a reader's own notebook: who wrote it, and which commit holds it."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path


def git(folder: Path, *arguments: str) -> str:
    """The output of a git command. It is empty if git is missing or fails."""
    if not shutil.which("git"):
        return ""
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    return "" if done.returncode else os.fsdecode(done.stdout).rstrip("\r\n")


def author(path: Path) -> str | None:
    """Whoever first committed the file, so that a clone keeps the credit. Or else git's user."""
    log = git(path.parent, "log", "--no-show-signature", "--format=%aN", "--", path.name)
    return log.rpartition("\n")[2] or git(path.parent, "config", "user.name") or None


class Checkout:
    """The state of the repository around a folder, noted before a run, which may be long."""

    def __init__(self, folder: Path) -> None:
        self.head = git(folder, "rev-parse", "--verify", "HEAD")
        self.root = Path(git(folder, "rev-parse", "--show-toplevel") or folder).resolve()
        self.edited = bool(git(self.root, "status", "--porcelain", "--untracked-files=no"))
        names = git(self.root, "ls-files", "-z", "--recurse-submodules").split("\0")
        self.tracked = {self.root / name for name in names}

    def commit(self, read: Iterable[Path]) -> tuple[str | None, str]:
        """The commit of a run that read these files, and why it is missing or "-dirty"."""
        if not self.head:
            return None, "the notebook is in no git repository, or in one with no commit"
        inside = {path for path in map(Path.resolve, read) if path.is_relative_to(self.root)}
        if untracked := inside - self.tracked:
            return f"{self.head}-dirty", f"git does not track {min(untracked)}"
        if self.edited:
            return f"{self.head}-dirty", "the repository has uncommitted edits"
        return self.head, ""
