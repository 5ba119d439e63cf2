"""The commit of this copy of the library. The packaging runs this file too, by itself."""

import functools
import shutil
import subprocess
from pathlib import Path

PACKAGE = Path(__file__).parent


@functools.cache
def commit() -> str | None:
    """Its hash, ending in "-dirty" if there are uncommitted edits. None if nothing records it."""
    if (PACKAGE / "COMMIT").is_file():
        return (PACKAGE / "COMMIT").read_text()
    if not ((PACKAGE.parent / ".git").exists() and shutil.which("git")):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    done = subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True)
    return done.stdout.strip() or None
