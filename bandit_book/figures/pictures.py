"""What a PNG, SVG or PDF shows, decoded, and whether two of them show the same.

Machines differ in compression, in names made from hashes, in the last digits of coordinates and
slightly in antialiasing. Only these are let through.
"""

import io
import itertools
import logging
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pypdf
from PIL import Image
from pypdf import generic
from scipy.ndimage import morphological_gradient

from bandit_book.figures.tables import Mismatch

#: The name of the record in a picture's metadata.
KEY = "bandit-book"
#: A pixel may differ by so many levels in 255, plus this share of the contrast around it.
LEVELS, CONTRAST = 2, 1 / 8
#: A coordinate may differ by so many points. A number below 1, such as a scale, gets less.
POINTS = 1e-3
WORD = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)|#?\w+|\S", re.ASCII)

#: A vector picture is a list of these. Only the floats may differ a little.
Token = float | str | bytes


def read(ending: str, content: bytes) -> tuple[Any, Any]:
    """The text of the record, and the picture: an array of pixels, or a list of tokens."""
    return {"png": _read_png, "svg": _read_svg, "pdf": _read_pdf}[ending](content)


def compare(picture: Any, true: Any) -> None:
    (_compare_pixels if isinstance(true, np.ndarray) else _compare_tokens)(picture, true)


def _read_png(content: bytes) -> tuple[Any, np.ndarray]:
    Image.open(io.BytesIO(content), formats=["png"]).verify()
    with Image.open(io.BytesIO(content)) as image:
        pixels = np.asarray(image.convert("RGBA"), np.int16)
        if added := image.info.keys() & {"gamma", "chromaticity", "icc_profile", "exif", "loop"}:
            raise Mismatch(f"it has a setting that changes how it is shown ({min(added)})")
        return image.info[KEY], pixels


def _compare_pixels(pixels: np.ndarray, true: np.ndarray) -> None:
    if pixels.shape != true.shape:
        sizes = [f"{image.shape[1]} × {image.shape[0]}" for image in (pixels, true)]
        raise Mismatch("it has {} pixels, not {}".format(*sizes))
    contrast = morphological_gradient(true, size=(3, 3, 1)).max(axis=2)
    rows, columns = np.nonzero(abs(pixels - true).max(axis=2) > LEVELS + CONTRAST * contrast)
    if rows.size:
        first = f"x = {columns[0]}, y = {rows[0]}"
        raise Mismatch(f"it differs in {rows.size:,} of its pixels, first at {first}")


def _read_svg(content: bytes) -> tuple[Any, list[Token]]:
    # Comments count: they hold the text of the labels, which are drawn as shapes.
    parser = ElementTree.iterparse(io.BytesIO(content), ("start", "end", "comment", "pi"))
    events = list(parser)
    elements = [element for event, element in events if event == "start"]
    (holder,) = (element for element in elements if element.get("id") == KEY)
    record, holder.text = holder.text, ""
    # An id can be a hash of coordinates, so it stands for the first element that has it.
    places: dict[str, str] = {}
    for place, element in enumerate(elements):
        places.setdefault(element.get("id", ""), f"element {place}")
    return record, [token for event in events for token in _svg_tokens(*event, places)]


def _svg_tokens(
    event: str, element: ElementTree.Element, places: dict[str, str]
) -> Iterator[Token]:
    if event == "end":
        yield from ("end", (element.tail or "").strip())
        return
    yield element.tag if event == "start" else event
    yield re.sub(r"^Matplotlib v[\w.+]+", "Matplotlib", (element.text or "").strip())
    for name, value in sorted(element.items()):
        yield f"{name}="
        if name == "id":
            yield places[value]
        elif name.endswith("href") and value.startswith("#"):
            yield places.get(value[1:], value)
        elif link := re.fullmatch(r"url\(#(.+)\)", value):
            yield places.get(link[1], value)
        else:
            yield from (float(word[1]) if word[1] else word[0] for word in WORD.finditer(value))


def _read_pdf(content: bytes) -> tuple[Any, list[Token]]:
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Damage is reported once, in words.
    reader = pypdf.PdfReader(io.BytesIO(content), strict=True)
    return dict(reader.metadata or ())[f"/{KEY}"], list(_pdf_tokens(reader.root_object))


def _pdf_tokens(item: Any, key: str = "") -> Iterator[Token]:
    """Everything that `item` leads to, however the file numbers and compresses its objects."""
    if isinstance(item, generic.IndirectObject):
        item = item.get_object()
    if key == "/Contents" and isinstance(item, generic.StreamObject | list):
        yield from _pdf_drawing(item)
    elif isinstance(item, dict):
        yield "<<"
        for name in sorted(item.keys() - {"/Parent", "/Length", "/Filter", "/DecodeParms"}):
            yield name
            yield from _pdf_tokens(item[name], name)
        if isinstance(item, generic.StreamObject):
            yield from _pdf_drawing(item) if item.get("/Subtype") == "/Form" else [item.get_data()]
        yield ">>"
    elif isinstance(item, list):
        yield from ("[", *(token for part in item for token in _pdf_tokens(part)), "]")
    elif isinstance(item, generic.TextStringObject | generic.ByteStringObject):
        yield bytes(item.original_bytes)
    elif isinstance(item, int | float):
        yield float(item)
    else:
        yield re.sub(r"^/[A-Z]{6}\+", "/", str(item))  # A font's name starts with a hash.


def _pdf_drawing(stream: Any) -> Iterator[Token]:
    for operands, operator in generic.ContentStream(stream, None).operations:
        yield operator
        yield from _pdf_tokens(operands)


def _compare_tokens(tokens: list[Token], true: list[Token]) -> None:
    for token, expected in itertools.zip_longest(tokens, true, fillvalue="nothing"):
        if isinstance(token, float) and isinstance(expected, float):
            size = abs(expected)
            same = abs(token - expected) <= POINTS * min(1, 0.01 + size) + 1e-8 * size
        else:
            same = token == expected
        if not same:
            raise Mismatch(f"it has {token!r:.60} where the new one has {expected!r:.60}")
