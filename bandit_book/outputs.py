"""Where a command writes: checked before the work, and never left half-written."""

import uuid
from pathlib import Path

from bandit_book.stopping import BookError


def require_writable(folder: Path, *names: str) -> None:
    """Fail unless `folder`, or what it would be made in, can take files such as `names`."""
    try:
        places = (folder, *folder.absolute().parents)
        trial = _draft(next((p for p in places if p.exists() or p.is_symlink()), folder))
        trial.touch()
        trial.unlink()
    except OSError as error:
        raise BookError(f"cannot write to {folder.absolute()}: {error.strerror}") from None
    for name in names:
        if (folder / name).is_dir():
            raise BookError(f"cannot write to {folder / name}: it is a folder")


def write(folder: Path, files: dict[str, bytes]) -> None:
    """No file takes its name until all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {name: _draft(folder) for name in files}
    try:
        for name, draft in drafts.items():
            draft.write_bytes(files[name])
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _draft(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.tmp"
