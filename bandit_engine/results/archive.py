"""Files of plain data, written whole or not at all, and read without running any code.

Format 1 is NumPy's .npz. Its array "header" is UTF-8 JSON, with "format", "kind" and "content". In
the content, {"array": name} stands for another array of the file, {"tuple": items} for a tuple,
and {"dict": pairs} for a dictionary, whose keys need not be text. JSON has no infinity or NaN, so
such a number is an array with no axes.
"""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bandit_engine.results.drafts import draft_in

FORMAT = 1
PathLike = str | os.PathLike[str]


def checked_path(name: str, path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or path == "":
        raise TypeError(f"{name} must be text or a Path, and not empty, got {path!r}")
    return Path(path).expanduser()


def plain(value: Any, depth: int = 6) -> Any:
    """A copy that a file can hold. Whatever is not data becomes its description."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU" and value.dtype.char != "g":
        return value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return np.array(value) if value.flags.writeable else np.asarray(value)
    if depth and isinstance(value, Mapping):
        return {plain(key, 1): plain(item, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, list | tuple):
        items = [plain(item, depth - 1) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if depth and hasattr(type(value), "__array__") and not isinstance(value, np.generic):
        array = np.asarray(value)
        if array.dtype.kind in "biuf" or array.ndim == 1:
            return plain(array if array.dtype.kind in "biuf" else array.tolist(), depth - 1)
    return getattr(value, "__qualname__", None) or repr(value)


def check_names(argument: str, names: Any) -> None:
    for name in names:
        if plain(name) != name:
            raise ValueError(
                f"{argument} has the name {name!r}, which a file cannot hold. Use text, numbers "
                "or tuples of them."
            )


def write(path: PathLike, kind: str, content: Any) -> None:
    target, arrays = checked_path("path", path).resolve(), dict[str, Any]()
    if target.exists() and not target.is_file():
        raise ValueError(f"path {str(path)!r} must name a file, such as result.npz")

    def encoded(value: Any) -> Any:
        if isinstance(value, np.ndarray) or (isinstance(value, float) and not np.isfinite(value)):
            arrays[name := f"array{len(arrays)}"] = value
            return {"array": name}
        if isinstance(value, dict):
            return {"dict": [[encoded(key), encoded(item)] for key, item in value.items()]}
        if isinstance(value, tuple):
            return {"tuple": list(map(encoded, value))}
        return list(map(encoded, value)) if isinstance(value, list) else plain(value)

    header = json.dumps({"format": FORMAT, "kind": kind, "content": encoded(content)})
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_in(target.parent)
    try:
        with draft.open("xb") as file:
            np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path, makers: Mapping[str, Any]) -> Any:
    """:param makers: for each kind of file that will do, a function of its content."""
    with path.open("rb") as file:
        try:
            # NumPy alone would not always read as far as the checksum.
            if zipfile.ZipFile(file).testzip():
                raise ValueError("a checksum fails")
            file.seek(0)
            arrays = np.load(file, allow_pickle=False)
            header = json.loads(arrays["header"].tobytes())
            if header["format"] <= FORMAT:
                return makers[header["kind"]](_decoded(header["content"], arrays))
        except MemoryError:
            raise
        except Exception as error:  # A broken archive fails in many ways.
            raise ValueError(
                f"path {str(path)!r} is damaged, or is not a result that bandit_lib saved"
            ) from error
    raise ValueError(
        f"path {str(path)!r} has format {header['format']}, and this version reads up to "
        f"{FORMAT}. Upgrade bandit-book."
    )


def _decoded(value: Any, arrays: Any) -> Any:
    match value:
        case {"array": name}:
            return array if (array := arrays[name]).ndim else array.item()
        case {"dict": pairs}:
            return dict(_decoded(pairs, arrays))
        case {"tuple": items}:
            return tuple(_decoded(items, arrays))
        case list():
            return [_decoded(item, arrays) for item in value]
    return value
