"""A figure's files, each with the record of how it was made."""

import base64
import csv
import hashlib
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pypdf
from PIL import Image, PngImagePlugin

from bandit_lib import __version__
from bandit_lib.cli.book import BookError
from bandit_lib.cli.commit import commit

KEY = "bandit-book"
ENDINGS = ("svg", "pdf", "png", "csv")
COLUMNS = ("panel", "series", "x_name", "y_name", "x", "y", "y_low", "y_high")
#: Far above the largest figure's files, which have under 2 MB.
MOST_BYTES = 50 * 10**6

Figure = dict[str, Any]


def record(figure: Figure) -> dict[str, Any]:
    return {
        "figure": figure["id"],
        "chapter": figure["chapter"],
        "version": __version__,
        "commit": commit(),
        "parameters": figure["parameters"],
        "seed": figure["parameters"].get("seed"),
        "numbers": fingerprint(figure["rows"]),
    }


def fingerprint(rows: Iterable[list[str]]) -> str:
    """A digest of the plotted numbers, rounded past the last digits, in which machines differ."""
    numbers = [
        cell and f"{round(float(cell), 9) + 0:.6g}"
        for row in rows
        for cell in row[4 : len(COLUMNS)]
    ]
    return hashlib.sha256(",".join(numbers).encode()).hexdigest()


def files(figure: Figure, made: dict[str, Any]) -> dict[str, bytes]:
    """The content of each download, by its ending, with the record `made` in it."""
    text = json.dumps(made)
    raw = {ending: base64.b64decode(content) for ending, content in figure["files"].items()}
    svg = f'<metadata id="{KEY}">{escape(text)}</metadata>\n</svg>'.encode()

    png, info = io.BytesIO(), PngImagePlugin.PngInfo()
    info.add_text(KEY, text)
    with Image.open(io.BytesIO(raw["png"])) as image:
        image.save(png, "png", pnginfo=info, dpi=image.info["dpi"])

    pdf, writer = io.BytesIO(), pypdf.PdfWriter(clone_from=io.BytesIO(raw["pdf"]))
    writer.add_metadata({f"/{KEY}": text})
    writer.write(pdf)

    # In a column rather than a comment, so that any reader of CSV takes the file as it is.
    table = io.StringIO()
    rows = [[*row, "" if place else text] for place, row in enumerate(figure["rows"])]
    csv.writer(table).writerows([[*COLUMNS, "provenance"], *rows])
    return {
        "svg": raw["svg"].replace(b"</svg>", svg),
        "pdf": pdf.getvalue(),
        "png": png.getvalue(),
        "csv": table.getvalue().encode("utf-8-sig"),
    }


def write(figure: Figure, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for ending, content in files(figure, record(figure)).items():
        (folder / f"{figure['id']}.{ending}").write_bytes(content)


def read(path: Path) -> tuple[dict[str, Any], str | None]:
    """The record in a download. A CSV file also gives the fingerprint of its own rows."""
    ending, own = path.suffix.lower()[1:], None
    if ending not in ENDINGS:
        raise BookError(f"{path} must be one of a figure's downloads: {', '.join(ENDINGS)}")
    if path.stat().st_size > MOST_BYTES:
        raise BookError(f"{path} has over {MOST_BYTES // 10**6} MB, more than any figure")
    content = io.BytesIO(path.read_bytes())
    text: Any
    try:
        if ending == "svg":
            text = ElementTree.parse(content).findtext(f".//*[@id='{KEY}']")
        elif ending == "png":
            text = Image.open(content).info[KEY]
        elif ending == "pdf":
            text = dict(pypdf.PdfReader(content).metadata or ())[f"/{KEY}"]
        else:
            # Only the labels go beyond ASCII, and they are not compared.
            lines = io.TextIOWrapper(content, "utf-8-sig", errors="replace", newline="")
            rows = [row for row in csv.reader(lines) if any(row)][1:]
            text, own = rows[0][len(COLUMNS)], fingerprint(rows)
        found = json.loads(text)
        kinds = {"figure": str, "chapter": str, "numbers": str, "parameters": dict}
        if all(isinstance(found[key], kind) for key, kind in kinds.items()):
            return found, own
    except Exception:  # Each format's parser has errors of its own, and all mean the same here.
        pass
    raise BookError(
        f"{path} has no readable record of how it was made. A program that edits or converts a "
        "figure may drop it: verify the file as it was downloaded."
    )
