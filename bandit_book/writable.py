"""Lets a command fail before a long run, if it could not save the results."""

from pathlib import Path

from bandit_book.stopping import BookError
from bandit_engine.results.drafts import draft_in


def require_writable(folder: Path) -> None:
    """Fail unless a file can be made in `folder` or, if it is missing, in its nearest parent."""
    try:
        places = (folder, *folder.absolute().parents)
        trial = draft_in(next((p for p in places if p.exists() or p.is_symlink()), folder))
        trial.touch()
        trial.unlink()
    except OSError as error:
        raise BookError(f"cannot write to {folder.absolute()}: {error.strerror}") from None
