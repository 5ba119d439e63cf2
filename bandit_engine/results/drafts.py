"""Writes files so that none is left half-written."""

import uuid
from pathlib import Path


def write(folder: Path, files: dict[str, bytes]) -> None:
    """No file takes its name until all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {name: draft_in(folder) for name in files}
    try:
        for name, draft in drafts.items():
            draft.write_bytes(files[name])
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def draft_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.tmp"
