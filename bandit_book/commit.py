"""The commit of this copy of the library. The packaging runs this file too, by itself."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

PACKAGE = Path(__file__).parent


@functools.cache
def commit() -> str | None:
    """Its hash, ending in "-dirty" if there are uncommitted edits. None if nothing records it."""
    if (PACKAGE / "COMMIT").is_file():
        return (PACKAGE / "COMMIT").read_text()
    if not (PACKAGE.parent / ".git").exists():
        return None
    return git(PACKAGE, "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*") or None


def git(folder: Path, *arguments: str) -> str:
    """The output of a git command. It is empty if git is missing or fails."""
    if not shutil.which("git"):
        return ""
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    return "" if done.returncode else os.fsdecode(done.stdout).rstrip("\r\n")
