"""The numbers behind a figure, read back from what was drawn."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib import collections, container, lines, patches, ticker
from matplotlib.axes import Axes
from matplotlib.category import StrCategoryFormatter
from matplotlib.colors import to_hex
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.image import AxesImage, NonUniformImage, PcolorImage
from matplotlib.quiver import Barbs, Quiver
from matplotlib.text import Annotation, Text

from bandit_engine.results.tex import plain

HEADINGS = ["panel", "series", "x_name", "y_name", "x", "y", "y_low", "y_high"]
EDGES = ["left", "right", "bottom", "top"]
#: A CSV has these further columns only if it needs them.
OPTIONAL = ["x_category", "y_category", "x_low", "x_high", *EDGES]
OPTIONAL += ["z_name", "z", "colour", "size", "omitted"]
#: The columns of numbers, each with its scale: x, y, the colours' or the sizes'.
SCALES = dict(zip([*HEADINGS[4:], "x_low", "x_high", *EDGES], "xyyyxxxxyy", strict=True))
SCALES |= {"z": "z", "size": "size"}

#: The cells of a row that are not empty.
Row = dict[str, str]
#: For each column, a value for every point, or one for all.
Series = dict[str, Any]
#: Each frame of a slider, after the text that starts the names of its panels.
Frames = Sequence[tuple[str, Figure]]


def as_csv(rows: list[Row], headings: Sequence[str] = HEADINGS) -> bytes:
    used, table = set().union(*rows), io.StringIO()
    writer = csv.DictWriter(table, [*headings, *(name for name in OPTIONAL if name in used)])
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue().encode("utf-8-sig")


def numbers(frames: Frames) -> dict[str, Any]:
    """The "rows" of a figure's CSV, and its "logarithmic" axes, each as [panel, "x" or "y"]."""
    rows, logarithmic = [], []
    for prefix, fig in frames:
        insets = [inset for ax in fig.axes for inset in ax.child_axes if isinstance(inset, Axes)]
        for place, ax in enumerate([*fig.axes, *insets], start=1):
            title = ax.get_title("left") or ax.get_title() or f"panel {place}"
            names, scales = described(ax, prefix + " ".join(title.split()))
            logarithmic += [[_text(names["panel"]), scale] for scale in scales]
            if not hasattr(ax, "_colorbar"):  # A colour bar is only a key, like a legend.
                rows += _panel(ax, names)
        whole = {"panel": f"{prefix}whole figure"}
        for loose in (*fig.artists, *fig.lines, *fig.patches, *fig.images):
            rows += _rows(whole | {"series": "no panel", "omitted": type(loose).__name__})
        # As after `ax.legend(["a", "b"])`, which leaves the curves themselves without a label.
        legends = [*fig.legends, *filter(None, (ax.get_legend() for ax in fig.axes))]
        entries = [text.get_text() for legend in legends for text in legend.get_texts()]
        named = {row.get("series") for row in rows}
        unknown = [entry for entry in entries if _text(entry) not in named | {""}]
        rows += _rows(whole | {"series": unknown, "omitted": "legend entry"})
    return {"rows": rows, "logarithmic": logarithmic}


def described(ax: Axes, panel: str) -> tuple[Series, list[str]]:
    """The names in all of a panel's rows, and which of its axes are logarithmic."""
    x_name = max((a.get_xlabel() for a in ax.get_shared_x_axes().get_siblings(ax)), key=len)
    y_name = max((a.get_ylabel() for a in ax.get_shared_y_axes().get_siblings(ax)), key=len)
    scales = itertools.compress("xy", [ax.get_xscale() == "log", ax.get_yscale() == "log"])
    return {"panel": panel, "x_name": x_name, "y_name": y_name}, list(scales)


def _panel(ax: Any, names: Series) -> list[Row]:
    """The points of all that is drawn. Whatever cannot be read gets a row that says so."""
    rows, count = [], 0
    for drawn in _drawn(ax):
        off = _off_the_scales(drawn, ax)
        readable = ax.name != "3d" and (len(off) < 2 or isinstance(drawn, Text))
        found = _read(drawn, ax) if readable else None
        for series in [{"omitted": type(drawn).__name__}] if found is None else found:
            label, count = drawn.get_label() or "_", count + 1
            series.setdefault("series", f"series {count}" if label.startswith("_") else label)
            if key := getattr(drawn, "colorbar", None):
                series["z_name"] = key.ax.get_ylabel() or key.ax.get_xlabel()
            new = _rows(names | {k: x for k, x in series.items() if SCALES.get(k) not in off})
            rows += new[:1] if off and new[:1] == new[1:] else new  # A level line's ends are alike.
    return rows + _categories(rows, ax.xaxis, names) + _categories(rows, ax.yaxis, names)


def _drawn(ax: Any) -> list[Any]:
    """The visible artists, with a container in place of its parts."""
    owners = {part: group for group in ax.containers for part in group.get_children()}
    errors = {getattr(group, "errorbar", None) for group in ax.containers}  # Read with their bars.
    artists = [*ax.lines, *ax.collections, *ax.patches, *ax.texts, *ax.images, *ax.tables]
    shown = [owners.get(one, one) for one in (*artists, *ax.artists) if one.get_visible()]
    # Shaded areas come last, so that they do not change the number of a series with no label.
    shown.sort(key=lambda one: isinstance(one, collections.PolyCollection))
    return [one for one in dict.fromkeys(shown) if one not in errors]


def _off_the_scales(drawn: Any, ax: Axes) -> set[str]:
    """Those of x and y that are a place in the panel, and no data: x, for `axhline`."""
    match drawn:
        case container.Container() | lines.AxLine() | Annotation(xycoords="data"):
            return set()
        case collections.PathCollection():
            transform = drawn.get_offset_transform()
        case patches.Patch():
            transform = drawn.get_data_transform()
        case _:
            transform = drawn.get_transform()
    across, up = transform.contains_branch_seperately(ax.transData)
    return set(itertools.compress("xy", [not across, not up]))


def _read(drawn: Any, ax: Any) -> list[Series] | None:
    """The series in an artist or a container. None if it is of a kind that has no reader."""
    match cast(object, drawn):  # Matplotlib's own annotations are too loose to check.
        case Quiver() | Barbs() | NonUniformImage() | PcolorImage():
            return None  # Their bases' readers would misread them.
        case container.ErrorbarContainer():
            return _with_errors(_line(drawn[0]) if drawn[0] else {}, drawn)
        case container.StemContainer():
            return [_line(drawn.markerline)]
        case container.BarContainer():
            left, bottom, width, height = np.transpose([bar.get_bbox().bounds for bar in drawn])
            bars = _boxes(left, left + width, bottom, bottom + height)
            bars |= {"x": width} if drawn.orientation == "horizontal" else {"y": height}
            labels = [label for bar in drawn if (label := bar.get_label())[:1] not in "_"]
            if len(labels) in (1, len(drawn)):  # `hist` names only its first bar.
                bars["series"] = labels
            return _with_errors(bars, drawn.errorbar) if drawn.errorbar else [bars]
        case lines.AxLine():
            first, second, slope = drawn.get_xy1(), drawn.get_xy2(), drawn.get_slope()
            return [_points([first, second if slope is None else np.add(first, [1, slope])])]
        case lines.Line2D():
            return [_line(drawn)]
        case Text() if drawn.get_text():
            x, y = getattr(drawn, "xy", drawn.get_position())  # An annotation points at its xy.
            at = {"x": ax.convert_xunits(x), "y": ax.convert_yunits(y)}
            return [{"series": f"text: {drawn.get_text()}"} | at]
        case Text() if not getattr(drawn, "arrow_patch", None):
            return []
        case AxesImage() if drawn.get_array().ndim == 2:
            z, (left, right, bottom, top) = drawn.get_array(), drawn.get_extent()
            first, last = (top, bottom) if drawn.origin == "upper" else (bottom, top)
            x, y = np.linspace(left, right, len(z.T) + 1), np.linspace(first, last, len(z) + 1)
            return [_cells(np.dstack(np.meshgrid(x, y)), z)]
        case collections.QuadMesh() | collections.PolyQuadMesh():
            z = collections.Collection.get_array(drawn)  # In 3.9, `pcolor`'s own drops the gaps.
            return [_cells(drawn.get_coordinates(), z)] if z is not None and z.ndim < 3 else None
        case ContourSet():
            levels = zip(drawn.layers, drawn.allsegs, strict=True)
            return [_points(part) | {"z": z} for z, parts in levels for part in parts]
        case collections.LineCollection() if len(drawn.get_offsets()) == 1:
            return _outlines(drawn, ax)
        case collections.PolyCollection() if len(drawn.get_offsets()) == 1:
            return _outlines(drawn, ax)
        case collections.PathCollection() | collections.PolyCollection():
            return [_marks(drawn)]
        case patches.StepPatch():
            heights, edges, base = drawn.get_data()
            along, across = (edges[:-1], edges[1:]), (heights if base is None else base, heights)
            if drawn.orientation == "horizontal":
                return [_boxes(*across, *along) | {"x": heights}]
            return [_boxes(*along, *across) | {"y": heights}]
        case patches.Rectangle(angle=0):
            return [dict(zip(EDGES, np.sort(drawn.get_bbox().get_points().T).flat, strict=True))]
        case patches.Polygon() | patches.PathPatch():
            return [_points(drawn.get_path().vertices)]
    return None


def _line(line: Any) -> Series:
    """With what `jittered`, `band` and `points` noted on it."""
    series = _points(line.get_xydata())
    series["x"] = vars(line).get("true_x", series["x"])
    return series | dict(zip(["y_low", "y_high"], vars(line).get("interval", ()), strict=False))


def _with_errors(series: Series, errors: Any) -> list[Series]:
    """Error bars join their points' rows, unless some points lack one."""
    apart = []
    scales = itertools.compress("xy", [errors.has_xerr, errors.has_yerr])
    for scale, bars in zip(scales, errors.lines[2], strict=True):
        ends = np.reshape([path.vertices for path in bars.get_paths()], (-1, 2, 2))
        low, high = _points(ends[:, 0]), _points(ends[:, 1])
        interval = {f"{scale}_low": low.pop(scale), f"{scale}_high": high[scale]} | low
        if len(ends) == len(series.get("x", ())):
            series = interval | series
        else:
            apart.append(interval)
    return list(filter(None, [series, *apart]))


def _marks(drawn: Any) -> Series:
    """Markers or hexagons. A colour or a size that they all share is no data."""
    marks, z = _points(drawn.get_offsets()), drawn.get_array()
    colours = [to_hex(colour) for colour in drawn.get_facecolor()] if z is None else []
    looks = {"colour": colours, "size": drawn.get_sizes()}
    marks |= {k: np.resize(x, len(marks["x"])) for k, x in looks.items() if len(set(x)) > 1}
    return marks if z is None else marks | {"z": z}


def _outlines(drawn: Any, ax: Axes) -> list[Series]:
    shapes = [_band(path.vertices) or _points(path.vertices) for path in drawn.get_paths()]
    if (z := drawn.get_array()) is not None:
        return [shape | {"z": value} for shape, value in zip(shapes, z, strict=False)]
    # An interval that `band` shades is in its curve's rows already.
    noted = np.hstack([[], *(np.ravel(vars(line).get("interval", [])) for line in ax.lines)])
    ends = [[shape.get(end, np.nan) for end in ("y_low", "y_high")] for shape in shapes]
    return list(itertools.compress(shapes, [not np.isin(both, noted).all() for both in ends]))


def _band(outline: Any) -> Series | None:
    """Its two edges, if `fill_between` made this outline: out along one, back along the other."""
    middle = len(outline) // 2
    out, back = _points(outline[1:middle]), _points(outline[-2:middle:-1])
    for along, across in ("x", "y"), ("y", "x"):
        if middle > 1 and np.array_equal(out[along], back[along]):
            low, high = np.sort([out[across], back[across]], axis=0)
            return {along: out[along], f"{across}_low": low, f"{across}_high": high}
    return None


def _points(pairs: Any) -> Series:
    return dict(zip("xy", np.ma.asarray(pairs).reshape(-1, 2).T, strict=True))


def _boxes(left: Any, right: Any, bottom: Any, top: Any) -> Series:
    edges = [
        pick(*ends) for ends in [(left, right), (bottom, top)] for pick in (np.minimum, np.maximum)
    ]
    return {"x": (left + right) / 2, "y": (bottom + top) / 2} | dict(zip(EDGES, edges, strict=True))


def _cells(corners: Any, z: Any) -> Series:
    """A heat map. If it is shaded smoothly, z is at the corners themselves."""
    if z.size == corners[..., 0].size:
        return _points(corners) | {"z": z}
    one, other = _points(corners[:-1, :-1]), _points(corners[1:, 1:])
    return _boxes(one["x"], other["x"], one["y"], other["y"]) | {"z": z}


def _categories(rows: list[Row], axis: Any, names: Series) -> list[Row]:
    """Give each row the name of the tick that it is at. Returns rows for the names left over."""
    scale, ticks = axis.axis_name, _named_ticks(axis)
    placed, unused = [row for row in rows if ticks and scale in row], dict(ticks)
    places = np.array([*ticks])
    # Categories are whole units apart, and grouped bars stand to either side of theirs.
    reach = 0.5 if np.allclose(np.diff(places), np.diff(places).round()) else 1e-9
    for row in placed:
        distances = abs(places - float(row[scale]))
        if distances.min() < reach:
            row[f"{scale}_category"] = _text(ticks[nearest := places[distances.argmin()]])
            unused.pop(nearest, None)
    left_over = {"series": "ticks", scale: [*unused], f"{scale}_category": [*unused.values()]}
    return _rows(names | left_over) if rows else []


def _named_ticks(axis: Any) -> dict[float, str]:
    form, fixed = axis.get_major_formatter(), type(axis.get_major_locator()) is ticker.FixedLocator
    given = fixed and isinstance(form, ticker.FuncFormatter)  # As `set_xticks` leaves them.
    if not (given or isinstance(form, ticker.FixedFormatter | StrCategoryFormatter)):
        return {}
    places = axis.get_majorticklocs()
    ticks = {at: str(x) for at, x in zip(places, form.format_ticks(places), strict=True) if x != ""}
    return ticks if any(name != f"{at:g}" for at, name in ticks.items()) else {}


def _rows(series: Series) -> list[Row]:
    columns = []
    for name, values in series.items():
        if name in SCALES:
            floats: Any = np.ma.asarray(values, float).filled(np.nan).ravel().tolist()
            columns.append([f"{x:.12g}".replace("nan", "") for x in floats])
        else:
            columns.append([_text(str(x)) for x in np.ravel(values)])
    points = zip(*np.broadcast_arrays(*(np.array(c, object) for c in columns)), strict=True)
    return [{name: x for name, x in zip(series, point, strict=True) if x} for point in points]


def _text(label: str) -> str:
    """Without TeX, and with an apostrophe if a spreadsheet would take it for a formula."""
    return re.sub(r"^(?!-[\d.]+$)(?=\s*[-=+@])", "'", plain(label))
