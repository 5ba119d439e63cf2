"""A figure's files, each with the record of how it was made."""

import base64
import functools
import importlib.metadata
import io
import json
import platform
import re
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pypdf
from PIL import PngImagePlugin

from bandit_book.commit import commit
from bandit_book.figures import pictures, tables
from bandit_book.figures.pictures import KEY
from bandit_book.stopping import BookError
from bandit_lib import __version__

ENDINGS = ("svg", "pdf", "png", "csv")
#: A PNG's signature and its first chunk, which has to stay first.
PNG_HEAD = 33

#: The keys of a record, with their types, in each format. The first does not state its number.
KEYS: dict[int, dict[str, Any]] = {
    1: {"figure": str, "chapter": str, "version": str, "commit": str | None}
    | {"parameters": dict, "seed": object, "numbers": str}
}
KEYS[2] = KEYS[1] | {"format": int, "packages": dict, "edited": bool, "frame": int | None}
KEYS[3] = {key: kind for key, kind in KEYS[2].items() if key not in ("chapter", "edited")}
KEYS[3] |= {"notebook": str, "code": str, "author": str | None, "library_commit": str | None}
#: The same two, for a figure that was drawn at another size.
KEYS[4], KEYS[5] = KEYS[2] | {"size": str}, KEYS[3] | {"size": str}
#: What is written today, for the book's figures and for a reader's own.
BOOKS, OWN = 6, 7
KEYS[BOOKS], KEYS[OWN] = (KEYS[k] | {"size": str | None, "revised": list} for k in (2, 3))

#: The packages that can change what a chapter shows.
NUMERICAL = (
    *("numpy", "scipy", "numba", "llvmlite", "clarabel"),
    *("highspy", "quantecon", "networkx", "pandas"),
)
DRAWING = ("matplotlib", "kiwisolver", "fonttools", "pillow", "pypdf")

Figure = dict[str, Any]


@functools.cache
def versions() -> dict[str, str]:
    packages = {name: importlib.metadata.version(name) for name in (*NUMERICAL, *DRAWING)}
    return {"Python": platform.python_version()} | packages


def record(figure: Figure, frame: int | None = None) -> dict[str, Any]:
    made_at = commit()
    if made_at and figure["edited"]:
        made_at = f"{made_at.removesuffix('-dirty')}-dirty"
    entries: dict[str, Any] = {
        "format": OWN if "source" in figure else BOOKS,
        "figure": figure["id"],
        "frame": frame,
        "chapter": figure["chapter"],
        "edited": figure["edited"],
        "version": __version__,
        "commit": made_at,
        "packages": versions(),
        "parameters": figure["parameters"],
        "seed": figure["parameters"].get("seed"),
        "numbers": tables.fingerprint(figure["rows"]),
        "size": figure.get("size"),
        "revised": sorted(figure["revised"]),
        "library_commit": commit(),
    } | figure.get("source", {})
    return {key: value for key, value in entries.items() if key in KEYS[entries["format"]]}


def files(figure: Figure, frame: int | None = None, suffix: str = "") -> dict[str, bytes]:
    """The downloads of a figure, or the pictures of one frame of its slider, by their names."""
    text = json.dumps(record(figure, frame))
    # No id has an underscore, so a resized figure overwrites no other.
    name = figure["id"] + (f"_{figure['size']}" if "size" in figure else "") + suffix
    drawn = figure["files"] if frame is None else figure["frames"][frame]
    made = {f"{name}.{end}": stamped(drawn, end, text, figure.get("zoom")) for end in drawn}
    return made | ({f"{name}.csv": tables.write(figure["rows"], text)} if frame is None else {})


def stamped(drawn: dict[str, str], ending: str, text: str, zoom: float | None = None) -> bytes:
    """One of the pictures that a chapter drew, with `text` as its record.

    :param zoom: magnifies an SVG or a PDF. A PNG was drawn magnified.
    """
    raw, out = base64.b64decode(drawn[ending]), io.BytesIO()
    if ending == "svg":
        if zoom:  # The first two lengths in points are the width and the height.
            length = rb'[\d.]+(?=pt")'
            raw = re.sub(length, lambda found: b"%g" % (zoom * float(found[0])), raw, count=2)
        entry = f'<metadata id="{KEY}">{escape(text)}</metadata>\n</svg>'
        out.write(raw.replace(b"</svg>", entry.encode()))
    elif ending == "png":
        out.write(raw[:PNG_HEAD])
        PngImagePlugin.putchunk(out, b"tEXt", f"{KEY}\0{text}".encode())
        out.write(raw[PNG_HEAD:])
    else:
        writer = pypdf.PdfWriter(clone_from=io.BytesIO(raw))
        if zoom:
            writer.pages[0].scale_by(zoom)
            writer.pages[0].compress_content_streams()
        writer.add_metadata({f"/{KEY}": text})
        writer.write(out)
    return out.getvalue()


def read(path: Path) -> tuple[dict[str, Any], Any]:
    """The record in a download, and its decoded rows or picture."""
    ending = path.suffix.lower()[1:]
    if ending not in ENDINGS:
        raise BookError(f"{path} must be one of a figure's downloads: {', '.join(ENDINGS)}")
    content = path.read_bytes()
    advice = "Verify the file as it was downloaded."
    try:
        text, decoded = tables.read(content) if ending == "csv" else pictures.read(ending, content)
        found = json.loads(text)
        format = found.get("format", 1)
        newer = format > max(KEYS)
    except tables.Mismatch as fault:
        raise BookError(f"{path} is not as the book writes it: {fault}. {advice}") from None
    except Exception:  # Each format's parser has errors of its own, and all mean the same here.
        raise BookError(
            f"{path} is damaged, or has no readable record of how it was made. A program that "
            f"edits or converts a figure may drop it, and a script writes none. {advice}"
        ) from None
    if newer:
        raise BookError(f"{path} has a record in format {format}, which needs a newer bandit-book")
    kinds = KEYS.get(format, KEYS[2])
    wrong = found.keys() ^ kinds.keys() or {k for k in kinds if not isinstance(found[k], kinds[k])}
    if wrong or format not in KEYS:
        key = min(wrong, default="format")
        raise BookError(f"{path} has no readable record: its {key!r} has been edited. {advice}")
    return found, decoded
