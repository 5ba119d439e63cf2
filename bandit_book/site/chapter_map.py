"""Lays out the map of the chapters, from the links in each one's prerequisites."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import networkx as nx
from sphinx_external_toc.parsing import parse_toc_yaml

from bandit_book.notebooks.book import Book, Chapter
from bandit_book.stopping import BookError

#: The width that a line takes in a row that it crosses, in letters.
LINE_WIDTH = 1
#: What a row's boxes may take, in letters, so that a phone has room for its lines too.
ROW_WIDTH = 36


@dataclass
class Box:
    """A chapter on the map. `x` is its middle; that and `width` are shares of the map's width."""

    chapter: Chapter
    number: int
    part: int
    needs: list[int]
    row: int = 0
    x: float = 0
    width: float = 0

    @property
    def label(self) -> str:
        return self.chapter.title.partition(":")[0]


@dataclass
class Map:
    parts: list[str]
    boxes: list[Box]
    #: Each runs down from a prerequisite, with (x, row) for every row on its way.
    lines: list[list[tuple[float, int]]]


def prerequisites(chapter: Chapter) -> set[str]:
    """The names of the notebooks that its prerequisites link to."""
    paragraph = chapter.cells[0].source.partition("**Prerequisites.**")[2].partition("\n\n")[0]
    return set(re.findall(r"([\w-]+)\.ipynb[#)]", paragraph)) - {chapter.name}


def lay_out(book: Book) -> Map:
    """The numbered chapters in rows, each below all that it needs."""
    parts = [part for part in parse_toc_yaml(book.root / "_toc.yml").root.subtrees if part.numbered]
    chapters = {chapter.name: chapter for chapter in book.chapters}
    listed = [(Path(file).stem, i) for i, part in enumerate(parts) for file in part.files()]
    numbers = {name: n for n, (name, _) in enumerate(listed, 1) if name in chapters}
    boxes = {}
    for name, n in numbers.items():
        needs = sorted(numbers[other] for other in prerequisites(chapters[name]) & numbers.keys())
        boxes[n] = Box(chapters[name], n, listed[n - 1][1], needs)

    graph = nx.DiGraph({n: box.needs for n, box in boxes.items()}).reverse()
    if not nx.is_directed_acyclic_graph(graph):
        names = ", ".join(boxes[n].chapter.name for n, _ in nx.find_cycle(graph))
        raise BookError(f"these chapters are each other's prerequisites: {names}")
    rows: list[list[Any]] = [[] for _ in boxes]
    for n in nx.lexicographical_topological_sort(graph):
        row = max((boxes[other].row + 1 for other in boxes[n].needs), default=0)
        while rows[row] and sum(_letters(boxes[m].label) for m in [*rows[row], n]) > ROW_WIDTH:
            row += 1
        boxes[n].row = row
        rows[row].append(n)

    # A chapter's lines share a place in each row that they cross, so they pass behind no box.
    paths: list[list[Any]] = []
    layered = nx.DiGraph()
    layered.add_nodes_from(boxes)
    for start, end in sorted(nx.transitive_reduction(graph).edges):
        crossings = [(start, i) for i in range(boxes[start].row + 1, boxes[end].row)]
        for crossing in set(crossings) - layered.nodes:
            rows[crossing[-1]].append(crossing)
        paths.append([start, *crossings, end])
        nx.add_path(layered, paths[-1])

    x = _untangle(rows, layered, boxes)
    lines = [[(x[at], i) for i, at in enumerate(path, boxes[path[0]].row)] for path in paths]
    return Map([part.caption or "" for part in parts], list(boxes.values()), lines)


def _untangle(rows: list[list[Any]], graph: Any, boxes: dict[int, Box]) -> dict[Any, float]:
    """Sort each row by where its neighbours are, down and up in turn (the barycentre method)."""
    x: dict[Any, float] = {}
    down, up = [(row, graph.pred) for row in rows], [(row, graph.succ) for row in rows[::-1]]
    for row, neighbours in (down + up) * 3 + down:
        row.sort(key=lambda at: fmean([x[n] for n in neighbours[at]] or [x.get(at, 0)]))
        sizes = [_letters(boxes[at].label) if at in boxes else LINE_WIDTH for at in row]
        widths = [size / sum(sizes) for size in sizes]
        for at, width, right in zip(row, widths, itertools.accumulate(widths), strict=True):
            x[at] = right - width / 2
            if at in boxes:
                boxes[at].x, boxes[at].width = x[at], width
    return x


def _letters(label: str) -> float:
    """How wide a box must be, for its longest word and for three lines at most."""
    return max(len(label) / 2.5, *map(len, label.split()), 6) + 2
