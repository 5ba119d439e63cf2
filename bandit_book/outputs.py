"""Where a command writes is checked before the work."""

from pathlib import Path

from bandit_book.stopping import BookError
from bandit_engine.results.drafts import draft_in


def require_writable(folder: Path, *names: str) -> None:
    """Fail unless `folder`, or what it would be made in, can take files such as `names`."""
    try:
        places = (folder, *folder.absolute().parents)
        trial = draft_in(next((p for p in places if p.exists() or p.is_symlink()), folder))
        trial.touch()
        trial.unlink()
    except OSError as error:
        raise BookError(f"cannot write to {folder.absolute()}: {error.strerror}") from None
    for name in names:
        if (folder / name).is_dir():
            raise BookError(f"cannot write to {folder / name}: it is a folder")
