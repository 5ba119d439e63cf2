"""Puts labelled input, such as a pandas table or a dictionary, in the order of the arms."""

import reprlib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from bandit_engine import Floats, Ints, checks

Kind = TypeVar("Kind")
Labels = tuple[Hashable, ...] | None

#: Every delay up to the longest gets a column.
LONGEST_LABELLED_DELAY = 10**7


class Axis:
    """One dimension of a problem, such as its arms, along which several arguments must agree.

    The first argument with labels fixes the order, and `align` puts later ones in that order.
    """

    def __init__(self, things: str) -> None:
        self.things = things
        self.labels: Labels = None
        #: For errors: the argument that gave the labels, and one that had none.
        self.source = self.unlabelled = ""
        #: Pandas' names for the labels' levels, and for those of the same table's other axis.
        self.names: list[Hashable] = []
        self.other_names: list[Hashable] = []
        #: Whether the order is fixed beforehand, and whether the labels are only pandas' default.
        self.settled = self.default = False

    @classmethod
    def of(cls, things: str, labels: Labels, count: int, source: str = "the problem") -> "Axis":
        """The axis of a problem that exists already. Without labels, 0, 1, 2, … serve as them."""
        axis = cls(things)
        axis.labels, axis.source, axis.settled = labels or tuple(range(count)), source, True
        return axis

    def order(self, name: str, index: Iterable[Hashable] | None) -> list[int] | slice:
        """The positions that put the argument `name` in order. `index` is its labels, if any."""
        if index is None:
            self.unlabelled = name
        else:
            places = self._places(name, index)
        labels: Any = self.labels or ()
        unsure = self.unlabelled and not self.settled and all(map(checks.is_real, labels))
        if unsure and list(labels) != sorted(labels):
            raise ValueError(
                f"{self.source} numbers the {self.things} out of order, {_some(labels)}, and "
                f"{self.unlabelled} has no labels, so it could follow either order. Label both, "
                "or use .sort_index() or .to_numpy()."
            )
        return slice(None) if index is None else [places[label] for label in labels]

    def _places(self, name: str, index: Iterable[Hashable]) -> dict[Hashable, int]:
        labels, names = tuple(index), [n for n in getattr(index, "names", []) if n is not None]
        if repeated := [label for label, count in Counter(labels).items() if count > 1]:
            raise ValueError(f"{name} repeats labels of the {self.things}: {_some(repeated)}")
        if self.labels is None:
            self.labels, self.source, self.names = labels, name, names
            counted = labels == tuple(range(len(labels)))
            self.default = checks.is_pandas(index, "RangeIndex") and not names and counted
        # With 0, 1, 2, … on both axes, only these names show that a table is transposed.
        if names and names != self.names and set(names) in (set(self.names), set(self.other_names)):
            raise ValueError(
                f"{name} is indexed by {names}, but {self.source} has its {self.things} by "
                f"{self.names}. Transpose the table, or reorder the levels."
            )
        places, known = {label: place for place, label in enumerate(labels)}, set(self.labels)
        faults = {
            "lacks": [label for label in self.labels if label not in places],
            "has the extra": [label for label in labels if label not in known],
        }
        if found := [f"{fault} {_some(which)}" for fault, which in faults.items() if which]:
            raise ValueError(
                f"{name} must label the {self.things} as {self.source} does, but it "
                f"{' and '.join(found)}. To go by position, pass a list or .to_numpy()."
            )
        return places


def align(name: str, values: Any, rows: Axis, columns: Axis | None = None) -> Any:
    """`values` in the order of its axes, and ready for `checks.array`.

    >>> arms = Axis("arms")
    >>> align("means", {"b": 0.9, "a": 0.1}, arms), align("delays", {"a": 2, "b": 5}, arms)
    ([0.9, 0.1], [5, 2])
    """
    if columns is None and type(values) is np.ndarray and rows.labels is None:
        rows.unlabelled = name  # A quick way out, since a problem may be drawn for every run.
        return values
    if columns is None:
        if isinstance(values, Mapping):
            rows.order(name, values)
            return [values[label] for label in rows.labels or ()]
        labelled = checks.is_pandas(values, "Series")
        order = rows.order(name, values.index if labelled else None)
        return values.iloc[order] if labelled else values
    if checks.is_pandas(values, "DataFrame"):
        table = values.iloc[rows.order(name, values.index), columns.order(name, values.columns)]
        if rows is not columns:
            rows.other_names, columns.other_names = columns.names, rows.names
        return table
    if isinstance(values, list | tuple):
        # Series that stand for rows are labelled by their names, as pandas would have it.
        names = [row.name if checks.is_pandas(row, "Series") else None for row in values]
        named = None not in names and len(set(names)) == len(names) > 1
        listed = align(name, dict(zip(names, values, strict=True)) if named else values, rows)
        return [align(name, row, columns) for row in listed]
    return align(name, align(name, values, rows), columns) if np.ndim(values) == 2 else values


def by_rounds(name: str, table: Floats, columns: Axis, gaps: bool = False) -> Floats:
    """For columns labelled by a wait or a delay: `table` with label k moved to column k − 1.

    :param gaps: allow labels to be missing, and fill their columns with 0.
    """
    if columns.labels is None or columns.default:
        return table
    # A CSV file gives its headings as text.
    rounds: Any = [int(k) if isinstance(k, str) and k.isdecimal() else k for k in columns.labels]
    most = LONGEST_LABELLED_DELAY if gaps else len(rounds)
    fit = all(checks.is_real(k) and 1 <= k <= most and k % 1 == 0 for k in rounds)
    if not fit or len(set(rounds)) < len(rounds):
        raise ValueError(
            f"{name} must have its {columns.things} as columns, {'among ' * gaps}1 to {most:,}, "
            f"but has {_some(columns.labels)}. To go by position, pass .to_numpy()."
        )
    spread = np.zeros((len(table), int(max(rounds))))
    spread[:, np.array(rounds, dtype=int) - 1] = table
    spread.flags.writeable = False
    return spread


def numbered(name: str, values: Any, labels: Labels) -> Any:
    """The number of each label in `values`. Where no label is a number, numbers will do too."""
    if labels is None or not np.iterable(values) or isinstance(values, Mapping):
        return values
    places = {label: place for place, label in enumerate(labels)}
    unknown = [value for value in values if not isinstance(value, Hashable) or value not in places]
    if not unknown:
        return [places[value] for value in values]
    if all(map(checks.is_real, values)) and not any(map(checks.is_real, labels)):
        return values
    raise ValueError(f"{name} must be among the labels {_some(labels)}, got {unknown[0]!r}")


def with_labels(name: str, values: Any, things: str, high: float = np.inf) -> Any:
    """A policy's argument, checked to lie in [0, high]. Its labels stay, for `start` to align."""
    axis = Axis(things)
    checked = checks.array(name, align(name, values, axis), (things,), 0, high)
    return dict(zip(axis.labels, checked.tolist(), strict=True)) if axis.labels else checked


def carried(labels: Labels, made: Kind, order: Ints | None = None) -> Kind:
    """Give the arms of a new problem or family these labels, permuted by `order`. Return it."""
    if labels is not None:
        vars(made)["arm_labels"] = labels if order is None else tuple(labels[i] for i in order)
    return made


def _some(labels: Iterable[Hashable]) -> str:
    return reprlib.repr(list(labels))
