"""The book's plotting style, which belongs to its figures and not to the user's `rcParams`.

Matplotlib has no settings for one figure: it reads the global `rcParams` whenever it makes an
artist or a tick, and again when it draws. That happens after `subplots` has returned, outside any
`rc_context` of ours. So each method of the figure, its axes and their axis objects is wrapped, to
run with the style switched on.
"""

import contextlib
import functools
import inspect
import itertools
from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import FigureBase

# Okabe and Ito's colours. Each has its own dashes too, so curves differ in grey as well.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
DASHES = [
    "-",
    (0, (5, 1.5)),
    (0, (1.2, 1.2)),
    (0, (5, 1.5, 1.2, 1.5)),
    (0, (2.5, 2.5)),
    (0, (9, 2)),
]
#: Matplotlib needs a finite cycle. This is far more series than an eye can tell apart.
SERIES = 200
WIDTH, HEIGHT, NARROW = 7.2, 3.5, 5


def _colours() -> list[str]:
    """Extend `COLOURS`. Each new one is the farthest from those before it, and from black."""
    grid = np.array(list(itertools.product(np.linspace(0.1, 0.9, 9), repeat=3)))
    grid = grid[grid @ [0.3, 0.59, 0.11] < 0.58]  # Paler ones fade into the page.

    def distance(colour: str) -> np.ndarray:
        return (grid - to_rgb(colour)) ** 2 @ [3, 4, 1]  # The eye is least sensitive to blue.

    colours, nearest = [*COLOURS], np.min([distance(c) for c in (*COLOURS, "0.15")], axis=0)
    while len(colours) < SERIES:
        colours.append(to_hex(grid[nearest.argmax()]))
        nearest = np.minimum(nearest, distance(colours[-1]))
    return colours


def _dashes() -> Iterator[Any]:
    """Ever longer patterns of strokes, none of them another one shifted or repeated."""
    yield from DASHES
    for length in itertools.count(2):
        for strokes in itertools.product((0.6, 2.8, 8), repeat=length):
            if all(strokes < strokes[k:] + strokes[:k] for k in range(1, length)):
                yield 0, tuple(part for stroke in strokes for part in (stroke, 0.9))


#: No marker: a line that names its colour and its dashes would then use up a place in the cycle.
CYCLE = cycler(color=_colours(), linestyle=itertools.islice(_dashes(), SERIES))
#: The settings that decide a file's size and bytes.
FILES: Any = {
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
    "savefig.bbox": "standard",  # A user's "tight" would change the size.
    "svg.hashsalt": "bandit-book",
}
#: Matplotlib's settings for the book's figures. Change an entry, and later figures follow.
STYLE: dict[str, Any] = FILES | {
    "axes.prop_cycle": CYCLE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "font.size": 10,
    "grid.color": "0.92",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 2.6,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
}
#: For a figure under `NARROW` inches: the type of a paper's captions, and lines to match.
COLUMN_STYLE: dict[str, Any] = {
    "axes.titlesize": 8,
    "font.size": 8,
    "legend.fontsize": 7,
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
}

#: The styles that are switched on, the innermost last.
_applied: list[dict[str, Any]] = []


def subplots(
    rows: int = 1, columns: int = 1, width: float = WIDTH, height: float = HEIGHT, **options: Any
) -> Any:
    """As `plt.subplots`, for a figure that keeps the style as it is now."""
    style: Any = dict(mpl.RcParams(STYLE | COLUMN_STYLE if width < NARROW else STYLE))
    with applied(style):
        fig, panels = plt.subplots(rows, columns, figsize=(width, height), **options)
        _adopt(fig, style)
    return fig, panels


def of(artist: Any) -> dict[str, Any]:
    """The style of a figure or its axes. It is empty if they are not the book's."""
    return vars(artist).get("book_style", {})


@contextlib.contextmanager
def applied(style: dict[Any, Any]) -> Iterator[None]:
    """Like `rc_context`, which would also undo what Jupyter sets up with its first figure."""
    # `_get` and `_set` skip validation, and matplotlib documents them as stable.
    before = {key: mpl.rcParams._get(key) for key in style}
    try:
        _applied.append(style)
        for key, value in style.items():
            mpl.rcParams._set(key, value)
        yield
    finally:
        _applied.pop()
        for key, value in before.items():
            mpl.rcParams._set(key, value)


def _adopt(artist: Any, style: dict[str, Any]) -> None:
    """Wrap the methods of a figure or axes, and of any new axes in it, such as a colour bar."""
    is_axes = not isinstance(artist, FigureBase)  # A secondary axis is no `Axes`.
    if not of(artist):
        for part in (artist, artist.xaxis, artist.yaxis) if is_axes else (artist,):
            kind: Any = type(part)
            methods = {name: _Method(part, name, style) for name in _methods(kind)}
            vars(part).update(methods | vars(part), book_style=style)
    for inner in artist.child_axes if is_axes else (*artist.axes, *artist.subfigs):
        _adopt(inner, style)


@functools.cache
def _methods(kind: Any) -> list[str]:
    members = inspect.getmembers_static(kind, inspect.isfunction)
    return [name for name, _ in members if not name.startswith("_")]


class _Method:
    """A bound method that runs in a style. Unlike a closure, it can be pickled with its figure."""

    def __init__(self, artist: Any, name: str, style: dict[str, Any]) -> None:
        self.__self__, self.__name__, self.style = artist, name, style
        self.__doc__ = self.__func__.__doc__

    @property
    def __func__(self) -> Any:
        """Matplotlib looks here to see whether a method is overridden."""
        return getattr(type(self.__self__), self.__name__)

    @property
    def __wrapped__(self) -> Any:
        """For `inspect.signature`, and so for Jupyter's help."""
        return self.__func__.__get__(self.__self__)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        if _applied and _applied[-1] is self.style:
            return self.__func__(self.__self__, *arguments, **options)
        with applied(self.style):
            result = self.__func__(self.__self__, *arguments, **options)
            if self.__self__.figure:  # Axes that have been removed have none.
                _adopt(self.__self__.figure, self.style)
            return result
