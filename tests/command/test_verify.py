"""`verify` passes a genuine download from any machine, and no edited one.

The files in tests/format1/ were made at commit f6c8055, and the same figure in tests/format2/ by
0.5.0, with the `PARAMETERS` below.
"""

import csv
import io
import json
import re
import shutil

import matplotlib
import nbformat
import numpy as np
import pandas as pd
import pypdf
import pytest
from PIL import Image, ImageDraw, PngImagePlugin

import bandit_lib as bl
from bandit_book import main
from bandit_book.figures import provenance, tables
from bandit_book.notebooks import execution
from bandit_engine.results import drafts
from bandit_lib import __version__, report
from bandit_lib.report import figures
from bandit_lib.report.text import RECORD
from tests.helpers import BOOK, ROOT, prepared

ID = "hoeffding-tails"
PARAMETERS = {"samples": 50, "runs": 5}


@pytest.fixture(scope="module")
def executed():
    return execution.execute(BOOK.chapter("hoeffding"), PARAMETERS, earlier=True)


@pytest.fixture(scope="module")
def run(executed):
    return executed.drawn(ID)[0]


@pytest.fixture
def one_run(executed, monkeypatch):
    """All the cases share one run of the chapter."""

    def execute(chapter, parameters, frames, size, only, afresh, earlier):
        assert (only, chapter.changed(parameters)) == (ID, PARAMETERS)
        return executed

    monkeypatch.setattr(execution, "execute", execute)


@pytest.fixture(params=["format1", "format2", "today"])
def folder(request, run, one_run, tmp_path):
    if request.param == "today":
        drafts.write(tmp_path, provenance.files(run))
    else:
        shutil.copytree(ROOT / "tests" / request.param, tmp_path, dirs_exist_ok=True)
    return tmp_path


def need_its_matplotlib(folder, ending):
    """Another version draws another picture, as on the oldest packages that are allowed."""
    drawn_by = re.search(rb"Matplotlib v([\d.]+\d)", (folder / f"{ID}.svg").read_bytes())[
        1
    ].decode()
    if ending != "csv" and drawn_by != matplotlib.__version__:
        pytest.skip(f"the stored pictures were drawn by matplotlib {drawn_by}")


def verify(path):
    return main(["verify", str(path)])


def changed(folder, ending, change):
    path = folder / f"{ID}.{ending}"
    before = path.read_bytes()
    path.write_bytes(change(before))
    assert path.read_bytes() != before
    return path


def as_rows(change, **dialect):
    def edit(content):
        rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
        out = io.StringIO()
        csv.writer(out, **dialect).writerows(change(rows))
        return out.getvalue().encode()

    return edit


def cell(row, column, change):
    def edit(rows):
        rows[row][column] = change(rows[row][column])
        return rows

    return as_rows(edit)


def each_y(change):
    return as_rows(lambda r: [r[0], *([*x[:5], repr(change(float(x[5]))), *x[6:]] for x in r[1:])])


def as_image(change):
    def edit(content):
        image, info, out = Image.open(io.BytesIO(content)), PngImagePlugin.PngInfo(), io.BytesIO()
        info.add_text("bandit-book", image.info["bandit-book"])
        change(image).save(out, "png", pnginfo=info, compress_level=1)
        return out.getvalue()

    return edit


def as_pdf(change):
    def edit(content):
        writer, out = pypdf.PdfWriter(clone_from=io.BytesIO(content)), io.BytesIO()
        change(writer.pages[0])
        writer.write(out)
        return out.getvalue()

    return edit


def drawing(change):
    def edit(page):
        stream = page["/Contents"].get_object()
        stream.set_data(change(stream.get_data()))

    return as_pdf(edit)


def swap(one, other):
    return lambda content: other.join(part.replace(other, one) for part in content.split(one))


def shifted(by, count):
    def move(found):
        return b"%.6f" % (float(found[0]) + by)

    return lambda content: re.sub(rb"\b\d\d+\.\d{6}\b", move, content, count=count)


def dotted(image):
    ImageDraw.Draw(image).point((900, 500), "#f0f0f0")
    return image


def antialiased(image):
    pixels = np.asarray(image).astype(int)
    return Image.fromarray(((15 * pixels + np.roll(pixels, 1, axis=1)) // 16).astype(np.uint8))


def halved(content):
    return content[: len(content) // 2]


def with_record(content, change):
    def edit(text):
        record = json.loads(text)
        change(record)
        return json.dumps(record)

    return cell(1, -1, edit)(content)


@pytest.mark.slow("Jupyter kernels")
def test_figure_writes_the_record_in_each_format_and_the_same_bytes_again(run, tmp_path):
    assert main(["figure", ID, "-p", "samples", "50", "-p", "runs", "5", "-o", str(tmp_path)]) == 0
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == provenance.files(run)
    first, *others = [provenance.read(path)[0] for path in tmp_path.iterdir()]
    assert others == [first] * 3
    assert (first["format"], first["version"], first["seed"]) == (6, bl.__version__, 0)
    assert (first["parameters"]["samples"], first["packages"]["numpy"]) == (50, np.__version__)
    assert pd.read_csv(tmp_path / f"{ID}.csv")["y"].max() >= 1


@pytest.mark.parametrize("ending", provenance.ENDINGS)
def test_a_download_passes(folder, ending, capsys):
    need_its_matplotlib(folder, ending)
    assert verify(folder / f"{ID}.{ending}") == 0
    assert "Not checked: the version, commit and packages" in capsys.readouterr().out


HARMLESS = {
    "sorted": ("csv", as_rows(lambda rows: [rows[0], *sorted(rows[1:], key=lambda r: r[5])])),
    "sorted with its headings": ("csv", as_rows(sorted)),
    "saved again": ("csv", as_rows(list, lineterminator="\n", quoting=csv.QUOTE_ALL)),
    "last digits": ("csv", each_y(lambda y: y * (1 + 1e-10))),
    "noise for zero": ("csv", cell(1, 4, lambda zero: "-2e-17")),
    "compressed": ("png", as_image(lambda image: image.convert("RGB"))),
    "antialiased": ("png", as_image(antialiased)),
    "line ends": ("svg", lambda content: content.replace(b"\n", b"\r\n")),
    "other ids": ("svg", lambda content: re.sub(rb'(["#][mp])([0-9a-f]{10})', rb"\1a\2", content)),
    "svg coordinates": ("svg", shifted(2e-6, 0)),
    "pdf coordinates": ("pdf", drawing(shifted(2e-6, 0))),
    "font names": ("pdf", lambda content: re.sub(rb"/[A-Z]{6}\+", b"/ABCDEF+", content)),
}
EDITS = {
    "series": ("csv", swap(b"exact", b"Chernoff")),
    "headings": ("csv", swap(b",x,y,", b",y,x,")),
    "values": ("csv", as_rows(lambda r: [r[0], *([*x[:4], x[5], x[4], *x[6:]] for x in r[1:])])),
    "axis name": ("csv", cell(9, 2, str.upper)),
    "panel": ("csv", cell(9, 0, lambda panel: "μ = 0.05")),
    "dropped row": ("csv", as_rows(lambda rows: rows[:-1])),
    "doubled row": ("csv", as_rows(lambda rows: [*rows, rows[9]])),
    "one row for another": ("csv", as_rows(lambda rows: [*rows[:-1], rows[-2]])),
    "doubled headings": ("csv", as_rows(lambda rows: [*rows, rows[0]])),
    "dropped column": ("csv", as_rows(lambda rows: [row[:6] + row[7:] for row in rows])),
    "added column": ("csv", as_rows(lambda rows: [[*row, "1"] for row in rows])),
    "junk": ("csv", cell(9, 5, lambda y: "n/a")),
    "nan for nothing": ("csv", cell(9, 6, lambda nothing: "nan")),
    "a note": ("csv", cell(9, 8, lambda nothing: "checked")),
    "tiny values": ("csv", each_y(lambda y: 4e-10 if y < 5e-10 else y)),
    "tinier values": ("csv", each_y(lambda y: 2 * y if y < 1e-30 else y)),
    "seventh digit": ("csv", cell(1, 5, lambda y: repr(float(y) + 1e-7))),
    "half a png": ("png", halved),
    "cropped": ("png", as_image(lambda image: image.crop((0, 0, 720, 700)))),
    "blank": ("png", as_image(lambda image: Image.new("RGBA", image.size, "white"))),
    "one pale pixel": ("png", as_image(dotted)),
    "half an svg": ("svg", halved),
    "colours": ("svg", swap(b"#0072b2", b"#d55e00")),
    "label": ("svg", swap(b"exact", b"Chernoff")),
    "digits": ("svg", lambda content: re.sub(rb'("#DejaVuSans-[13])3"', rb'\g<1>8"', content)),
    "svg point": ("svg", shifted(0.01, 1)),
    "added text": ("svg", lambda content: content.replace(b"</svg>", b"<text>a</text></svg>")),
    "style sheet": ("svg", lambda c: c.replace(b"<svg ", b'<?xml-stylesheet href="a"?><svg ')),
    "half a pdf": ("pdf", halved),
    "pdf point": ("pdf", drawing(shifted(0.01, 1))),
    "pdf digit": ("pdf", drawing(lambda content: content.replace(b"(\x001)", b"(\x002)", 1))),
    "rotated": ("pdf", as_pdf(lambda page: page.rotate(180))),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_leaves_the_content_alone_passes(folder, name):
    need_its_matplotlib(folder, HARMLESS[name][0])
    assert verify(changed(folder, *HARMLESS[name])) == 0


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_fails(folder, name, capsys):
    assert verify(path := changed(folder, *EDITS[name])) == 1
    assert str(path) in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record.update(seed=1), "two different seeds"),
        (lambda record: record.update(numbers="0"), "records do not match"),
        (lambda record: record.update(figure="../mine"), "there is no figure"),
        (lambda record: record["parameters"].update(seed="print(1)"), "whole number"),
        (lambda record: record["parameters"].update(seed="1 - 1"), "whole number"),
        (lambda record: record.update(parameters=[]), "no readable record"),
        (lambda record: record.update(approved=True), "'approved' has been edited"),
        (lambda record: record.update(format=8), "needs a newer bandit-book"),
    ],
)
def test_an_edited_record_fails(folder, capsys, change, message):
    assert verify(changed(folder, "csv", lambda content: with_record(content, change))) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "if_current", "if_earlier"),
    [
        ({"chapter": "../../mine"}, "not in '../../mine'", "Running hoeffding"),
        ({"parameters": PARAMETERS | {"seed": 0, "f(); x": 1}}, "no parameter", "['f(); x']"),
    ],
)
def test_only_an_earlier_release_can_have_had_the_figure_in_another_chapter(
    folder, capsys, change, if_current, if_earlier
):
    current = provenance.read(folder / f"{ID}.csv")[0]["version"] == __version__
    path = changed(folder, "csv", lambda content: with_record(content, lambda r: r.update(change)))
    assert verify(path) == (1 if current else 0)
    said = capsys.readouterr()
    assert if_current in said.err if current else if_earlier in said.out


def test_other_software_is_named(run, one_run, tmp_path, capsys):
    record = provenance.record(run) | {"version": "0.0.1", "commit": "abc"}
    record["packages"] = record["packages"] | {"numpy": "1.0", "matplotlib": "2.0"}
    (tmp_path / f"{ID}.svg").write_bytes(
        provenance.stamped(run["files"], "svg", json.dumps(record))
    )
    assert verify(tmp_path / f"{ID}.svg") == 0
    assert verify(changed(tmp_path, *EDITS["svg point"])) == 1
    for text in capsys.readouterr():
        assert f"numpy: '1.0' in the file, '{np.__version__}' here" in text
        assert "matplotlib (it draws the pictures): '2.0'" in text
        assert "bandit-book: '0.0.1'" in text
        assert "commit: 'abc'" in text
        assert "scipy" not in text


def test_a_digest_allows_for_a_rounding_boundary():
    below, above, far = ([{"x": "1", "y": y}] for y in ("1234.564999", "1234.565001", "1234.564"))
    assert tables.fingerprint(below) != tables.fingerprint(above)
    assert tables.could_give(below, tables.fingerprint(above))
    assert not tables.could_give(far, tables.fingerprint(above))


@pytest.mark.slow("Jupyter kernels")
def test_a_figure_from_an_edited_copy_says_so(tmp_path, monkeypatch, capsys, request):
    assert main(["copy", str(tmp_path), "hoeffding"]) == 0
    monkeypatch.chdir(tmp_path)
    notebook = nbformat.read(path := "book/stochastic/hoeffding.ipynb", as_version=4)
    for part in notebook.cells:
        part.source = part.source.replace("[0.5, mean]", "[0.4, mean]")
    nbformat.write(notebook, path)
    assert main(["figure", ID, "-p", "samples", "50", "-p", "runs", "5"]) == 0
    record = provenance.read(made := tmp_path / f"_build/figures/{ID}.png")[0]
    assert record["edited"]
    assert record["commit"] is None or record["commit"].endswith("-dirty")
    request.getfixturevalue("one_run")
    assert verify(made) == 1
    assert "an edited one made the file" in capsys.readouterr().err


def test_each_frame_of_a_slider_verifies_as_itself(executed, run, tmp_path, monkeypatch, capsys):
    def draw(slope):
        fig, ax = report.axes()
        ax.plot([0, slope])
        return fig

    shown = []
    monkeypatch.setattr(figures, "prepare", prepared(frames=True))
    monkeypatch.setattr(figures, "show", lambda content, metadata: shown.append(metadata))
    report.slider(draw, ID, "", "", name="slope", values=[1, 2], start=1)
    figure = run | shown[0][RECORD]["figure"]
    monkeypatch.setattr(execution.Executed, "drawn", lambda *_: [figure])
    monkeypatch.setattr(execution, "execute", lambda *_, **__: executed)
    drafts.write(tmp_path, provenance.files(figure, 1, "-1"))
    assert [verify(path) for path in tmp_path.iterdir()] == [0] * 3
    assert f"{ID} at slope = 2" in capsys.readouterr().out
    path = tmp_path / f"{ID}-1.svg"
    genuine = path.read_bytes()
    for other in (b"0", b"null", b"-1", b"2"):
        path.write_bytes(genuine.replace(b'"frame": 1', b'"frame": ' + other))
        assert verify(path) == 1


@pytest.mark.parametrize("name", ["a.svg", "a.pdf", "a.png", "a.csv", "a.jpg"])
def test_a_file_that_is_no_download_is_explained(tmp_path, capsys, name):
    (tmp_path / name).write_text("<svg/>")
    assert verify(tmp_path / name) == 1
    assert name in capsys.readouterr().err


def test_a_huge_number_in_a_panel_hides_no_edit_to_a_small_one():
    rows = [{"panel": "p", "y": y} for y in ("1e12", "943.299")]
    edited = [rows[0], rows[1] | {"y": "943.342"}]
    assert tables.match(rows, {"rows": rows, "logarithmic": []}) == rows
    with pytest.raises(tables.Mismatch):
        tables.match(edited, {"rows": rows, "logarithmic": []})
