"""How a command stops early: in words, and before a long run if it could not save the results."""

import uuid
from pathlib import Path


class BookError(Exception):
    """A failure that the command reports in words, without a traceback."""


def require_writable(folder: Path) -> None:
    """Fail unless a file can be made in `folder` or, if it is missing, in its nearest parent."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        (trial := nearest / f".{uuid.uuid4().hex}.tmp").touch()
        trial.unlink()
    except OSError as error:
        raise BookError(f"cannot write to {folder.absolute()}: {error.strerror}") from None
